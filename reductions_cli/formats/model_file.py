"""This module reads and writes the model file, a zip that formats/model.md specifies."""

import dataclasses
import errno
import hashlib
import io
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import IO, Any

import numpy as np
import yaml

from reductions_cli import __version__
from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.common_features import QUANTILES, CommonFeatures
from reductions_cli.data.row_sketch import RowSketch
from reductions_cli.data.scaling import UNBOUNDED, FeatureSpace, Scaling, Winsorising
from reductions_cli.data.word_weights import WordWeights
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import DataError, printable
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.formats.code_pages import WESTERN
from reductions_cli.formats.stack_state import read_stack, stack_state
from reductions_cli.formats.typed_files import is_workbook
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.model.classifiers import ClassifierStore, StoredClassifier, file_names, pack
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.model.trained import UNION, TrainedModel
from reductions_cli.system import archives
from reductions_cli.system.files import replacing
from reductions_cli.system.opening import ZIP_START, is_regular_file
from reductions_cli.text.safe_yaml import dump_yaml, load_yaml

VERSION = 5
_WORD = np.dtype([("bag", "<i4"), ("idf", "<f4")])
_COMMON = np.dtype([("column", "<i4"), ("share", "<f4"), ("quantiles", "<f4", QUANTILES)])
_KIND = "reductions-model"
_LARGEST_MANIFEST = 64 << 20
_LARGEST_RATIO = 300  # of a large member's size to its packed size; real ones stay under 50


def _member(leaf: int) -> str:
    return f"classifiers/{'all' if leaf == UNION else leaf}.zip"


def _names_digest(classifiers: Mapping[int, StoredClassifier]) -> str:
    """Return a checksum of the classifiers' file names, which shows a lost or added file."""
    names = (" ".join(file_names(classifiers[leaf])) for leaf in sorted(classifiers))
    return hashlib.sha256("\n".join(names).encode()).hexdigest()


def save_model(model: TrainedModel, path: str) -> None:
    """Write a model's file, which appears whole or not at all."""
    with replacing(path) as file:
        _write(model, file)


def model_bytes(model: TrainedModel) -> bytes:
    """Return the contents of a model's file."""
    file = io.BytesIO()
    _write(model, file)
    return file.getvalue()


def model_from_bytes(packed: bytes, name: str, limits: Limits) -> TrainedModel:
    """Return the model that `model_bytes` packed."""
    return _read(io.BytesIO(packed), name, limits)


def _write(model: TrainedModel, file: IO[bytes]) -> None:
    manifest = {
        "format": _KIND,
        "version": VERSION,
        "written_by": f"reductions {__version__}",
        "release": model.release,
        "seed": model.seed,
        "learner": dataclasses.asdict(model.learner),
        "examples": model.examples,
        "one_classifier": UNION in model.classifiers,
        "crossed": model.crossed,
        "ordered": model.space.ordered,
        "scaled": model.space.scaling is not None,
        "words": model.space.words is not None,
        "classifier_files": _names_digest(model.classifiers),
        "stack": stack_state(model.stack, model.featurizer),
        "constants": dict(model.constants),
    }
    if model.guarantee:
        manifest["promise"] = model.guarantee.state()
    if model.space.raw_columns is not None:
        manifest["raw_columns"] = list(model.space.raw_columns)
    if model.estimates_propensities:
        manifest["estimates_propensities"] = True
    if model.common_features:
        manifest["common_features"] = True
    if sketch := model.sketch:
        manifest["sketch"] = {"share": sketch.share, "rows": sketch.rows, "pairs": sketch.pairs}
    with zipfile.ZipFile(file, "w") as archive:
        archives.add(archive, "manifest.yaml", dump_yaml(manifest))
        archives.add(archive, "features.txt", b"".join(name + b"\n" for name in model.space.names))
        if sketch:
            archives.add(archive, "sketch.bin", sketch.bits)
        if common := model.common_features:
            records = zip(common.columns, common.shares, common.quantiles, strict=True)
            archives.add(archive, "common.bin", np.array(list(records), _COMMON).tobytes())
        if words := model.space.words:
            table = np.rec.fromarrays([words.bags, words.idf], dtype=_WORD)
            archives.add(archive, "words.bin", table.tobytes())
        if scaling := model.space.scaling:
            scaled = _scaled(words, len(model.space.names))
            archives.add(archive, "scaling.txt", _scaling_text(scaling, scaled))
            archives.add(archive, "bounds.bin", scaling.bounds.T[scaled].astype("<f8").tobytes())
        for leaf, classifier in model.classifiers.items():
            archives.add(archive, _member(leaf), pack(classifier), compress=False)


def _scaled(words: WordWeights | None, width: int) -> Bools:
    """Return the features that have a line in scaling.txt: all but the words."""
    return words.bags < 0 if words else np.ones(width, bool)


def _scaling_text(scaling: Scaling, scaled: Bools) -> bytes:
    outliers = scaling.winsorising
    table = [scaling.centres, scaling.spreads, outliers.lows, outliers.highs, outliers.widths]
    widths = np.where(outliers.applies[scaled], 5, 2).tolist()
    rows = zip(np.column_stack(table)[scaled].tolist(), widths, strict=True)
    return "".join(" ".join(map(repr, row[:width])) + "\n" for row, width in rows).encode()


def _read_scaling(text: bytes, packed_bounds: bytes | None, scaled: Bools) -> Scaling:
    rows = [[*line.split(), b"-inf", b"inf", b"1"][:5] for line in text.splitlines()]
    table = np.tile([[0], [1], [-np.inf], [np.inf], [1]], len(scaled))
    table.T[scaled] = np.reshape([float(word) for row in rows for word in row], (scaled.sum(), 5))
    centres, spreads, lows, highs, widths = table
    finite = np.isfinite([centres, spreads, widths])
    bounds = np.tile([[-UNBOUNDED], [UNBOUNDED]], len(scaled))
    if packed_bounds is not None:
        bounds.T[scaled] = np.frombuffer(packed_bounds, "<f8").reshape(scaled.sum(), 2)
    in_order = (lows <= highs) & (bounds[0] <= bounds[1]) & (np.abs(bounds) <= UNBOUNDED)
    if not (finite.all() and ((spreads > 0) & (widths > 0) & in_order).all()):
        raise ValueError("its scaling is out of range")
    if packed_bounds is None:
        _pin_constants(centres, spreads, bounds)
    return Scaling(centres, spreads, Winsorising(lows, highs, widths), bounds)


def _pin_constants(centres: Floats, spreads: Floats, bounds: Floats) -> None:
    """Bound each constant feature at its value in training.

    Before version 4, a constant could get its rounding error as its spread.
    """
    for at in np.flatnonzero(spreads < 1e-11 * np.abs(centres)):
        value = (float(f"{centres[at]:.10g}") - centres[at]) / spreads[at]
        if abs(abs(value) - 1) < 0.01:
            bounds[:, at] = value


def may_be_model(path: str) -> bool:
    """Return whether this is a zip file and no workbook. A pipe is not looked at, or used up."""
    if not is_regular_file(path):
        return False
    try:
        with open(path, "rb") as file:
            return file.read(4) == ZIP_START and not is_workbook(file)
    except OSError:
        return False


def load_model(path: str, limits: Limits = Limits()) -> TrainedModel:  # noqa: B008
    """Return the model in a file, or raise DataError if it is damaged or too new."""
    name = printable(path)
    try:
        with open(path, "rb") as file:
            whole = file if file.seekable() else io.BytesIO(file.read())
            if whole.read(2) != b"PK" or is_workbook(whole):
                raise DataError(
                    f"{name}: this is not a model. Give the model first, then the examples; "
                    "`reductions train` writes one."
                )
            return _read(whole, name, limits)
    except OSError as error:
        raise DataError(f"{name}: cannot be read: {error.strerror}. Check the path.") from error


def _read(file: IO[bytes], name: str, limits: Limits) -> TrainedModel:
    try:
        with zipfile.ZipFile(file) as archive:
            return _Reader(archive, name, limits).model()
    except (*archives.DAMAGE, yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise DataError(f"{name}: there is no room to unpack it. Set TMPDIR.") from error
        cause = printable(" ".join(str(error).split())[:200])
        raise DataError(
            f"{name}: the model is damaged ({cause}). Copy it again, or train it again."
        ) from error


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, name: str, limits: Limits) -> None:
        self._archive = archive
        self._name = name
        self._limits = limits
        self._size = 0
        self._count(archives.checked_size(archive), sum(m.compress_size for m in archive.filelist))

    def _count(self, size: int, packed: int) -> None:
        self._size += size
        default = self._limits.model_bytes <= Limits().model_bytes
        swollen = default and size > max(_LARGEST_MANIFEST, _LARGEST_RATIO * packed)
        if swollen or self._size > self._limits.model_bytes:
            raise DataError(
                f"{self._name}: the model is oversized: {packed:,} of its bytes would unpack to "
                f"{size:,}. If you trust it, raise {how_to_raise('model_bytes')} above "
                f"{max(self._size, self._limits.model_bytes):,}."
            )

    def _manifest(self) -> dict[str, Any]:
        if "policy.yaml" in self._archive.namelist():
            raise DataError(
                f"{self._name}: this is a policy. Use `reductions rl run` or `rl audit`."
            )
        if self._archive.getinfo("manifest.yaml").file_size > _LARGEST_MANIFEST:
            raise ValueError("its manifest is oversized")
        manifest = load_yaml(archives.read(self._archive, "manifest.yaml"))
        if not isinstance(manifest, dict) or manifest.get("format") != _KIND:
            raise ValueError("its manifest is not a model's")
        if manifest["version"] > VERSION:
            raise DataError(
                f"{self._name}: this model has format version {manifest['version']}, which is "
                f"newer than this program's {VERSION}. Upgrade reductions."
            )
        return manifest

    def model(self) -> TrainedModel:
        manifest = self._manifest()
        stack, featurizer = read_stack(manifest["stack"], self._limits.subproblems)
        if featurizer and manifest["version"] < 5:  # its names were read in no other code page
            featurizer = Featurizer(featurizer.schema.with_notation(code_page=WESTERN))
        constants = {int(leaf): float(answer) for leaf, answer in manifest["constants"].items()}
        if not all(0 <= leaf < stack.leaves and 0 <= p <= 1 for leaf, p in constants.items()):
            raise ValueError("a constant is out of range")
        trained = [leaf for leaf in range(stack.leaves) if leaf not in constants]
        leaves = [UNION] if manifest["one_classifier"] else trained
        members = ["manifest.yaml", "features.txt", *map(_member, leaves)]
        if manifest.get("words"):
            members.append("words.bin")
        if self._is_scaled(manifest):
            members.append("scaling.txt")
            if manifest["version"] >= 4:
                members.append("bounds.bin")
        if manifest.get("sketch"):
            members.append("sketch.bin")
        if manifest.get("common_features"):
            members.append("common.bin")
        archives.check_members(self._archive, members)
        classifiers = ClassifierStore()
        for leaf in leaves:
            packed = archives.read(self._archive, _member(leaf))
            self._count(archives.unpacked_size(packed), len(packed))
            classifiers.put(leaf, packed)
        if manifest.get("classifier_files") not in (None, _names_digest(classifiers)):
            raise ValueError("a classifier has a missing or unexpected file")
        said = manifest["learner"]
        record = LearnerRecord(
            str(said["name"]), bool(said["preset"]), str(said["contract"]), str(said["options"])
        )
        examples = int(manifest["examples"])
        written_by = str(manifest.get("written_by", "unknown"))
        crossed = bool(manifest["crossed"])
        guarantee = None
        if manifest.get("promise"):
            guarantee = Guarantee.from_state(manifest["promise"], len(stack.classes))
        space = self._space(bool(manifest.get("ordered")))
        if "raw_columns" in manifest:
            space = replace(space, raw_columns=list(map(str, manifest["raw_columns"])))
        sketch = None
        if said := manifest.get("sketch"):
            bits = archives.read(self._archive, "sketch.bin")
            sketch = RowSketch(bits, float(said["share"]), int(said["rows"]), int(said["pairs"]))
        return TrainedModel(
            stack,
            space,
            record,
            constants,
            classifiers,
            examples,
            crossed,
            featurizer,
            guarantee,
            sketch,
            bool(manifest.get("estimates_propensities")),
            self._common_features(len(space.names)) if manifest.get("common_features") else None,
            seed=None if manifest.get("seed") is None else int(manifest["seed"]),
            release=str(manifest.get("release", written_by.removeprefix("reductions "))),
        )

    def _common_features(self, width: int) -> CommonFeatures:
        table = np.frombuffer(archives.read(self._archive, "common.bin"), _COMMON)
        columns = table["column"].astype(np.int64)
        in_range = (columns >= 0) & (columns < width) & (table["share"] > 0) & (table["share"] <= 1)
        if not (in_range.all() and np.isfinite(table["quantiles"]).all()):
            raise ValueError("its common features are out of range")
        return CommonFeatures(columns, table["share"].copy(), table["quantiles"].copy())

    def _is_scaled(self, manifest: dict[str, Any]) -> bool:
        """Return whether it scales. Older manifests do not say, but all presets but two did."""
        learner = manifest["learner"]
        features = self._archive.getinfo("features.txt").file_size
        always = features and learner["preset"] and learner["name"] not in ("lightgbm", "weka")
        return bool(manifest.get("scaled", always or "scaling.txt" in self._archive.namelist()))

    def _space(self, ordered: bool) -> FeatureSpace:
        names = archives.read(self._archive, "features.txt").split(b"\n")[:-1]
        members = self._archive.namelist()
        words = None
        scaling = None
        if "words.bin" in members:
            packed = archives.read(self._archive, "words.bin")
            table = np.frombuffer(packed, _WORD).reshape(len(names))
            if not np.isfinite(table["idf"]).all() or table["bag"].max() >= len(names):
                raise ValueError("its word weights are out of range")
            words = WordWeights(table["bag"].astype(np.int64), table["idf"].copy())
        if "scaling.txt" in members:
            text = archives.read(self._archive, "scaling.txt")
            bounds = archives.read(self._archive, "bounds.bin") if "bounds.bin" in members else None
            scaling = _read_scaling(text, bounds, _scaled(words, len(names)))
        return FeatureSpace(names, scaling, ordered, words)
