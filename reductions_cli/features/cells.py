"""This module parses one cell: numbers as people write them, text, classes and missing values."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from reductions_cli.data.classes import as_bytes, class_key
from reductions_cli.errors import BadLine, show
from reductions_cli.features.escapes import unguard
from reductions_cli.limits import LARGEST

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?")
# Spreadsheets change the case of these when they save a file.
ANY_CASE = {"true", "false", "yes", "no"}
CURRENCIES = "$€£¥₹"
MARK_NAMES = {".": "point", ",": "comma"}
# Among words these may be values, so they are missing only among numbers.
_NO_NUMBER = {"-", "--", "\u2013", "\u2014", ".", "none", *map(str.lower, MISSING)}
_DRESSED = re.compile(
    rf"(?P<before>[-+(]?(?:[{CURRENCIES}] ?)?[-+(]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,]|[ '\u2019](?=[0-9]))*)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    rf"(?P<after>\)?(?: ?[{CURRENCIES}%])?[-)]?)"
)
_WHOLE_WITH_COMMA = re.compile(r"(-?[0-9]+),00?")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")
_LIST = re.compile(r"""(?:[\s,]*+(?:'[^']*'|"[^"]*"|[^\s,'"\[\]{}][^,\[\]{}]*+))*+[\s,]*""")
_DURATION = re.compile(
    r"(?:(?P<days>[0-9]{1,9}) days?,? )?(?:(?P<hours>[0-9]{1,9}):(?=[0-5][0-9]:))?"
    r"(?P<minutes>[0-9]{1,9}):(?P<seconds>[0-5][0-9](?:\.[0-9]+)?)"
)
_DURATION_IN_UNITS = re.compile(
    "(?:pt?)?"
    + "".join(
        rf"(?:([0-9]{{1,9}}(?:\.[0-9]+)?) ?(?:{unit}) ?)?"
        for unit in ("dt?|days?", "h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?")
    )
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]+|[1-9][0-9]{{0,2}}([{other} '\u2019])(?:[0-9]{{3}}\1)*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"  # lakhs and crores
        rf"|(?={point}[0-9]))(?:{point}[0-9]*)?"
    )
    for mark, point, other in ((".", r"\.", ","), (",", ",", r"\."))
}
_NOT_A_SIGN = str.maketrans("", "", CURRENCIES + "% ")
_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_UNGROUPED = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}


def tidy(cell: str) -> str:
    """Return text without the differences that nobody can see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    return unguard(cell.strip())


def folded(word: str) -> str:
    """Return a word with no case, wide letters, typographic marks or closing full stop."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_TYPED)
    return word.casefold().rstrip(".,;")


def lookalikes(words: Iterable[str]) -> tuple[str, str] | None:
    """Return two words that differ only in case, width or punctuation, and may be meant as one."""
    seen: dict[str, str] = {}
    for word in words:
        if (other := seen.setdefault(folded(word), word)) != word:
            return other, word
    return None


def all_match(pattern: str, cells: Collection[str]) -> str | None:
    """Return the cells between line ends, if all fit the pattern.

    One search is quicker than many.
    """
    text = "\n".join(["", *cells, ""])
    fits = text.count("\n") == len(cells) + 1 and not re.search(rf"\n(?!{pattern}\n|\Z)", text)
    return text if fits else None


def read_number(cell: str, mark: str) -> float | None:
    """Return the number in a cell whose decimal mark is `mark`, or None if it is not one."""
    if cell.isascii() and cell.replace(mark, "", 1).isdigit():
        return float(cell.replace(mark, "."))
    if not cell.isascii():
        # Not for digits like ², which would turn 10² into 102.
        if any(char.isnumeric() and not char.isdecimal() for char in cell):
            return None
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    parts = _DRESSED.fullmatch(cell.strip())
    if not parts or not _DIGITS[mark].fullmatch(parts["digits"]):
        return None
    sign = _SIGNS.get((parts["before"] + parts["after"]).translate(_NOT_A_SIGN))
    if sign is None:
        return None
    number = sign * float(parts["digits"].translate(_UNGROUPED[mark]) + (parts["exponent"] or ""))
    return float(f"{number / 100:.15g}") if "%" in parts["after"] else number


def is_number(cell: str) -> bool:
    """Return whether a cell is a number under either decimal mark."""
    return any(read_number(cell, mark) is not None for mark in MARK_NAMES)


def number_text(number: float) -> str:
    """Return the shortest text that reads back as this number."""
    return repr(number + 0.0).removesuffix(".0")


def computed_text(number: float, what: str) -> str:
    """Return a sum or a product, without the noise of binary arithmetic."""
    if abs(number) > LARGEST:
        raise BadLine(f"{what} comes to {number:g}, which is too large. Scale it down.")
    return f"{number + 0.0:.12g}"


class Blanks:
    """This tells which cells are missing values. The word "" turns the usual words off."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = {"", *words, *(() if "" in words else MISSING)}
        self._among_numbers = set() if "" in words else _NO_NUMBER
        self.longest = max(len(as_bytes(word)) for word in self.words | _NO_NUMBER)  # in bytes
        self.numbers = [word for word in self.words if re.search(r"\d", word)]  # such as -999

    def among_text(self, cell: str) -> bool:
        """Return whether a cell in a column of text is a missing value."""
        return cell.strip() in self.words

    def among_numbers(self, cell: str) -> bool:
        """Return whether a cell in a numeric column is a missing value, as a dash is."""
        return self.among_text(cell) or cell.strip().lower() in self._among_numbers


def number_in(cell: str, column: str, mark: str, blanks: Blanks, remedy: str = "") -> float | None:
    """Return the number that must be in a cell, or None for a blank."""
    if blanks.among_numbers(cell):
        return None
    number = read_number(cell, mark)
    if number is None:
        kind = f"a number with a decimal {MARK_NAMES[mark]}" if is_number(cell) else "a number"
        raise BadLine(
            f"column {show(column)} holds {show(cell)}, which is not {kind}. "
            f"Correct the cell{remedy}."
        )
    if abs(number) > LARGEST:
        raise BadLine(
            f"column {show(column)} holds {show(cell)}, which is too large. "
            f"Scale it below {LARGEST:g}{remedy}."
        )
    return number


def label_key(cell: str, keep_case: bool | None) -> str:
    """Return what the spellings of one class have in common."""
    name = tidy(cell)
    if whole := _WHOLE_WITH_COMMA.fullmatch(name):
        name = whole[1]
    return class_key(name if keep_case else name.casefold())


def listed(cell: str) -> list[str]:
    """Return the items of a cell such as a,b or, as pandas, numpy and JSON write it, ['a', 'b']."""
    if (text := cell.strip())[:1] + text[-1:] in ("[]", "{}") and _LIST.fullmatch(text[1:-1]):
        items = ["".join(found) for found in _ITEM.findall(text[1:-1])]
    else:
        items = cell.split(",")
    return [name for name in map(str.strip, items) if name]


def read_duration(cell: str) -> float | None:
    """Return the seconds in 2:01, 1:02:01, 3 days 01:02:01, 1h 30m or PT1H30M, or else None."""
    text = cell.strip().lower()
    if clock := _DURATION.fullmatch(text):
        parts = [clock["days"], clock["hours"], clock["minutes"], clock["seconds"]]
    elif (units := _DURATION_IN_UNITS.fullmatch(text)) and any(units.groups()):
        parts = list(units.groups())
    else:
        return None
    sizes = (86_400, 3600, 60, 1)
    return sum(size * float(part or 0) for size, part in zip(sizes, parts, strict=True))
