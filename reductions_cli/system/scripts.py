"""This module finds the scripts that a command may run, and the settings that it may read."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_SUFFIXES = (".sh", ".bash", ".py", ".awk", ".r", ".pl", ".rb", ".js", ".jl", ".lua", ".jar")
_SETTINGS = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml")
_WRITTEN = re.compile(r"""(?:>+|\btee +(?:-a +)?|\btouch +) *["']?([^\s"';&|)]+)""")
_FLAG = re.compile(r"^(?:@|-[A-Za-z])")  # before a file's name, as in @settings or -csettings
_QUOTED = re.compile(r'"([^"\n]+)"|\'([^\'\n]+)\'')
_WORD = re.compile(r"[\w./+@%-]+")
_IMPORT = re.compile(r"(?m)(?:^|[;\"'])\s*(?:from|import)\s+([\w., ]+)")
_LONGEST_SCRIPT = 1 << 20  # bytes that are searched for other scripts
_LONGEST_NAME = 1024


def scripts_of(command: Iterable[str], here: str = ".") -> list[Path]:
    """Return the scripts that the words name, even inside `sh -c`, and those that they name.

    A name is looked for beside the script that holds it, in `here`, and in the working folder.
    Other files are left out, as a script may well write to them.
    """
    found: dict[Path, None] = {}
    waiting = [(word, Path(here)) for word in command]
    while waiting:
        text, beside = waiting.pop()
        for path in _named_in(text, [beside, Path(here), Path()]):
            if path not in found:
                found[path] = None
                waiting.append((_source(path), path.parent))
    return sorted(found)


def settings_of(command: Sequence[str], here: str = ".") -> list[Path]:
    """Return the files that the words name anywhere, and the settings files that scripts name.

    A file is left out if it is empty, as a flag is, or if one of them writes to it, as to a log.
    """
    any_suffix: tuple[str, ...] = ("",)
    texts = [(word, Path(here), any_suffix) for word in command]
    sources = [(_source(path), path.parent, _SETTINGS) for path in scripts_of(command, here)]
    found = set()
    written = set()
    for text, beside, suffixes in (*texts, *sources):
        written |= {os.path.basename(name) for name in _WRITTEN.findall(text)}
        words = {text, *_words(text)}
        words |= {_FLAG.sub("", word) for word in words}
        words |= {word.partition("/")[2] for word in words}  # after a variable, as in $folder/
        names = [word for word in words if word.lower().endswith(suffixes)]
        found |= {folder / name for folder in (beside, Path(here), Path()) for name in names}
    files = (path for path in found if path.name not in written and os.path.isfile(path))
    return sorted({Path(os.path.abspath(path)) for path in files if os.path.getsize(path)})


def _words(text: str) -> set[str]:
    return {*_WORD.findall(text), *(double or single for double, single in _QUOTED.findall(text))}


def _named_in(text: str, folders: list[Path]) -> Iterator[Path]:
    words = _words(text)
    modules = {
        name.replace(".", "/").lstrip("/")
        for names in _IMPORT.findall(text)
        for name in re.split("[, ]+", names)
    }
    names = {text, *words, *(f"{module}.py" for module in modules)}
    names |= {f"{a}/{b}.py" for a in modules for b in {*modules, "__init__"}}
    # A name such as $folder/lib.sh starts with a variable, whose value is not known.
    names |= {word.partition("/")[2] for word in words}
    for name in filter(lambda name: 0 < len(name) < _LONGEST_NAME and "\0" not in name, names):
        paths = {os.path.abspath(folder / name) for folder in folders}
        if name.lower().endswith(_SUFFIXES):
            paths.add(shutil.which(name) or "")
        yield from map(Path, filter(_is_script, paths))


def _is_script(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    if path.lower().endswith(_SUFFIXES):
        return True
    if not (os.access(path, os.X_OK) and os.path.getsize(path)):
        return False
    with open(path, "rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe"))


def _source(path: Path) -> str:
    """Return a script's text. A compiled program has none."""
    with open(path, "rb") as file:
        start = file.read(_LONGEST_SCRIPT)
    return "" if b"\0" in start else os.fsdecode(start)
