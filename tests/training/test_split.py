"""split and decode: the user's own scheduler."""

from pathlib import Path

import pytest
from shell import FORMATS, ROOT, sh
from toy import toy_lines, write_learner, write_toy

SPLIT = "reductions split train.vw --test test.vw -o parts"


def make(variables):
    sh(f"cp {ROOT}/examples/own-scheduler/Makefile .")
    return sh(f"make -j2 TRAIN=train.vw TEST=test.vw {variables}").out


@pytest.mark.parametrize(
    ("problem", "stack"),
    [
        ("multiclass", "ecoc"),
        ("binary", "probe --grid 2"),
        ("cost", "secoc --grid 2 | costing --rounds 1"),
    ],
)
def test_the_example_makefile_predicts_as_train_and_predict_do(problem, stack):
    write_toy(problem)
    sh('sed -i "s/ |f/ \'id |f/; 1~2s/cat:[0-9.]* //" test.vw')
    make(f"STACK='{stack}'")
    sh(f"reductions train train.vw --stack '{stack}' --learner liblinear -o m")
    assert Path("predictions.txt").read_text() == sh("predict m test.vw").out
    assert sh("reductions decode parts --scores").out == sh("predict m test.vw --scores").out


def test_a_new_test_file_is_answered_again_with_no_retraining():
    write_toy("multiclass")
    assert make("").count("liblinear-train") == 3
    Path("test.vw").write_text("".join(toy_lines("multiclass", 150, seed=9)))
    sh(f"{SPLIT} --stack ecoc --learner liblinear")
    assert "older than" in sh("reductions decode parts", status=1).err
    again = make("")
    assert (again.count("liblinear-train"), again.count("liblinear-predict")) == (0, 3)


def test_decode_names_the_answers_that_are_missing_or_wrong():
    write_toy("multiclass")
    sh(f"{SPLIT} --stack ecoc --format csv; sed s/.*/1/ parts/test.csv > parts/1.answers")
    done = sh("reductions decode parts", status=1)
    assert "missing: 0.answers, 2.answers" in done.err and done.out == ""
    sh("cd parts; cp 1.answers 0.answers; head -7 1.answers > 2.answers")
    said = sh("reductions decode parts", status=1).err
    assert "parts/2.answers" in said and "7 predictions for 150" in said
    sh("cd parts; sed s/1/-0.3/ 1.answers > 2.answers")
    assert "--output" in sh("reductions decode parts", status=1).err
    assert set(sh("reductions decode parts --output score").out.split()) <= {"cat", "dog", "fox"}


@pytest.mark.parametrize(
    ("file_format", "name", "line"),
    [
        ("vw", "test.vw", "-1 1 |f a:1"),
        ("libsvm", "test.libsvm", "-1 1:1"),
        ("csv", "test.csv", "-1,1,0"),
        ("arff", "test.arff", "1,0,-1"),
        ("fasttext", "test.txt", "__label__-1 f1_2"),
    ],
)
def test_split_writes_every_learner_format(file_format, name, line):
    Path("test.vw").write_text("|f a unseen\n")
    sh(f"reductions split --test test.vw --format {file_format} -o parts", stdin="1 |f a\n0 |f b\n")
    assert Path("parts", name).read_text().splitlines()[-1] == line
    assert Path("parts", name.replace("test", "0.train")).exists()


def test_a_stream_can_be_split_with_its_weights_in_a_file():
    Path("test.vw").write_text("|f a\n")
    write_learner(weights="file", train=["cat", "{train}", "{weights}"])
    split = "reductions split --test test.vw --learner learner.yaml -o parts"
    sh(f"reduce probe --grid 2 | {split}", stdin="1 |f a\n0 |f b\n")
    assert Path("parts/0.weights").read_text() == "1.5\n0.5\n"


def test_splitting_again_drops_old_subproblems_and_a_failure_changes_nothing():
    write_toy("binary", 30)
    for grid in (3, 2):
        sh(f"{SPLIT} --format vw --stack 'probe --grid {grid}'")
    before = {path.name: path.read_bytes() for path in Path("parts").iterdir()}
    assert sorted(name for name in before if "train" in name) == ["0.train.vw", "1.train.vw"]
    sh(f"echo '|f a:nan' >> test.vw; {SPLIT} --format vw", status=1)
    assert {path.name: path.read_bytes() for path in Path("parts").iterdir()} == before


def test_split_keeps_out_of_a_folder_of_other_files():
    write_toy("binary", 30)
    assert (
        "new or empty"
        in sh("reductions split train.vw --test test.vw --format vw -o .", status=2).err
    )


def test_a_version_1_split_still_decodes():
    sh(f"cp -r {FORMATS}/examples/v1.split parts; touch parts/*.answers")
    assert sh("reductions decode parts").out == "cat first\nfox\ndog third\n"
