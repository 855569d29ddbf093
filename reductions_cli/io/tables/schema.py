"""All that must be the same for a training file and its test files. See formats/schema.md."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, TypedDict

from reductions_cli.errors import listing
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


def load_schema(path: str) -> Schema:
    from reductions_cli.io.typed_yaml import read_yaml

    keys, root = read_yaml(path, _file_type(), VERSION, aliases=True, resolve=True)
    schema = Schema(**{key.replace("-", "_"): value for key, value in keys.items()})
    for kind in ONE_COLUMN_TYPES:
        if len(names := schema.named(kind)) > 1:
            raise root["columns"].error(f"{listing(names)} are each the {kind}. Keep one.")
    return schema


def _file_type() -> Any:
    """The keys of a schema file. Built on demand, so that `convert` starts without msgspec."""
    from msgspec import Meta

    from reductions_cli.io.typed_yaml import one_of

    Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST, description="a number")]
    one_pair = Meta(min_length=1, max_length=1, description="a list of TYPE: NAME pairs")
    keys = {
        "columns": dict[str, Annotated[str, one_of(*TYPES)]],
        "header": bool,
        "decimal": Annotated[str, Meta(pattern=r"\A[.,]\Z", description='"." or ","')],
        "missing": list[str],
        "classes": list[Annotated[str, Meta(min_length=1)]],
        "keep-case": bool,
        "positive": str,
        "cost-classes": dict[str, str],
        "cost-matrix": dict[str, dict[str, Number]],
        "action-cost": Number,
        "libsvm-classes": dict[str, Annotated[int, Meta(description="a whole number")]],
        "libsvm-features": list[str],
        "csv-columns": list[Annotated[dict[Annotated[str, one_of(*CSV_TYPES)], str], one_pair]],
    }
    return TypedDict("SchemaFile", keys, total=False)  # type: ignore[operator]
