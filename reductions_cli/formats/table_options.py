"""These options say how to read a table. They are the commands' flags and Python's keywords."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reductions_cli.errors import UsageError
from reductions_cli.formats.code_pages import checked_encoding

Role = tuple[str, str]  # a type, and the user's words for the columns that have it

ROLES = {
    "label": "The true class or amount.",
    "weight": "How much each row matters.",
    "tag": "A name for the row, which `predict` prints back.",
    "cost": "The cost of choosing a class, for each class: COLUMN or CLASS=COLUMN. "
    "With --label, the table is a log, and this is what that action cost.",
    "reward": "In a log, in place of --cost: what the action earned, as a number or yes and no. "
    "More is better.",
    "treatment": "In an experiment, the arm that a row got.",
    "outcome": "What came of the treatment: a number, or yes and no. More is better.",
    "propensity": "The probability with which the action or arm was chosen: a column or a number. "
    "Default, in an experiment: each arm's share of the rows.",
    "amount": "What acting on the row brings in, such as a gift.",
    "action-cost": "What acting costs: a number or a column. Goes with --amount. "
    "With --treatment, a number for all arms but the control, or ARM=NUMBER, repeated.",
    "group": "Rows that share a value stay in one fold. It is not a feature.",
    "time": "Validate on rows that are later than the training rows.",
    "ignore": "Leave out. May be a list with commas, as may --cost and the six below.",
    "text": "Read as text, even if it holds numbers.",
    "number": "Read as numbers, and refuse any word.",
    "category": "Read each different cell as one category.",
    "words": "Read as free text.",
    "embed": "Read as free text, and add its sentence vectors. Needs the extra `embed`.",
    "date": "Read as dates or times.",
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
