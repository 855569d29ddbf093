"""A cache key follows every script that a learner runs, and nothing that it writes."""

import os
from pathlib import Path

import pytest
from toy import write_learner

from reductions_cli.learners.catalog import learner_to_train

FILES = {
    "fit.sh": '. "$(dirname "$0")/lib.sh"; python3 "$here/tools/fit.py" >> notes',
    "lib.sh": "true",
    "tools/fit.py": "import json, shared\nfrom deep import maths\n",
    "tools/shared.py": "import fit",
    "tools/deep/maths.py": "pass",
    "answer": "#!/bin/sh\necho 1",
    "notes": "",
    "unused.py": "pass",
}


@pytest.fixture
def folder():
    folder = Path("my learner")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "answer").chmod(0o755)
    write_learner(
        folder / "learner.yaml",
        train=["sh", "-c", 'sh "{here}/fit.sh" "$0" "$1"', "{train}", "{model}"],
        predict=["sh", "-c", "cat $0 | '{here}/answer'", "{test}", "{model}"],
    )
    return folder


@pytest.mark.parametrize("name", FILES)
def test_the_key_changes_with_each_script(folder, name):
    learner = learner_to_train(str(folder / "learner.yaml"), ())
    before, stat = learner.fingerprint(), (folder / name).stat()
    (folder / name).write_text(FILES[name][:-1] + "2")
    os.utime(folder / name, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (learner.fingerprint() == before) == (name in ("notes", "unused.py"))


def test_the_scripts_go_to_a_cluster(folder):
    learner = learner_to_train(str(folder / "learner.yaml"), ())
    assert learner.own_files().keys() == FILES.keys() - {"notes", "unused.py"}


@pytest.mark.parametrize(
    ("train", "args"),
    [
        ("fit --config {here}/own.ini >> calls", ()),
        ("fit >> calls", ("-cmy learner/own.ini",)),
        ("fit >> calls", ("--files", "base.ini,own.ini")),
        ("sh {here}/reads.sh >> calls", ()),
    ],
)
def test_the_key_changes_with_a_settings_file_and_not_with_a_log(folder, train, args):
    (folder / "reads.sh").write_text('fit "$(dirname "$0")/own.ini" > calls.json')
    (folder / "own.ini").write_text("depth=1")
    write_learner(folder / "learner.yaml", train=["sh", "-c", train, "{train}", "{args}"])
    learner = learner_to_train(str(folder / "learner.yaml"), args)
    before = learner.fingerprint()
    for log in ("calls", "calls.json"):
        Path(log).write_text("1")
    assert learner.fingerprint() == before
    (folder / "own.ini").write_text("depth=10")
    assert learner.fingerprint() != before
