"""This module recognises text formats that are not read, so that the error can name them."""

import re

_AS_CSV = "Export it as CSV, and `reductions convert` that"
_AS_LINES = "Give a table as JSON Lines, with one flat object on each line: jq -c '.[]'"
_FORMATS = [
    (rb'\{\s*"|\[\s*[{\[]|[{\[]$|\[[-0-9"].*,.*\],?$', "JSON", _AS_LINES),
    (rb"(?i)<(?:\?xml|!doctype|html|table)\b|<\w[^,;\t|]*>$", "XML or HTML", _AS_CSV),
    (rb"%%MatrixMarket", "Matrix Market", "Export it as libsvm, and `reductions convert` that"),
    (rb"(?i)(?:create table|insert into) |-- .*\bdump\b|pragma \w+=", "SQL", _AS_CSV),
    (rb"\|? *:?---+:? *\|[-:| ]*$", "a Markdown table", "Remove the row of dashes"),
    (
        rb"[-+0-9.]+(?:\s+\d+:\d+:[-+0-9.e]+){2,}$",
        "libffm",
        "Write FEATURE:VALUE without the fields, which is libsvm",
    ),
    (
        rb"__label__[^\s,;|]+ (?! *\|)|[^|,;\t]* __label__[^|]+$",
        "fastText's format",
        'Write each example as a VW line, with one class: "pos |text good film"',
    ),
]
_VW_LABELS = [
    (
        rb"ccb (?:shared|action|slot)\b",
        "conditional contextual bandits (CCB)",
        "Write each slot as a block of its own, as --cb_adf does",
    ),
    (
        rb"slates (?:shared|action|slot)\b",
        "slates",
        "Write each slot as a block of its own, as --cb_adf does",
    ),
    (
        rb"ca (?:[^\s:]+:[^\s:]+:|pdf |chosen_action )",
        "continuous actions (CATS)",
        'Group the actions into a few, and write "action:cost:probability"',
    ),
]


def other_vw_label(label: bytes) -> str | None:
    """Return the message for a label of one of VW's modes that are not read."""
    for pattern, name, remedy in _VW_LABELS:
        if re.match(pattern, b" ".join(label[:200].split())):
            return f"this looks like VW's format for {name}, which is not read. {remedy}."
    return None


def other_format(line: bytes) -> str | None:
    """Return the message for a line in one of these formats."""
    for pattern, name, remedy in _FORMATS:
        if re.match(pattern, line[:2000].strip()):
            return f"this looks like {name}, which is not read. {remedy}."
    return None
