"""All that must be the same for a training file and its test files. See formats/schema.md."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from reductions_cli.errors import DataError, listing, show
from reductions_cli.io.opening import display_name, read_chunks
from reductions_cli.text.numbers import LARGEST

VERSION = 1
FEATURE_TYPES = ("number", "text")
# These say what the right answer is, so a file of new cases need not have them.
ANSWER_TYPES = ("label", "weight", "cost", "amount", "action-cost")
ONE_COLUMN_TYPES = ("label", "weight", "tag", "amount", "action-cost")
TYPES = (*FEATURE_TYPES, *ANSWER_TYPES, "tag", "ignore")
CSV_TYPES = ("label", "weight", "tag", "cost", *FEATURE_TYPES)
CostMatrix = dict[str, dict[str, float]]  # by true class, then by chosen class


@dataclass
class Schema:
    columns: dict[str, str] = field(default_factory=dict)  # each one's type, in order
    header: bool | None = None
    decimal: str | None = None
    missing: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    keep_case: bool | None = None
    positive: str | None = None
    cost_classes: dict[str, str] = field(default_factory=dict)  # by column
    cost_matrix: CostMatrix = field(default_factory=dict)
    action_cost: float | None = None
    libsvm_classes: dict[str, int] | None = None
    libsvm_features: list[str] | None = None
    csv_columns: list[dict[str, str]] | None = None

    def named(self, *types: str) -> list[str]:
        return [name for name, kind in self.columns.items() if kind in types]

    def dump(self) -> bytes:
        import yaml

        given = {
            key.replace("_", "-"): value
            for key, value in asdict(self).items()
            if value != getattr(Schema(), key)
        }
        document = {"version": VERSION, **given}
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, encoding="utf-8")


Check = Callable[[Any], bool]


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= LARGEST


def _list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _names_to(check: Check) -> Check:
    return lambda value: (
        isinstance(value, dict) and all(map(_text, value)) and all(map(check, value.values()))
    )


def _csv_column(value: Any) -> bool:
    return _names_to(_text)(value) and len(value) == 1 and next(iter(value)) in CSV_TYPES


_TRUTH = (lambda value: isinstance(value, bool), "true or false")
_WORDS = (_list_of(_text), "a list of words")
_KEYS: dict[str, tuple[Check, str]] = {
    "columns": (_names_to(TYPES.__contains__), f"NAME: TYPE pairs, from {', '.join(TYPES)}"),
    "header": _TRUTH,
    "decimal": (lambda value: value in (".", ","), '"." or ","'),
    "missing": _WORDS,
    "classes": (_list_of(lambda name: _text(name) and name != ""), "a list of words"),
    "keep-case": _TRUTH,
    "positive": (_text, "a class"),
    "cost-classes": (_names_to(_text), "COLUMN: CLASS pairs"),
    "cost-matrix": (_names_to(_names_to(_number)), "TRUE: {CHOSEN: COST} pairs"),
    "action-cost": (_number, "a number"),
    "libsvm-classes": (_names_to(lambda value: type(value) is int), "CLASS: NUMBER pairs"),
    "libsvm-features": _WORDS,
    "csv-columns": (_list_of(_csv_column), "a list of TYPE: NAME pairs"),
}


def load_schema(path: str) -> Schema:
    name, document = display_name(path), _read_yaml(path)
    version = document.pop("version", None) if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise DataError(f"{name}: this is not a schema: it has no version. Use --save-schema.")
    if version > VERSION:
        raise DataError(f"{name}: this schema is of version {version}. Upgrade reductions.")
    for key, value in document.items():
        if key not in _KEYS:
            raise DataError(f"{name}: {show(str(key))} is not among {listing(_KEYS, 20)}.")
        check, expected = _KEYS[key]
        if not check(value):
            raise DataError(
                f"{name}: {key} must be {expected}. Put quotes round names like 'yes' and '1'."
            )
    schema = Schema(**{key.replace("-", "_"): value for key, value in document.items()})
    for kind in ONE_COLUMN_TYPES:
        if len(schema.named(kind)) > 1:
            raise DataError(f"{name}: {listing(schema.named(kind))} are each the {kind}. Keep one.")
    return schema


def _read_yaml(path: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(b"".join(read_chunks(path)))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise DataError(
            f"{display_name(path)}{f':{mark.line + 1}' if mark else ''}: this is not YAML "
            f"({getattr(error, 'problem', 'it cannot be read')}). Correct it, or save it again."
        ) from error
