"""This module finds an encoder's files, in a folder or on the model hub."""

import hashlib
import importlib.util
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, listing, printable

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# Fixed, so that a change on the hub cannot part a stored model from its encoder.
_REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_TOKENIZER = "tokenizer.json"
_NETWORK = "onnx/model.onnx"


class EncoderFiles(NamedTuple):
    """These are the contents of the two files that make an encoder."""

    name: str  # on the hub, or the folder's absolute path
    tokenizer: bytes
    network: bytes
    revision: str | None  # its commit, if it is from the hub

    def checksum(self) -> str:
        """Return the SHA-256 by which a schema recognises these files."""
        digest = hashlib.sha256(self.tokenizer)
        digest.update(self.network)
        return digest.hexdigest()


def read_encoder(name: str, may_download: bool, revision: str | None = None) -> EncoderFiles | None:
    """Return None if it is not on this machine, and may not be downloaded."""
    if not all(map(importlib.util.find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise DataError(
            "sentence embeddings need the extra `embed`. Install it: pip install "
            "'reductions[embed]'"
        )
    if os.path.isdir(name):
        tokenizer, network = _in_folder(Path(name))
        return EncoderFiles(
            os.path.abspath(name), tokenizer.read_bytes(), network.read_bytes(), revision=None
        )
    if not _HUB_NAME.fullmatch(name):
        if not may_download:
            return None
        raise UsageError(
            f"there is no folder {printable(name)}. Give --encoder a folder, or a name on the "
            f"model hub such as {DEFAULT_ENCODER}."
        )
    revision = revision or _REVISIONS.get(name)
    snapshot = _downloaded(name, revision)
    if not snapshot and may_download:
        snapshot = _download(name, revision)
    return _of_snapshot(name, snapshot) if snapshot else None


def cached_revisions(name: str) -> Iterator[EncoderFiles]:
    """Yield each revision of a hub's encoder that is whole in the client's cache."""
    from huggingface_hub import constants

    if _HUB_NAME.fullmatch(name):
        cached = Path(constants.HF_HUB_CACHE, "models--" + name.replace("/", "--"))
        for snapshot in sorted(cached.glob("snapshots/*")):
            if (snapshot / _TOKENIZER).is_file() and (snapshot / _NETWORK).is_file():
                yield _of_snapshot(name, snapshot)


def read_beside(files: EncoderFiles, names: Sequence[str]) -> dict[str, bytes]:
    """Return the contents of those of the named files that the encoder has."""
    if os.path.isabs(files.name):
        paths = {name: Path(files.name, name) for name in names}
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    found = {}
    unknown = []
    for name in names:
        path = try_to_load_from_cache(files.name, name, revision=files.revision)
        if path is None:  # the cache also remembers which files the hub lacks
            try:
                path = hf_hub_download(files.name, name, revision=files.revision)
            except Exception as error:  # the classes of its errors change with its HTTP library
                is_unreached = isinstance(error, LocalEntryNotFoundError)
                if is_unreached or not isinstance(error, EntryNotFoundError):
                    unknown.append(name)
        if isinstance(path, str):
            found[name] = Path(path).read_bytes()
    if unknown:
        log.warn(
            f"the hub did not say whether the encoder {files.name} has {listing(unknown)}, so "
            "its pooling or its limit on tokens may not be its own. Check the network."
        )
    return found


def _of_snapshot(name: str, snapshot: Path) -> EncoderFiles:
    tokenizer = (snapshot / _TOKENIZER).read_bytes()
    network = (snapshot / _NETWORK).read_bytes()
    revision = snapshot.name if _COMMIT.fullmatch(snapshot.name) else None
    return EncoderFiles(name, tokenizer, network, revision)


def _in_folder(folder: Path) -> list[Path]:
    network = folder / _NETWORK if (folder / _NETWORK).is_file() else folder / "model.onnx"
    paths = [folder / _TOKENIZER, network]
    for path in paths:
        if not path.is_file():
            raise DataError(
                f"{printable(str(folder))} has no {path.name}. Give --encoder a folder with "
                f"{_TOKENIZER}, and model.onnx or {_NETWORK}."
            )
    return paths


def _downloaded(name: str, revision: str | None) -> Path | None:
    """Return its folder in the hub client's own cache, if it is whole. This asks no server."""
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, _TOKENIZER, revision=revision)
        network = try_to_load_from_cache(name, _NETWORK, revision=revision)
    except ValueError:  # no model can have this name
        return None
    if isinstance(tokenizer, str) and isinstance(network, str):
        return Path(tokenizer).parent
    return None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    log.info(f"downloading the encoder {name} from the model hub.")
    try:
        snapshot = Path(hf_hub_download(name, _TOKENIZER, revision=revision)).parent
        hf_hub_download(name, _NETWORK, revision=snapshot.name)
    except Exception as error:  # the classes of its errors change with its HTTP library
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200].rstrip(".")
        raise DataError(
            f"the encoder {name} cannot be downloaded ({printable(cause)}). Check the name and "
            f"the network. Or copy its {_TOKENIZER} and {_NETWORK} from https://huggingface.co/"
            f"{name} to a folder, and give --encoder FOLDER."
        ) from error
    return snapshot
