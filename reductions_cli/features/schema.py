"""A table's schema: what training and test files must share. See formats/schema.md."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import Any

from reductions_cli.features.cells import label_key

VERSION = 4
TEXT_TYPES = ("text", "category", "items", "words")
ORDERED_TYPES = ("number", "date", "duration")
FEATURE_TYPES = (*ORDERED_TYPES, *TEXT_TYPES, "vector")
NUMBERLESS_TYPES = (*TEXT_TYPES, "date", "duration", "vector", "ignore")
# These say what the right answer is, so a file of new cases need not have them.
ANSWER_TYPES = ("label", "weight", "cost", "amount", "action-cost", "propensity")
TYPES = (*FEATURE_TYPES, *ANSWER_TYPES, "tag", "group", "ignore")
CSV_TYPES = ("label", "weight", "tag", "cost", "number", "text")
_OF_VERSION_3 = {"label_type", "rows", "ranges", "rising", "trend", "codes", "zones", "embed"}
_OF_VERSION_3 |= {"experiment", "propensity"}
_OF_VERSION_4 = {"rare_codes"}
_OF_VERSION_4 |= {"code_page", "encoder_revision", "encoder_pooling", "encoder_tokens"}
_OF_VERSION_4 |= {"seasons", "reads_by_row", "whole_numbers"}
_OF_VERSION_4 |= {"quantiles", "shares", "centres", "spreads", "radii"}
POOLINGS = ("sentence", "cls", "max", "mean", "mean_sqrt_len", "weightedmean", "lasttoken")
MOST_TOKENS = 8192  # of a text, as an encoder's memory grows with their square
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

    # These need version 2.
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

    # These need version 3. They say what training saw.
    label_type: str | None = None  # float or string, where the classes' names do not show it
    rows: int | None = None
    ranges: dict[str, list[float]] = field(default_factory=dict)  # least, two deciles, largest
    rising: list[str] = field(default_factory=list)  # columns of numbers that count time
    trend: str | None = None  # a column of times that the label's amount follows
    codes: dict[str, list[str]] = field(default_factory=dict)  # categories like 02134 or true
    zones: dict[str, list[int]] = field(default_factory=dict)  # minutes ahead of UTC
    vector_lengths: dict[str, int] = field(default_factory=dict)
    embed: list[str] = field(default_factory=list)  # columns of words that get a vector too
    encoder: str | None = None
    encoder_checksum: str | None = None
    propensity: float | None = None  # of every row of a log, in place of a column
    experiment: bool = False  # a log whose label is the arm, and whose cost column is the outcome
    control: str | None = None
    arm_costs: dict[str, float] = field(default_factory=dict)

    # These need version 4. They say how text becomes features.
    code_page: str | None = None  # of a file that is not UTF-8
    encoder_revision: str | None = None  # its commit on the model hub
    encoder_pooling: list[str] = field(default_factory=lambda: ["mean"])
    encoder_tokens: int = 128  # that are read of a text
    rare_codes: dict[str, dict[str, str]] = field(default_factory=dict)  # patterns, by hash
    seasons: dict[str, list[int]] = field(default_factory=dict)  # first and last day since 1970
    reads_by_row: bool = False  # so that a row's cells mean the same alone as in a file
    whole_numbers: list[str] = field(default_factory=list)  # columns that had no fraction

    # These need version 4 too. They are each column's distribution, for drift and for reasons.
    quantiles: dict[str, list[float]] = field(default_factory=dict)  # that stand for equal shares
    shares: dict[str, dict[str, float]] = field(default_factory=dict)  # of common values
    centres: dict[str, list[float]] = field(default_factory=dict)  # the mean of each place
    spreads: dict[str, float] = field(default_factory=dict)  # standard deviations
    radii: dict[str, float] = field(default_factory=dict)  # beyond which one vector is far

    def copy(self) -> "Schema":
        """One whose keys, lists and mappings can be changed. What those hold is shared."""
        return Schema(**{key: copy(value) for key, value in vars(self).items()})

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

    def arm_cost(self, arm: str) -> float:
        """What giving an arm costs, in an experiment."""
        return self.arm_costs.get(arm, 0.0 if arm == self.control else self.action_cost or 0.0)

    def state(self) -> dict[str, Any]:
        """The keys of its file. The version is the least that has them all."""
        given = {k: v for k, v in asdict(self).items() if v != getattr(Schema(), k)}
        later = self.featurize or self.label_form != "class" or self.negative or self.is_log
        is_third = given.keys() & _OF_VERSION_3 or self.named("items", "duration", "vector")
        version = 3 if is_third else 2 if later else 1
        if given.keys() & _OF_VERSION_4:
            version = 4
        return {"version": version} | {key.replace("_", "-"): given[key] for key in given}

    @classmethod
    def from_state(cls, keys: Mapping[str, Any]) -> "Schema":
        return cls(**{key.replace("-", "_"): keys[key] for key in keys if key != "version"})

    def dump(self) -> bytes:
        import yaml

        return yaml.safe_dump(self.state(), sort_keys=False, allow_unicode=True, encoding="utf-8")
