"""Read Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reductions_cli import log
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.features.names import unique_names
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.table import Record, TableFile, in_batches

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}'"%][^\s,{{}}%]*|\S""")
_NEEDS_TOKENS = re.compile(r"""['"%{\s]""")
_TAB_BETWEEN_VALUES = re.compile(r"[^\s,] *\t\s*[^\s,]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    values: dict[str, None]  # of a nominal attribute, in order

    def left_out(self) -> str:
        """Return the value that it has in a sparse row that omits it."""
        return "0" if self.type == "number" else next(iter(self.values), "")


def open_arff(text: TextFile, source: Source) -> TableFile:
    """Return an ARFF file as a table whose last column holds the rows' weights."""
    lines = enumerate(text, 1)
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword = line.lstrip().lower()
        if keyword.startswith("@data") and attributes:
            break
        try:
            if keyword.startswith("@attribute"):
                attributes.append(_attribute(line))
            elif keyword and not keyword.startswith(("%", "@relation")):
                raise BadLine(f"{show(line.strip())} is not an @attribute. Correct the header.")
        except BadLine as fault:
            raise DataError(f"{text.name}:{number}: {fault}") from fault
    else:
        raise DataError(f"{text.name}: there is no @data line. Check that the file is whole.")
    names = unique_names(attribute.name for attribute in attributes)
    records = _records(lines, attributes, text.name, source)
    declared = {name: each.type for name, each in zip(names, attributes, strict=True)}
    return TableFile(text.name, names, in_batches(records, len(names)), declared=declared)


def _tokens(line: str) -> list[str]:
    tokens = []
    for found in _TOKEN.finditer(line):
        if found[0] in ("'", '"'):
            raise BadLine("a quote is never closed. Close it, or write it as \\' inside quotes.")
        if not found[0].startswith("%"):
            tokens.append(found[0])
    return tokens


def _value(token: str) -> str:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return "" if token == "?" else token


def _without_commas(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token != ","]


def _values(tokens: list[str]) -> list[str]:
    """Split tokens into values at commas or, if there are none, at spaces."""
    if "," not in tokens:
        return list(map(_value, tokens))
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(_value(token))
    return [" ".join(group) for group in groups]


def _attribute(line: str) -> _Attribute:
    tokens = _tokens(line)[1:]
    if len(tokens) > 4 and tokens[-3] == "{" and tokens[-1] == "}":
        log.warn("the weights of attributes are ignored. Those of rows are kept.")
        del tokens[-3:]
    if len(tokens) > 2 and tokens[1] == "{" and tokens[-1] == "}":
        listed = tokens[2:-1]
        if _TAB_BETWEEN_VALUES.search(line.partition("{")[2].partition("}")[0]):
            listed = _without_commas(listed)
        return _Attribute(_value(tokens[0]), "text", dict.fromkeys(_values(listed)))
    kind = tokens[1].lower() if len(tokens) > 1 else ""
    if kind in ("numeric", "real", "integer"):
        return _Attribute(_value(tokens[0]), "number", {})
    if kind in ("string", "date"):
        return _Attribute(_value(tokens[0]), "text", {})
    raise BadLine(
        f"an attribute of type {show(kind)} is not read. Give a name, then numeric, string, date "
        "or a list like {yes,no}."
    )


def _records(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute], name: str, source: Source
) -> Iterator[Record]:
    left_out = [attribute.left_out() for attribute in attributes]
    nominal = [(index, each) for index, each in enumerate(attributes) if each.values]
    for number, line in lines:
        if not line.strip() or line.lstrip().startswith("%"):
            continue
        try:
            cells = _cells(line.strip(), left_out)
            for index, attribute in nominal:
                if cells[index] and cells[index] not in attribute.values:
                    raise BadLine(
                        f"{show(cells[index])} is not among the values of {show(attribute.name)} "
                        f"({listing(attribute.values)}). Correct it, or add it to the @attribute."
                    )
        except BadLine as fault:
            source.bad_lines.reject(name, number, fault)
        else:
            yield number, cells


def _cells(line: str, left_out: list[str]) -> list[str]:
    """Return a cell for each attribute, then the row's weight."""
    weight = "1"
    if not _NEEDS_TOKENS.search(line):
        cells = ["" if cell == "?" else cell for cell in line.split(",")]
    else:
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight = tokens[-2]
            tokens = tokens[: -4 if tokens[-4] == "," else -3]
        cells = _sparse(tokens, left_out) if tokens[:1] == ["{"] else _values(tokens)
        if len(cells) < len(left_out) and "\t" in line:  # tabs part some of the values
            cells = _values(_without_commas(tokens))
    if len(cells) == len(left_out) + 1 and line.endswith(","):
        cells.pop()
    if len(cells) != len(left_out):
        raise BadLine(
            f"this row has {count(len(cells), 'value')}, for {count(len(left_out), 'attribute')}. "
            "Give one for each, with ? for a missing one."
        )
    return [*cells, weight]


def _sparse(tokens: list[str], left_out: list[str]) -> list[str]:
    cells = left_out.copy()
    pairs = _without_commas(tokens[1:-1])
    indexes = [int(word) if re.fullmatch("[0-9]{1,9}", word) else len(cells) for word in pairs[::2]]
    sound = len(set(indexes)) == len(indexes) and max(indexes, default=0) < len(cells)
    if tokens[-1] != "}" or len(pairs) % 2 or not sound:
        raise BadLine(
            "this sparse row cannot be read. Write {INDEX VALUE, ...}, "
            f"with each index from 0 to {len(cells) - 1} at most once."
        )
    for index, token in zip(indexes, pairs[1::2], strict=True):
        cells[index] = _value(token)
    return cells
