"""A stage file works wherever a built-in stage does, and a bad one gets one clear message."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from own_stages import EACH_CLASS, ORDINAL, PROBE, SHARES, awk, write_graded, write_stage
from shell import FORMATS, run, sh, sh_json

import reductions_cli

LINEAR = "--learner default:linear"


@pytest.fixture(autouse=True)
def examples():
    write_graded()
    write_stage()


def scores(model, stage=""):
    lines = sh(f"predict {model} train.vw --scores {stage and '--stage'} {stage}").out.splitlines()
    return np.array([[float(pair.split(":")[1]) for pair in line.split()] for line in lines])


@pytest.mark.parametrize(
    ("own", "built_in"),
    [
        ("own.yaml", "oaa --soft"),
        (f"oaa | {PROBE}", "oaa | probe --grid 10"),
        (f"own.yaml | {PROBE}", "oaa | probe --grid 10"),
    ],
    ids=["oaa", "probe", "both"],
)
def test_stages_in_awk_predict_as_the_built_in_ones_do(own, built_in):
    run(f"train train.vw --stack '{own}' {LINEAR} -o own.model")
    run(f"train train.vw --stack '{built_in}' {LINEAR} -o built.model")
    found = scores("own.model", f"own.yaml --stage {PROBE}")
    assert found == pytest.approx(scores("built.model"), abs=1e-5)


@pytest.mark.parametrize(
    "stages",
    [[ORDINAL], [ORDINAL, "probe --grid 3", "costing --rounds 2"], ["ecoc", PROBE]],
    ids=["alone", "above", "below"],
)
def test_a_pipe_and_a_stack_give_the_same_model_with_weights(stages):
    lines = Path("train.vw").read_text().splitlines()
    weighted = (line.replace(" |", f" {1 + n % 3 / 7} |") for n, line in enumerate(lines))
    Path("train.vw").write_text("\n".join(weighted) + "\n")
    first, *rest = (f"reduce {stage}" for stage in stages)
    sh(" | ".join([f"{first} train.vw", *rest, f"reductions train {LINEAR} -o piped"]))
    run(f"train train.vw --stack '{' | '.join(map(str, stages))}' {LINEAR} -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()


def test_a_model_names_its_stage_and_holds_no_command():
    run(f"train train.vw --stack own.yaml {LINEAR} -o m")
    manifest = zipfile.ZipFile("m").read("manifest.yaml")
    assert b"awk" not in manifest and b"own.yaml" not in manifest
    assert sh_json("reductions inspect m --json")["needs_stages"] == ["own"]
    done = sh("predict m train.vw", status=1)
    assert "the stage `own` is needed" in done.err and "--stage FILE" in done.err and not done.out
    expected = sh("predict m train.vw --stage own.yaml").out
    write_stage(Path(os.environ["XDG_CONFIG_HOME"], "reductions/stages/any-name.yaml"))
    assert sh("predict m train.vw").out == expected
    assert sh("reduce own train.vw").out == sh("reduce own.yaml train.vw").out


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"encode": awk(EACH_CLASS.replace("j < k", "j <= k"))}, "makes 5 subproblems, not 4"),
        ({"encode": awk(EACH_CLASS.replace("==", ">"))}, "encodes the labels in another way"),
        ({"makes": "binary"}, "makes binary subproblems"),
        ({"takes": "mean"}, "takes a mean problem"),
    ],
)
def test_another_stage_of_the_same_name_is_refused(changes, difference):
    run(f"train train.vw --stack own.yaml {LINEAR} -o m")
    write_stage(**changes)
    assert difference in sh("predict m train.vw --stage own.yaml", status=1).err


def test_a_model_of_a_table_is_evaluated_explained_calibrated_and_audited():
    write_graded("train.csv", 300)
    write_graded("new.csv", 300, seed=1)
    run(f"train train.csv --label grade --stack '{ORDINAL} | probe --grid 5' {LINEAR} -o m")
    given = f"new.csv --stage {ORDINAL}"
    found = sh_json(f"reductions eval m {given} --json")
    assert found["loss"] < found["constant_loss"] - 0.2
    assert sh_json(f"reductions explain m {given} --json")["features"][0]["name"] == "a"
    run(f"calibrate m {given} --coverage 0.9 -o sets")
    assert sh_json(f"reductions eval sets {given} --json")["promise"]["coverage"] >= 0.9
    audited = sh_json(f"reductions audit m {given} --json")
    assert audited["bound"] is None and "`ordinal`" in audited["verdict"]
    assert len(audited["subproblems"]) == 15 and audited["subproblems"][0]["regret"] > 0


def test_a_split_is_decoded_with_the_stage():
    write_stage(makes="binary")
    run("split train.vw --stack own.yaml --format csv --test train.vw -o parts")
    labels = [line[0] for line in Path("train.vw").read_text().splitlines()]
    for leaf in range(4):
        right = ("1\n" if label == str(leaf + 1) else "-1\n" for label in labels)
        Path(f"parts/{leaf}.answers").write_text("".join(right))
    assert "`own` is needed" in sh("reductions decode parts", status=1).err
    assert run("decode parts --stage own.yaml").split() == labels


def test_a_stream_is_validated_with_the_stage():
    write_graded("valid.vw", seed=1)
    train = f"reduce own.yaml train.vw | reductions train {LINEAR} --valid valid.vw -o piped"
    assert "`own` is needed" in sh(train, status=1).err
    sh(f"{train} --stage own.yaml")
    run(f"train train.vw --stack own.yaml {LINEAR} --valid valid.vw -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()


def test_a_comparison_is_made_again_when_a_stages_script_changes():
    shutil.copytree(ORDINAL.parent, "study")
    Path("study/e.yaml").write_text(
        "version: 1\ndata: [{train: ../train.vw, folds: 2}]\n"
        "stacks: [ordinal.yaml]\nlearners: ['default:linear']\n"
    )
    compare = "reductions compare study/e.yaml --cache cache --json"
    before = sh_json(compare)["results"][0]["loss"]
    Path("study/decode.awk").write_text("{ print 1, 0, 0, 0 }\n")
    assert sh_json(compare)["results"][0]["loss"] > before + 0.2


def counted(command):
    """The command, which also adds a line to a file each time that it starts."""
    return ["sh", "-c", 'echo >> starts; exec "$@"', "sh", *command]


def starts():
    count = len(Path("starts").read_text())
    Path("starts").unlink()
    return count


def test_a_program_that_buffers_is_not_started_for_each_batch_or_row(monkeypatch):
    write_stage(encode=counted(awk(EACH_CLASS)))
    whole = sh("reduce own.yaml train.vw").out
    starts()
    monkeypatch.setattr("reductions_cli.workflows.reduce._LINES_IN_MEMORY", 40)
    assert sh("reduce own.yaml train.vw").out == whole
    assert starts() == 2  # the first shows how many subproblems there are

    write_stage(decode=counted(awk(SHARES)))
    model = reductions_cli.train("train.vw", stack="own.yaml", learner="default:linear")
    lines = Path("train.vw").read_text().splitlines()[:30]
    assert [model.predict_one(line) for line in lines] == model.predict("train.vw")[:30].tolist()
    assert starts() <= 3


def test_a_program_that_waits_for_the_end_of_its_input_works_too(monkeypatch):
    whole = sh("reduce own.yaml train.vw").out
    write_stage(encode=["sh", "-c", 'tac | tac | "$@"', "sh", *awk(EACH_CLASS)])
    monkeypatch.setattr("reductions_cli.workflows.reduce._LINES_IN_MEMORY", 200)
    assert sh("reduce own.yaml train.vw").out == whole


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"encode": awk("NR > 1 " + EACH_CLASS)}, "own.yaml:5: the encode program of stage own "
         "printed 3 lines for the 4"),
        ({"encode": awk("NR != 3000 " + EACH_CLASS)}, "must print one for each"),
        ({"encode": awk("NR == 3000 { print 1, 1, 1, 1 }" + EACH_CLASS)}, "print one for each"),
        ({"encode": awk("NR == 3000 { print 1, 1; next }" + EACH_CLASS)}, "has 2 numbers, and oth"),
        ({"encode": awk('{ print 1, "nan" }')}, 'gave nan in column 2 for the input "0"'),
        ({"encode": awk('{ print "1,-1" }')}, 'printed "1,-1" for the line "0", and must print'),
        ({"encode": awk('{ print "" }')}, "must print numbers"),
        ({"encode": awk("{ print 0.5, -1 }"), "makes": "binary"}, "Change `makes` to weighted"),
        ({"encode": awk("{ print NR, -1 }")}, "must depend on nothing but that label"),
        ({"encode": ["sh", "-c", "echo oops >&2; exit 3"]}, "status 3.\n  command: sh -c"),
        ({"encode": awk('NR == 3000 { print "no" > "/dev/stderr"; exit 4 }' + EACH_CLASS)},
         "its output:\n    no"),
        ({"encode": ["no-such-program"]}, "could not be started"),
        ({"encode": ["yes"]}, "flooded its output"),
        ({"encode": ["sleep", "60"]}, "still running at the --timeout of 1 seconds"),
        ({"encode": "awk -f x"}, "own.yaml:5: `encode` is"),
        ({"encode": ["awk", "k={clases}"]}, "own.yaml:5: `encode` has {clases}. Did you mean"),
        ({"takes": "ranking"}, "own.yaml:3: `takes` is"),
        ({"name": "probe"}, "own.yaml:2: `probe` is the name of a built-in stage"),
        ({"version": 2}, "own.yaml:1: `version` must be 1"),
    ],
)  # fmt: skip
def test_a_bad_stage_is_named_and_leaves_no_model(changes, cause):
    write_graded(count=5000)
    write_stage(**changes)
    said = sh(f"reductions train train.vw --stack own.yaml {LINEAR} --timeout 1 -o m", status=1).err
    assert cause in said and not Path("m").exists()


@pytest.mark.parametrize(
    ("decode", "cause"),
    [
        (awk("{ print $1, $2 }"), "decode gave 2 numbers for each example. Give 4, one for each"),
        (awk('{ print "inf", 0, 0, 0 }'), "decode gave inf in column 1"),
        (["head", "-n", "7"], "own.yaml:6: the decode program of stage own printed 7 lines"),
    ],
)
def test_a_bad_decoder_prints_no_predictions(decode, cause):
    write_stage(decode=decode)
    run(f"train train.vw --stack own.yaml {LINEAR} -o m")
    done = sh("predict m train.vw --stage own.yaml", status=1)
    assert cause in done.err and not done.out


def test_a_stored_model_with_a_stage_file_predicts_as_it_did():
    stem = FORMATS / "examples/v5.stage"
    predicted = sh(f"predict {stem}.model {FORMATS}/examples/v1.test.vw --scores --stage {PROBE}")
    assert predicted.out == Path(f"{stem}.txt").read_text()
