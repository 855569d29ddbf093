"""These options say how to read a table. They are the commands' flags and Python's keywords."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reductions_cli.errors import UsageError
from reductions_cli.formats.code_pages import checked_encoding

Role = tuple[str, str]  # a type, and the user's words for the columns that have it

ROLES = {
    "label": "This column has the true class or the regression target.",
    "weight": "This column has each row's weight.",
    "tag": "This column names the row, and `predict` prints it back.",
    "cost": "This column has the cost of choosing one class. Give COLUMN or CLASS=COLUMN for each "
    "class. With --label, the table is logged bandit feedback, and this is the logged "
    "action's cost.",
    "reward": "In logged bandit feedback, this column has the action's reward, as a number or "
    "yes and no. It replaces --cost.",
    "treatment": "In an A/B test or other randomised experiment, this column has each row's arm.",
    "outcome": "This column has the outcome, as a number or yes and no. More is better.",
    "propensity": "This column or number is the probability with which the action or arm was "
    "chosen. In an experiment, the default is each arm's share of the rows.",
    "amount": "This column has the revenue from acting on the row, such as a donation.",
    "action-cost": "With --amount, this number or column is the cost of acting. With --treatment, "
    "give one number for all arms but the control, or repeat ARM=NUMBER.",
    "group": "Keep rows with the same value in one validation fold. The column is not a feature.",
    "time": "Validate on rows that are later than the training rows.",
    "ignore": "Leave this column out. This flag, --cost and the flags for column types take lists "
    "with commas.",
    "text": "Read this column as text, even if it holds numbers.",
    "number": "Read this column as numbers, and refuse any word.",
    "category": "Read this column as categories.",
    "words": "Read this column as free text.",
    "embed": "Read this column as free text, and add its sentence embeddings. This needs the "
    "extra `embed`.",
    "date": "Read this column as dates or times.",
}
_LIST_ROLES = ("cost", "ignore", "text", "number", "category", "words", "embed", "date")
ONE_COLUMN_ROLES = [role for role in ROLES if role not in _LIST_ROLES]
CHOICES = {
    "input_format": ("csv", "tsv", "arff", "jsonl", "libsvm", "weighted-libsvm", "vw"),
    "decimal": ("point", "comma", ".", ","),
    "date_order": ("dmy", "mdy"),
}


@dataclass(frozen=True)
class TableOptions:
    """This is what the user said about a table. None is for finding out."""

    roles: Sequence[Role] = ()
    schema: str | None = None
    cost_matrix: str | None = None
    control: str | None = None
    keep_case: bool = False
    amount_known: bool | None = None
    missing: Sequence[str] = ()
    input_format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    no_quotes: bool = False
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    encoder: str | None = None
    raw: str | None = None  # the form in which the learner takes the cells themselves, if it does

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "TableOptions":
        """Return the options from those of `TABLE_KEYWORDS` that are in `given`."""
        roles = [(role, words) for role in ROLES for words in _each(given, role)]
        for role in ONE_COLUMN_ROLES:
            by_arm = role == "action-cost" and _each(given, "treatment")
            if len(_each(given, role)) > 1 and not by_arm:
                raise UsageError(f"--{role} is given twice. Give it once.")
        said = {name: given[name] for name in vars(cls()) if given.get(name) is not None}
        for name, choices in CHOICES.items():
            if said.get(name, choices[0]) not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}.")
        paths = said.keys() & {"schema", "cost_matrix", "encoder"}
        said |= {name: os.fspath(said[name]) for name in paths}
        said |= {name: str(said[name]) for name in said.keys() & {"sheet", "control"}}
        if "decimal" in said:
            said["decimal"] = {"point": ".", "comma": ","}.get(said["decimal"], said["decimal"])
        if said.get("delimiter") in ("tab", "\\t"):
            said["delimiter"] = "\t"
        if len(delimiter := said.get("delimiter", ",")) != 1 or delimiter in '"\r\n':
            raise UsageError("--delimiter must be one character, or the word tab.")
        if "encoding" in said:
            said["encoding"] = checked_encoding(said["encoding"])
        said |= {"roles": roles, "missing": _each(given, "missing")}
        return cls(**said)


def _each(given: Mapping[str, Any], flag: str) -> list[str]:
    """Return a repeatable flag's values. Python gives one value, a list, or a dict by name."""
    value = given.get(flag.replace("-", "_"))
    if isinstance(value, Mapping):
        value = [f"{name}={each}" for name, each in value.items()]
    if value is None:
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return list(map(str, values))


TABLE_KEYWORDS = {name.replace("-", "_") for name in (*ROLES, *vars(TableOptions()))} - {
    "roles",
    "raw",
}
