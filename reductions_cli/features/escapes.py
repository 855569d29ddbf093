"""This module escapes text reversibly, for VW lines and for spreadsheets."""

import re

from reductions_cli.data.classes import as_bytes

_SPECIAL = r"""\s\x00-\x1f\x7f\ufeff%:|'"#,{\\"""
_IN_FEATURE = re.compile(f"[{_SPECIAL}=]")
_IN_TAG = re.compile(rf"[{_SPECIAL}]|^@|/(?=r\d+$)")  # or it could pass for a reduced line's tag
_IN_LABEL = re.compile(f"[{_SPECIAL}]|^s(?=hared$)|^[nN](?=[aA][nN]$)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SPREADSHEETS_CHANGE = re.compile(
    rf"'*(?:[-=+@\t\r].*|[(.$€£]*\d[-+\d\s.,:/%e)]*(?:[ap]m)?|true|false"
    rf"|{_MONTH}[- ]?\d+|\d+[- ]{_MONTH}(?:[- ]\d+)?)",
    re.IGNORECASE | re.DOTALL,
)


def _percent(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in as_bytes(found[0]))


def escape(text: str) -> str:
    """Return one VW word, with %XX for each character that means something there."""
    return _IN_FEATURE.sub(_percent, text)


def escape_tag(text: str) -> str:
    """Return text as a VW tag."""
    return _IN_TAG.sub(_percent, text)


def escape_label(text: str) -> str:
    """Return a class's name as a VW label."""
    return _IN_LABEL.sub(_percent, text)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or make a number or a date."""
    return "'" + text if _SPREADSHEETS_CHANGE.fullmatch(text) else text


def unguard(cell: str) -> str:
    """Remove the apostrophe that `guard` adds."""
    return cell[1:] if cell[:1] == "'" and _SPREADSHEETS_CHANGE.fullmatch(cell) else cell
