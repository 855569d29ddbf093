"""A table's schema is what its training and test files must share. See formats/schema.md.

It is inferred once, in `tables/`, and then never changes. Each `with_` method gives a new one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reductions_cli.features.cells import label_key

# Only raw features have `verbatim` columns, which are free text, paths and identifiers.
TEXT_TYPES = ("text", "category", "items", "words", "verbatim")
ORDERED_TYPES = ("number", "date", "duration")
FEATURE_TYPES = (*ORDERED_TYPES, *TEXT_TYPES, "vector")
NUMBERLESS_TYPES = (*TEXT_TYPES, "date", "duration", "vector", "ignore")
# These make the label, so a file of new cases need not have them.
LABEL_TYPES = ("label", "weight", "cost", "amount", "action-cost", "propensity")
TYPES = (*FEATURE_TYPES, *LABEL_TYPES, "tag", "group", "ignore")
CSV_TYPES = ("label", "weight", "tag", "cost", "number", "text")
POOLINGS = ("sentence", "cls", "max", "mean", "mean_sqrt_len", "weightedmean", "lasttoken")
MOST_TOKENS = 8192  # of a text, as an encoder's memory grows with their square
CostMatrix = Mapping[str, Mapping[str, float]]  # by true class, then by chosen class


@dataclass(frozen=True)
class Notation:
    """This says how the cells are written. None is for each file to show."""

    header: bool | None = None
    decimal: str | None = None
    missing: Sequence[str] = field(default_factory=list)  # words for a missing value
    keep_case: bool | None = None
    date_orders: Mapping[str, str] = field(default_factory=dict)
    code_page: str | None = None  # of a file that is not UTF-8
    reads_by_row: bool = False  # so that a row's cells mean the same alone as in a file


@dataclass(frozen=True)
class Columns:
    """This gives each column's role or type, which says how it becomes features."""

    types: Mapping[str, str] = field(default_factory=dict)  # in the order of the file
    featurize: bool = False  # without it each cell is one feature, as `convert` writes by default
    time: str | None = None
    long_texts: Sequence[str] = field(default_factory=list)  # that get no character n-grams
    known_beforehand: Sequence[str] = field(default_factory=list)  # amounts that are features too
    vector_lengths: Mapping[str, int] = field(default_factory=dict)
    embed: Sequence[str] = field(default_factory=list)  # texts that get a sentence embedding too
    raw: str | None = None  # the learner gets the cells themselves, as "text" or as a "frame"
    raw_types: Mapping[str, str] = field(default_factory=dict)  # of that frame's columns


@dataclass(frozen=True)
class EncoderRecord:
    """This is the model that makes sentence embeddings, and how it is run."""

    name: str | None = None
    checksum: str | None = None
    revision: str | None = None  # its commit on the model hub
    pooling: Sequence[str] = field(default_factory=lambda: ["mean"])
    tokens: int = 128  # that are read of a text


@dataclass(frozen=True)
class LabelSpec:
    """This says how a row's cells make its label. The `ProblemSpec` follows from those labels."""

    form: str = "class"  # what the label column holds: class, amount (a regression target) or list
    classes: Sequence[str] = field(default_factory=list)
    stored_type: str | None = None  # float or string, where the classes' names do not show it
    positive: str | None = None
    negative: str | None = None  # the name of all classes but the positive one, if not -1
    cost_classes: Mapping[str, str] = field(default_factory=dict)  # by column
    cost_matrix: CostMatrix = field(default_factory=dict)
    action_cost: float | None = None
    decides: bool = False  # with a known amount, the prediction is whether to act
    propensity: float | None = None  # of every row of a log, in place of a column
    experiment: bool = False  # a log whose label is the arm, and whose cost column is the outcome
    rewards: bool = False  # a log whose cost column holds rewards, which are negated
    control: str | None = None
    arm_costs: Mapping[str, float] = field(default_factory=dict)

    def arm_cost(self, arm: str) -> float:
        """Return what giving an arm costs, in an experiment."""
        return self.arm_costs.get(arm, 0.0 if arm == self.control else self.action_cost or 0.0)


@dataclass(frozen=True)
class TrainingProfile:
    """This is what training saw in each column. It guides later reading, and measures drift."""

    rows: int | None = None
    fills: Mapping[str, float] = field(default_factory=dict)  # for missing values
    rates: Mapping[str, Mapping[str, float]] | None = None  # see tables/drift.py

    # Numbers. A range is the least, the first and last deciles, and the largest.
    ranges: Mapping[str, Sequence[float]] = field(default_factory=dict)
    quantiles: Mapping[str, Sequence[float]] = field(default_factory=dict)  # of equal shares
    whole_numbers: Sequence[str] = field(default_factory=list)  # columns that had no fraction
    rising: Sequence[str] = field(default_factory=list)  # columns of numbers that count time

    # Numbers and vectors.
    centres: Mapping[str, Sequence[float]] = field(default_factory=dict)  # each component's mean
    spreads: Mapping[str, float] = field(default_factory=dict)  # standard deviations
    radii: Mapping[str, float] = field(default_factory=dict)  # beyond which one vector is far

    # Dates.
    short_spans: Sequence[str] = field(default_factory=list)  # columns within one year
    seasons: Mapping[str, Sequence[int]] = field(default_factory=dict)  # first and last day
    trend: str | None = None  # a column of times that the target follows
    zones: Mapping[str, Sequence[int]] = field(default_factory=dict)  # minutes ahead of UTC

    # Categories.
    shares: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # of common values
    codes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # such as 02134 or true
    rare_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # patterns, by hash


@dataclass(frozen=True)
class Exports:
    """This says how `convert` numbered or ordered its output, so that later files match."""

    libsvm_classes: Mapping[str, int] | None = None
    libsvm_features: Sequence[str] | None = None
    csv_columns: Sequence[Mapping[str, str]] | None = None


@dataclass(frozen=True)
class Schema:
    """This is all that is known of a table. `formats/schema_keys.py` says how it is stored."""

    columns: Columns = Columns()
    notation: Notation = Notation()
    labels: LabelSpec = LabelSpec()
    profile: TrainingProfile = TrainingProfile()
    encoder: EncoderRecord = EncoderRecord()
    exports: Exports = Exports()

    def with_columns(self, **changes: Any) -> "Schema":
        """Return a schema in which these fields of `columns` differ."""
        return replace(self, columns=replace(self.columns, **changes))

    def with_types(self, types: Mapping[str, str]) -> "Schema":
        """Return a schema in which some columns have other types."""
        return self.with_columns(types={**self.columns.types, **types})

    def with_notation(self, **changes: Any) -> "Schema":
        """Return a schema in which these fields of `notation` differ."""
        return replace(self, notation=replace(self.notation, **changes))

    def with_labels(self, **changes: Any) -> "Schema":
        """Return a schema in which these fields of `labels` differ."""
        return replace(self, labels=replace(self.labels, **changes))

    def with_profile(self, **changes: Any) -> "Schema":
        """Return a schema in which these fields of `profile` differ."""
        return replace(self, profile=replace(self.profile, **changes))

    def named(self, *types: str) -> list[str]:
        """Return the columns that have one of these types, in order."""
        return [name for name, kind in self.columns.types.items() if kind in types]

    def role_of(self, column: str) -> str:
        """Return a column's type, or the flag that named it if that is another word."""
        kind = self.columns.types[column]
        if self.labels.experiment:
            return {"label": "treatment", "cost": "outcome"}.get(kind, kind)
        return "reward" if kind == "cost" and self.labels.rewards else kind

    def column_of(self, role: str) -> str | None:
        """Return the one column that has this role, such as the label, if there is one."""
        return next(iter(self.named(role)), None)

    def features(self) -> list[str]:
        """Return the columns that give features."""
        return [*self.named(*FEATURE_TYPES), *self.columns.known_beforehand]

    def raw_columns(self) -> list[str]:
        """Return the columns that give features, in the table's order."""
        features = set(self.features())
        return [name for name in self.columns.types if name in features]

    def is_read_by_learner(self, name: str) -> bool:
        """Return whether a column is only passed on, so that no cell of it can be a fault."""
        columns = self.columns
        is_feature = columns.types[name] in FEATURE_TYPES and name != columns.time
        return bool(columns.raw) and is_feature

    def label_key(self, cell: str) -> str:
        """Return what all the spellings of this cell's class have in common."""
        return label_key(cell, self.notation.keep_case)

    @property
    def knows_amount(self) -> bool:
        """Return whether the amount is a feature. The label is then the class, and not the gain."""
        return any(self.columns.types[name] == "amount" for name in self.columns.known_beforehand)

    @property
    def is_log(self) -> bool:
        """Return whether the label is the action that was taken, and the cost is that action's."""
        return bool(self.named("label")) and len(self.named("cost")) == 1
