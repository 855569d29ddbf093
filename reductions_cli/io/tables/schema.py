"""A table's schema: what training and test files must share. See formats/schema.md."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Annotated, Any, TypedDict, get_args

from reductions_cli.errors import DataError, listing
from reductions_cli.io.tables.cells import label_key
from reductions_cli.io.tables.options import ONE_COLUMN_ROLES
from reductions_cli.text.numbers import LARGEST

VERSION = 2
TEXT_TYPES = ("text", "category", "words")
FEATURE_TYPES = ("number", *TEXT_TYPES, "date")
NUMBERLESS_TYPES = (*TEXT_TYPES, "date", "ignore")
# These say what the right answer is, so a file of new cases need not have them.
ANSWER_TYPES = ("label", "weight", "cost", "amount", "action-cost", "propensity")
TYPES = (*FEATURE_TYPES, *ANSWER_TYPES, "tag", "group", "ignore")
CSV_TYPES = ("label", "weight", "tag", "cost", "number", "text")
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

    # The rest need version 2.
    featurize: bool = False
    label_form: str = "class"
    negative: str | None = None  # the name of all classes but the positive one, if not -1
    time: str | None = None
    fills: dict[str, float] = field(default_factory=dict)  # what stands in a column's gaps
    date_orders: dict[str, str] = field(default_factory=dict)
    short_spans: list[str] = field(default_factory=list)  # columns of dates within one year
    long_texts: list[str] = field(default_factory=list)  # columns that get no pieces of words
    known_beforehand: list[str] = field(default_factory=list)  # stakes that are features too
    decides: bool = False  # with a known amount, the prediction is whether to act
    rates: dict[str, dict[str, float]] | None = None  # by column: see drift.py

    def named(self, *types: str) -> list[str]:
        return [name for name, kind in self.columns.items() if kind in types]

    def label_key(self, cell: str) -> str:
        return label_key(cell, self.keep_case)

    def features(self) -> list[str]:
        return self.named(*FEATURE_TYPES) + self.known_beforehand

    @property
    def knows_amount(self) -> bool:
        """If so, the label is the row's class, and not whether acting on it gains."""
        return any(self.columns[name] == "amount" for name in self.known_beforehand)

    @property
    def is_log(self) -> bool:
        """If so, the label is the action that was taken, and the cost is that action's."""
        return bool(self.named("label")) and len(self.named("cost")) == 1

    def state(self) -> dict[str, Any]:
        """The keys of its file. The version is the least that has them all."""
        given = {k: v for k, v in asdict(self).items() if v != getattr(Schema(), k)}
        later = self.featurize or self.label_form != "class" or self.negative or self.is_log
        version = 2 if later else 1
        return {"version": version} | {key.replace("_", "-"): given[key] for key in given}

    @classmethod
    def from_state(cls, keys: Mapping[str, Any]) -> "Schema":
        return cls(**{key.replace("-", "_"): keys[key] for key in keys if key != "version"})

    def dump(self) -> bytes:
        import yaml

        return yaml.safe_dump(self.state(), sort_keys=False, allow_unicode=True, encoding="utf-8")


def stored_schema(state: Mapping[str, Any]) -> Schema:
    """The schema that a model carries."""
    import msgspec

    try:
        schema = Schema.from_state(msgspec.convert(state, _file_type()))
        if fault := _stakes_fault(schema):
            raise msgspec.ValidationError(fault)
        return schema
    except msgspec.ValidationError as error:
        raise DataError(f"the model's schema is damaged ({error}). Train it again.") from error


def load_schema(path: str) -> Schema:
    from reductions_cli.io.typed_yaml import read_yaml

    keys, root = read_yaml(path, _file_type(), VERSION, aliases=True, resolve=True)
    schema = Schema.from_state(keys)
    for kind in ONE_COLUMN_ROLES:
        if len(names := schema.named(kind)) > 1:
            raise root["columns"].error(f"{listing(names)} are each the {kind}. Keep one.")
    if fault := _stakes_fault(schema):
        raise root["known-beforehand"].error(f"{fault}. Take it off this list.")
    return schema


def _stakes_fault(schema: Schema) -> str | None:
    stakes = schema.named("action-cost", *["amount"] * bool(schema.named("label")))
    strays = [name for name in schema.known_beforehand if name not in stakes]
    return f"{strays[0]} is neither a label's amount nor the action cost" if strays else None


def _file_type() -> Any:
    """The keys of a schema file. Built on demand, so that `convert` starts without msgspec."""
    from msgspec import Meta

    from reductions_cli.io.typed_yaml import one_of

    Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST, description="a number")]
    one_pair = Meta(min_length=1, max_length=1, description="a list of TYPE: NAME pairs")
    # The fields' own types, of which none may be null, and then those that are narrower.
    keys = {
        each.name.replace("_", "-"): get_args(each.type)[0] if each.default is None else each.type
        for each in fields(Schema)
    } | {
        "columns": dict[str, Annotated[str, one_of(*TYPES)]],
        "decimal": Annotated[str, Meta(pattern=r"\A[.,]\Z", description='"." or ","')],
        "classes": list[Annotated[str, Meta(min_length=1)]],
        "cost-matrix": dict[str, dict[str, Number]],
        "action-cost": Number,
        "libsvm-classes": dict[str, Annotated[int, Meta(description="a whole number")]],
        "csv-columns": list[Annotated[dict[Annotated[str, one_of(*CSV_TYPES)], str], one_pair]],
        "label-form": Annotated[str, one_of("class", "amount", "list")],
        "fills": dict[str, Number],
        "date-orders": dict[str, Annotated[str, one_of("dmy", "mdy")]],
        "rates": dict[str, dict[str, Annotated[float, Meta(ge=0, le=LARGEST)]]],
    }
    return TypedDict("SchemaFile", keys, total=False)  # type: ignore[operator]
