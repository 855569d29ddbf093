"""A learner file says what a program reads and prints, and which commands run it."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypedDict

from msgspec import Meta

from reductions_cli.text.typed_yaml import Location, matching, one_of, read_yaml

VERSION = 1
Words = tuple[str, ...]
PLACEHOLDER = re.compile(r"\{([a-z_]+(?::\w+)?)\}")
_EVERYWHERE = {"model", "folder", "here", "python", "features"}
_PLACEHOLDERS = {
    "train": _EVERYWHERE | {"train", "weights", "seed", "args", "variant"},
    "predict": _EVERYWHERE | {"test", "predictions"},
    "abilities": {"here", "python", "args", "variant"},
}
KNOWN_PLACEHOLDERS = set().union(*_PLACEHOLDERS.values())
_PATTERNS = ("answer_pattern", "probability_args", "ordered_args", "refused_args", "hints")

_A_LIST = 'a list, never a shell string: [program, -q, "{train}"]'
_Command = Annotated[Words, Meta(min_length=1, description=_A_LIST)]
_TO_TRY = Meta(min_length=1, description="lists of flags to try: [[-c 10, -c 100], [-c 0.1]]")
_Flags = Annotated[Words, _TO_TRY, Meta(extra={"read": lambda at: _split_words(at)})]
_STATUSES = Meta(min_length=1, description="a list of exit statuses: [0, 1]")
_Status = Annotated[int, Meta(ge=0, le=255, description="an exit status, from 0 to 255")]
_Label = Annotated[str, matching(r"[^\s,|]+", "one word, with no comma or bar")]


def _split_words(at: Location) -> list[str]:
    return at.node.value.split() if isinstance(at.node.value, str) else []


class _Overrides(TypedDict, total=False):
    args: Words
    train: _Command
    predict: _Command
    answer_pattern: str


@dataclass(frozen=True)
class Spec:
    """These are the keys of a learner file, as formats/learner.md gives them."""

    name: Annotated[str, matching(r"\w[\w.+ -]*", "letters, digits, dots and dashes: my-svm")]
    format: Annotated[str, one_of("vw", "libsvm", "csv", "jsonl", "arff", "fasttext")]
    output: Annotated[str, one_of("label", "score", "probability")]
    train: _Command
    predict: _Command
    labels: tuple[_Label, ...] = ("-1", "1")
    weights: Annotated[str, one_of("none", "inline", "file")] = "none"
    features: Annotated[str, one_of("encoded", "raw")] = "encoded"
    header: bool | None = None
    label_column: Annotated[str, one_of("first", "last")] = "first"
    success: Annotated[tuple[_Status, ...], _STATUSES] = (0,)
    keep_running: bool = False
    args: Words = ()
    tune: tuple[Annotated[tuple[_Flags, ...], _TO_TRY], ...] = ()
    refused_args: Mapping[str, str] = field(default_factory=dict)
    probability_args: str = ""
    ordered_args: str | None = None
    variant: str = ""
    weighted_variants: Words | None = None
    abilities: _Command = ()
    for_probabilities: _Overrides | None = None
    programs: Mapping[str, tuple[_Command, ...]] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    depends_on: Words = ()
    hints: Mapping[str, str] = field(default_factory=dict)
    answer_pattern: str = ""
    model_suffix: str | None = None
    scale: bool = False
    centre: bool = True
    shuffle: bool = False
    linear: bool = False
    pad: bool = False
    relative_paths: bool = False
    min_test_rows: Annotated[int, Meta(lt=10**6, description="a whole number below a million")] = 0
    verify: bool = True
    about: str = ""
    install: str = ""


def uses(command: Words, placeholder: str) -> bool:
    """Return whether a command has this placeholder."""
    return any(f"{{{placeholder}}}" in word for word in command)


def read_spec(path: Path) -> Spec:
    """Return a checked learner file. A fault's message names its line."""
    spec, root = read_yaml(str(path), Spec, VERSION, aliases=True)
    for values, at in ((vars(spec), root), (spec.for_probabilities, root["for_probabilities"])):
        for key, value in (values or {}).items():
            _check_value(key, value, at[key])
    if len(spec.labels) != 2 or spec.labels[0] == spec.labels[1]:
        raise root["labels"].error("`labels` must be two different words, negative first: [-1, 1].")
    if not all(map(str.isidentifier, spec.environment)):
        raise root["environment"].error("`environment` must map names to values: {LC_ALL: C}.")
    if (spec.weights == "file") != uses(spec.train, "weights"):
        at = root["weights" if spec.weights != "none" else "train"]
        raise at.error("`weights: file` and {weights} in `train` go together, or not at all.")
    if spec.weights == "inline" and spec.format == "fasttext":
        raise root["weights"].error("`weights` cannot be inline in fasttext lines. Use none.")
    if spec.ordered_args is not None and spec.format not in ("vw", "fasttext"):
        raise root["ordered_args"].error("`ordered_args` needs the format vw or fasttext.")
    if spec.features == "raw" and spec.format in ("libsvm", "arff"):
        raise root["features"].error(f"{spec.format} cannot hold raw features. Use csv or jsonl.")
    for key, is_given in (("header", spec.header), ("label_column", spec.label_column == "last")):
        if is_given and spec.format != "csv":
            raise root[key].error(f"`{key}` is for the format csv. Leave it out.")
    predicts = [spec.predict, (spec.for_probabilities or {}).get("predict", ())]
    uses_files = any(uses(each, "test") or uses(each, "predictions") for each in predicts)
    if spec.keep_running and uses_files:
        raise root["keep_running"].error(
            "`keep_running` needs a `predict` that reads standard input and prints to standard "
            "output. Take {test} and {predictions} out of it."
        )
    if not uses(spec.predict, "model") and uses(spec.train, "model"):
        raise root["predict"].error("`predict` must use {model}, or it cannot find the model.")
    for key, word in (("args", "args"), ("tune", "args"), ("variant", "variant")):
        if getattr(spec, key) and not uses(spec.train, word):
            raise root[key].error(f"`{key}` would be ignored. Put {{{word}}} in `train`.")
    return spec


def _check_value(key: str, value: Any, at: Location) -> None:
    """Check what types cannot: commands' placeholders, and regular expressions."""
    if value and key in _PLACEHOLDERS:
        if not value[0]:
            raise at.error(f"`{key}` is empty. Start it with the program's name.")
        for index, word in enumerate(value):
            _check_placeholders(key, word, at[index])
    elif value and key in _PATTERNS:
        try:
            patterns = [re.compile(text) for text in ([value] if isinstance(value, str) else value)]
        except re.error as error:
            raise at.error(f"`{key}` is not a regular expression: {error}.") from error
        if key == "answer_pattern" and "answer" not in patterns[0].groupindex:
            raise at.error(f"`{key}` needs a group that finds the prediction: (?P<answer>...).")


def _check_placeholders(key: str, word: str, at: Location) -> None:
    for name in PLACEHOLDER.findall(word):
        if name in KNOWN_PLACEHOLDERS - _PLACEHOLDERS[key]:
            raise at.error(f"`{key}` cannot use {{{name}}}, which belongs to another command.")
        if name == "args" and word != "{args}":
            raise at.error(f'`{key}` has {{args}} inside a word. Make it a word: "{{args}}".')
        # Braces are also awk's and Python's, so only a near miss counts as a mistake.
        close = difflib.get_close_matches(name, _PLACEHOLDERS[key], 1, 0.75)
        if close and close[0] != name and not re.search(r"\s", word):
            raise at.error(f"`{key}` has {{{name}}}. Did you mean {{{close[0]}}}?")
