"""This module detects the code page of a file that is not UTF-8."""

import codecs
import re

from reductions_cli.errors import UsageError, show
from reductions_cli.system.opening import is_wide

WESTERN = "cp1252"
# The code pages that are told apart, each with the confidence that it needs. Below that, a
# Western table's few accents and signs can pass for it, as £ does for the Polish Ł.
LEAST_CONFIDENCE = {
    WESTERN: 0.0,
    "cp1250": 0.06,
    "cp1251": 0.03,
    "cp1253": 0.03,
    "cp1254": 0.015,
    "cp1255": 0.03,
    "cp1256": 0.03,
    "cp874": 0.03,
    "cp932": 0.012,
    "cp949": 0.03,
    "gb18030": 0.02,
    "big5hkscs": 0.03,
}
DOUBLE_BYTE = ("cp932", "cp949", "gb18030", "big5hkscs")
_WORD = re.compile(rb"[0-9@-\xff]+")  # no code page has another byte inside a character


def detect_code_page(text: bytes) -> str:
    """Return the code page of the words in `text` that are not ASCII."""
    import chardet

    # The detector expects prose. Numbers and repeated categories mislead it, so it gets each word
    # once, and between cells so that no two are taken for a phrase.
    words = [word for word in dict.fromkeys(_WORD.findall(text)) if not word.isascii()]
    sample = b"".join(word + b",0," for word in words)
    found = chardet.detect(sample, include_encodings=LEAST_CONFIDENCE, compat_names=False)
    name = found["encoding"] or WESTERN
    return name if found["confidence"] >= LEAST_CONFIDENCE[name] else WESTERN


def checked_encoding(name: str) -> str:
    """Return the name of --encoding, or refuse one that is not known."""
    try:
        if is_wide(standard := codecs.lookup(name).name):
            return standard
        if b"a,\\x\n".decode(name) == "a,\\x\n":
            return name
    except (LookupError, ValueError):
        pass
    raise UsageError(f"--encoding {show(name)} is not known. Give one like cp1251 or shift-jis.")
