"""What a release wrote must open in every later one, and a bad model must be refused."""

import contextlib
import random
import re
import zipfile
from pathlib import Path

import pytest
from shell import FORMATS, sh, sh_json
from toy import AWK, write_toy

from reductions_cli.errors import DataError
from reductions_cli.formats import model_file, schema_keys
from reductions_cli.formats.model_file import load_model
from reductions_cli.limits import Limits
from reductions_cli.system import archives

V1 = FORMATS / "examples" / "v1"
MODEL = Path(f"{V1}.pecoc.model")


def test_a_version_1_model_gives_the_version_1_predictions():
    assert sh(f"predict {MODEL} {V1}.test.vw").out == Path(f"{V1}.predictions.txt").read_text()
    scores = sh(f"predict {MODEL} {V1}.test.vw --scores").out
    assert scores == Path(f"{V1}.scores.txt").read_text()


@pytest.mark.parametrize(
    ("model", "scores"),
    [
        ("secoc", "cat:0.2984546 dog:2.212075 fox:2.017925\n"),
        ("one-classifier", "cat:0.7777778 dog:0.1111111 fox:0.1111111\n"),
    ],
)
def test_version_1_models_of_other_stacks_give_the_same_scores(model, scores):
    line = "|f x:0.1 y:5000 |g shade:red"
    assert sh(f"predict {V1}.{model}.model --scores", stdin=line).out == scores


@pytest.mark.parametrize(
    "model",
    [
        *(f"v2.{name}" for name in ("mixture", "filter-tree", "offset-tree", "quanting", "text")),
        *(f"v3.{name}" for name in ("relative", "shortlist", "ordered")),
        *(f"v3.{name}" for name in ("mean", "quantiles", "label-tree", "doubly-robust")),
        "v4.boost",
    ],
)
def test_later_versions_models_give_the_same_answers(model):
    stem, flag = V1.with_name(model), "--scores" * (not re.search("quant|mean", model))
    test = V1.with_name("v1.test.vw" if model.startswith("v2") else "v3.test.vw")
    said = sh(f"predict {stem}.model {test} {flag}").out
    stored = Path(f"{stem}.txt").read_text()
    now, then = (re.findall(r"-?\d[-\d.e]*", text) for text in (said, stored))
    assert [*map(float, now)] == pytest.approx([*map(float, then)], rel=1e-4)
    assert len(set(then)) > 1


@pytest.mark.parametrize("name", ["ranking", "choices"])
def test_stored_models_of_lists_give_the_same_scores(name):
    stem, flag = V1.with_name(f"v3.{name}"), "--scores" * (name == "choices")
    said, stored = sh(f"predict {stem}.model {stem}.vw {flag}").out, Path(f"{stem}.txt").read_text()
    now, then = (re.findall(r"\d[-\d.e]*", text) for text in (said, stored))
    assert [*map(float, now)] == pytest.approx([*map(float, then)], rel=1e-4)
    assert len(set(then)) > 5


def test_a_stored_promise_gives_the_same_sets():
    stem = V1.with_name("v4.promise")
    sets = sh(f"predict {stem}.model {V1}.train.vw").out
    assert sets == Path(f"{stem}.txt").read_text() and "," in sets
    assert "at least 90% of the time" in " ".join(
        sh(f"reductions inspect {stem}.model").out.split()
    )


def test_a_version_5_model_of_rare_values_and_a_kernel_gives_the_same_answers():
    stem = V1.with_name("v5")
    said = sh(f"predict {stem}.table.model {stem}.rows.csv").out.split()
    stored = Path(f"{stem}.table.txt").read_text().split()
    assert [*map(float, said)] == pytest.approx([*map(float, stored)], rel=1e-4)
    assert len(set(stored)) > 5


def test_a_version_4_schema_restores_the_zeros_of_rare_codes():
    path = V1.with_name("v4.schema.yaml")
    lines = sh(f"reductions convert {V1.with_name('v5.rows.csv')} --schema {path}").out
    assert "zip=02134" in lines and "zip=03147" in lines
    assert "version: 4" in path.read_text() and "3147" not in path.read_text()


def test_the_list_of_formats_gives_todays_versions():
    page = (FORMATS / "README.md").read_text()
    assert f"(model.md) | {model_file.VERSION} |" in page
    assert f"(schema.md) | {schema_keys.VERSION} |" in page


def test_a_version_1_stream_and_code_file_still_work():
    sh(f"reduce costing {V1}.stream.vw --rounds 3 | reductions train --learner liblinear -o m")
    assert sh(f"predict m {V1}.test.vw").out == Path(f"{V1}.predictions.txt").read_text()
    again = sh(f"reduce ecoc {V1}.train.vw --code {V1}.code.txt | reduce probe --grid 2").out
    assert again.splitlines()[1:] == Path(f"{V1}.stream.vw").read_text().splitlines()[1:]


def test_a_newer_stream_is_refused():
    newer = f"sed 's,@reductions/1,@reductions/3,' {V1}.stream.vw"
    assert "Upgrade" in sh(f"{newer} > s; reductions train s -o m", status=1).err


def edited(change):
    files = archives.unpack(MODEL.read_bytes())
    change(files)
    Path("m").write_bytes(archives.pack(files))
    return "m"


def in_manifest(old, new):
    def change(files):
        assert old in files["manifest.yaml"]
        files["manifest.yaml"] = files["manifest.yaml"].replace(old, new)

    return change


def with_member(name, data):
    return lambda files: files.update({name: data})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (in_manifest(b"version: 1", b"version: 6"), "newer"),
        (in_manifest(b"grid: 2", b"grid: -2"), "damaged"),
        (in_manifest(b"name: probe", b"name: prod"), "no stage"),
        (in_manifest(b"examples: 60", b"examples: !!python/name:os.system"), "damaged"),
        (in_manifest(b"examples: 60", b"a: &a [1]\nexamples: *a"), "aliases"),
        (lambda files: files.pop("classifiers/3.zip"), "damaged"),
        (with_member("../escape", b""), "leads outside"),
        (with_member("/tmp/escape", b""), "leads outside"),
        (with_member("classifiers/0.zip", archives.pack({"model/../../x": b""})), "leads outside"),
    ],
)
def test_a_bad_model_is_refused(change, cause):
    with pytest.raises(DataError, match=cause):
        load_model(edited(change))


def test_a_model_that_is_oversized_when_unpacked_is_refused():
    with pytest.raises(DataError, match="--limit model-bytes"):
        load_model(str(MODEL), Limits(model_bytes=5000))
    Path("m").write_bytes(MODEL.read_bytes())
    with zipfile.ZipFile("m", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(80 << 20))
    with pytest.raises(DataError, match="oversized"):
        load_model("m")


def test_a_model_with_any_damage_is_refused_or_unharmed():
    whole, rng, original = MODEL.read_bytes(), random.Random(0), load_model(str(MODEL))
    for _ in range(300):
        at = rng.randrange(len(whole))
        Path("m").write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(1) + whole[at + 1 :]]))
        with contextlib.suppress(DataError):
            model = load_model("m")
            assert dict(model.classifiers) == dict(original.classifiers)
            assert (model.stack.state(), model.space) == (original.stack.state(), original.space)


def test_a_damaged_classifier_is_one_message():
    edited(with_member("classifiers/0.zip", archives.pack({"model": b"tree\nrubbish"})))
    said = sh(f"predict m {V1}.test.vw", status=1).err
    assert "damaged" in said and said.count("\n") == 1


def test_a_model_never_supplies_a_command():
    write_toy("binary", 50)
    sh(f"reductions train train.vw --learner {AWK} -o m")
    assert b"exp(" not in b"".join(archives.unpack(Path("m").read_bytes()).values())
    assert "--learner FILE" in sh("predict m test.vw", status=1).err
    assert "not liblinear" in sh("predict m test.vw --learner liblinear", status=2).err
    folder = "$XDG_CONFIG_HOME/reductions/learners"
    sh(f"mkdir -p {folder}; cp {AWK} {folder}/awk-logistic.yaml")
    assert sh_json("reductions eval m test.vw --json")["loss"] < 0.2
