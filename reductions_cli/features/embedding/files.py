"""Finding an encoder's two files, in a folder or on the model hub."""

import hashlib
import importlib.util
import os
import re
from pathlib import Path
from typing import NamedTuple

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, printable

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# Fixed, so that a change on the hub cannot part a stored model from its encoder.
_REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"


class EncoderFiles(NamedTuple):
    name: str  # on the hub, or the folder's absolute path
    tokenizer: bytes
    network: bytes

    def checksum(self) -> str:
        digest = hashlib.sha256(self.tokenizer)
        digest.update(self.network)
        return digest.hexdigest()


def read_encoder(name: str, may_download: bool) -> EncoderFiles | None:
    """None if it is not on this machine, and may not be downloaded."""
    if not all(map(importlib.util.find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise DataError(
            "sentence vectors need the extra `embed`. Install it: pip install 'reductions[embed]'"
        )
    if os.path.isdir(name):
        name, paths = os.path.abspath(name), _in_folder(Path(name))
    elif not _HUB_NAME.fullmatch(name):
        if not may_download:
            return None
        raise UsageError(
            f"there is no folder {printable(name)}. Give --encoder a folder, or a name on the "
            f"model hub such as {DEFAULT_ENCODER}."
        )
    elif not (paths := _downloaded(name) or (_download(name) if may_download else [])):
        return None
    return EncoderFiles(name, *(path.read_bytes() for path in paths))


def _in_folder(folder: Path) -> list[Path]:
    network = folder / _NETWORK if (folder / _NETWORK).is_file() else folder / "model.onnx"
    for path in (paths := [folder / _TOKENIZER, network]):
        if not path.is_file():
            raise DataError(
                f"{printable(str(folder))} has no {path.name}. Give --encoder a folder with "
                f"{_TOKENIZER}, and model.onnx or {_NETWORK}."
            )
    return paths


def _downloaded(name: str) -> list[Path]:
    """The files in the hub client's own cache, if both are there. It asks no server."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = [
            try_to_load_from_cache(name, file, revision=_REVISIONS.get(name))
            for file in (_TOKENIZER, _NETWORK)
        ]
    except ValueError:  # no model can have this name
        return []
    paths = [Path(each) for each in found if isinstance(each, str)]
    return paths if len(paths) == len(found) else []


def _download(name: str) -> list[Path]:
    from huggingface_hub import hf_hub_download

    log.info(f"downloading the encoder {name} from the model hub.")
    try:
        return [
            Path(hf_hub_download(name, file, revision=_REVISIONS.get(name)))
            for file in (_TOKENIZER, _NETWORK)
        ]
    except Exception as error:  # the classes of its errors change with its HTTP library
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200].rstrip(".")
        raise DataError(
            f"the encoder {name} cannot be downloaded ({printable(cause)}). Check the name and "
            f"the network. Or copy its {_TOKENIZER} and {_NETWORK} from https://huggingface.co/"
            f"{name} to a folder, and give --encoder FOLDER."
        ) from error
