"""Messages are written for the commands. In Python, they name keywords in place of flags."""

import re

from reductions_cli.formats.table_options import CHOICES, TABLE_KEYWORDS
from reductions_cli.reductions.problems import Problem

_OTHER_KEYWORDS = (
    "against balanced budget by cache classes confidence cost_cap coverage estimate_propensities "
    "explore features jobs keep learner learner_args limit max_error one_classifier output partial "
    "per_class positive quantile reasons retries rows scheduler scores seed skip_bad_lines stack "
    "task timeout top top_labels tune valid"
)
_KEYWORDS = {
    "--" + keyword.replace("_", "-"): keyword
    for keyword in (*TABLE_KEYWORDS, *_OTHER_KEYWORDS.split())
} | {"--from": "input_format", "--stage": "stages", "-o": "output", "-j": "jobs"}
_WITH_OWN_VALUE = {
    "--fail-on": "`fail_on`",
    "--amount-unknown": "amount_known=False",
    "--no-header": "header=False",
    "--join": "`predict_table`",
}
_WORDS = "|".join(
    [
        *Problem,
        "raw",
        "encoded",
        *(word for words in CHOICES.values() for word in words if word[1:]),
    ]
)
_FLAG = re.compile(
    rf"""
    "[^"\n]*" | `[^`\n]*`  # the user's own text, or a command, stays as it is
    | (?<![\w/'-]) (?P<flag> --[a-z][a-z-]* | -[oj]\b )
      (?: [ ] (?:
          (?P<limit> [\w-]+ ) = (?P<size> \w+ )
        | (?P<word> {_WORDS} ) \b(?!-)
        | (?P<value> '[^'\n]*' | "[^"\n]*" | [A-Z]+\b | \d[\d.]*\d | \d | inf\b )
      ) )?
    """,
    re.VERBOSE,
)


def with_keywords(message: str) -> str:
    """Return a message in which each flag that Python has a keyword for is that keyword."""
    return _FLAG.sub(_as_keyword, message)


def _as_keyword(found: re.Match[str]) -> str:
    flag = found["flag"]
    if flag in _WITH_OWN_VALUE:
        return found[0].replace(flag, _WITH_OWN_VALUE[flag])
    if flag not in _KEYWORDS:
        return found[0]
    keyword = _KEYWORDS[flag]
    if found["limit"]:
        return f'{keyword}={{"{found["limit"]}": {found["size"]}}}'
    if found["word"]:
        return f'{keyword}="{found["word"]}"'
    if found["value"] == "inf":
        return f"{keyword}=math.inf"
    return f"{keyword}={found['value']}" if found["value"] else f"`{keyword}`"
