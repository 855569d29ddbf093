"""A model or policy with a missing, renamed or unexpected member is refused."""

import contextlib
import re
from pathlib import Path

import pytest
from shell import FORMATS, sh
from toy import write_toy

from reductions_cli.errors import DataError
from reductions_cli.formats.model_file import load_model, model_bytes, model_from_bytes
from reductions_cli.limits import Limits
from reductions_cli.rl.policy import load_policy
from reductions_cli.system import archives

EXAMPLES = FORMATS / "examples"


def each_change(packed):
    """The zip with a member added, and with each member dropped in turn."""
    files = archives.unpack(packed)
    yield archives.pack(files | {"model.extra": b"1"})
    for lost in files:
        yield archives.pack({name: data for name, data in files.items() if name != lost})


@pytest.mark.slow
def test_no_flipped_bit_in_the_zip_directory_changes_a_model():
    whole = (EXAMPLES / "v2.filter-tree.model").read_bytes()
    original = model_bytes(model_from_bytes(whole, "m", Limits()))
    name = whole.rindex(b"scaling.txt")
    entries = [found.start() for found in re.finditer(b"PK\x01\x02", whole[:name])]
    for at in range(entries[-2], name + len("scaling.txt")):
        for bit in range(8):
            flipped = whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :]
            with contextlib.suppress(DataError):
                assert model_bytes(model_from_bytes(flipped, "m", Limits())) == original


@pytest.mark.parametrize("learner", ["default", "liblinear"])
def test_a_model_or_its_classifier_with_a_missing_or_unexpected_member_is_refused(learner):
    write_toy("binary", 100)
    sh(f"reductions train train.vw --learner {learner} -o m")
    whole = Path("m").read_bytes()
    files, inner = archives.unpack(whole), "classifiers/0.zip"
    within = [archives.pack(files | {inner: changed}) for changed in each_change(files[inner])]
    for changed in [*each_change(whole), *within]:
        with pytest.raises(DataError, match="damaged"):
            model_from_bytes(changed, "m", Limits())


def test_an_older_model_that_lost_its_scaling_is_refused():
    files = archives.unpack((EXAMPLES / "v1.secoc.model").read_bytes())
    del files["scaling.txt"]
    Path("m").write_bytes(archives.pack(files))
    with pytest.raises(DataError, match=r"scaling\.txt"):
        load_model("m")


def test_a_policy_with_a_missing_or_unexpected_member_is_refused():
    for changed in each_change((EXAMPLES / "v1.policy").read_bytes()):
        Path("p").write_bytes(changed)
        with pytest.raises(DataError, match="damaged"):
            load_policy(Path("p"), Limits())
