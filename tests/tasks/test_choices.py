"""Choices with their own features: VW's multi-line examples, and tables."""

from pathlib import Path

import numpy as np
import pytest
import vowpalwabbit
from shell import sh, sh_json

import reductions_cli
from reductions_cli.data.lists import Lists
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.features import parse_features

YES_OR_NO = "--learner liblinear --learner-args '-s 2'"
LINEAR = "--learner default:linear"


def problems(seed, count=300):
    """The best size depends on the taste, so no linear score of a row alone can find it."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        taste, sizes = rng.choice([-1, 1]), rng.uniform(-1, 1, rng.integers(2, 6)).round(3)
        yield taste, sizes, (taste * sizes + 1).round(3), rng.integers(len(sizes))


def write(form, count=300):
    for seed, name in enumerate(("train", "test")):
        text = "visit,taste,size,answer\n" * (form in ("costs", "chosen"))
        for visit, (taste, sizes, costs, taken) in enumerate(problems(seed, count)):
            text += f"shared |user taste:{taste}\n" * (form in ("ldf", "adf"))
            for at, (size, cost) in enumerate(zip(sizes, costs, strict=True)):
                logged = f"0:{cost}:{1 / len(sizes)}" * int(at == taken)
                text += {
                    "ldf": f"{at + 11}:{cost} |item size:{size}\n",
                    "adf": f"{logged} |item size:{size}\n",
                    "costs": f"v{visit},{taste},{size},{cost}\n",
                    "chosen": f"v{visit},{taste},{size},{'yes' if cost == min(costs) else 'no'}\n",
                }[form]
            text += "\n" * (form in ("ldf", "adf"))
        Path(name).write_text(text)
    table = {"costs": "--cost answer", "chosen": "--task choice --label answer"}
    return f"{table[form]} --group visit" if form in table else ""


def read(name):
    examples = open_examples(Source.of([name]), LabelOptions())
    return examples.stack.problem, list(examples.batches(last=True))


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        *((form, "") for form in ("ldf", "adf", "costs", "chosen")),
        *((form, YES_OR_NO) for form in ("ldf", "adf", "chosen")),
        ("ldf", f"{LINEAR} --tune"),
        ("adf", f"{LINEAR} --tune"),
    ],
)
def test_the_choice_is_nearly_the_cheapest_and_eval_agrees_with_predict(form, flags):
    sh(f"reductions train train {write(form)} {flags} -o m")
    said = [*map(int, sh("predict m test").out.splitlines())]
    assert reductions_cli.load("m").predict("test").tolist() == said
    picks = list(zip(np.array(said) - (11 if form == "ldf" else 1), problems(1), strict=True))
    assert np.mean([costs[at] - costs.min() for at, (_, _, costs, _) in picks]) < 0.15
    losses = [
        {"adf": costs[at] * len(costs) * (at == taken), "chosen": costs[at] > costs.min()}.get(
            form, costs[at]
        )
        for at, (_, _, costs, taken) in picks
    ]
    found = sh_json("reductions eval m test --json")
    assert (found["loss"], found["examples"]) == (pytest.approx(np.mean(losses)), 300)
    assert (found["metric"] == "ips") == bool(found["off_policy"]) == (form == "adf")
    assert sh_json("reductions audit m test --json")["holds"] is (None if form == "adf" else True)


def test_a_linear_learner_cannot_use_shared_features_unless_they_are_crossed():
    write("ldf")
    sh(f"reductions train train --stack 'list-pairs --difference' {LINEAR} -o plain")
    sh(f"reductions train train {LINEAR} -o crossed")
    plain, crossed = (sh_json(f"reductions eval {m} test --json") for m in ("plain", "crossed"))
    assert crossed["loss"] < 0.6 < 0.9 < plain["loss"]


@pytest.mark.parametrize(
    ("form", "stage"),
    [
        ("ldf", "choice-cost --soft"),
        ("adf", "choice-cost --cross --grid 4"),
        ("costs", "list-pairs --cross"),
        ("ldf", "list-pairs --soft --difference --cross | reduce probe --grid 2"),
    ],
)
def test_a_pipe_and_a_stack_give_the_same_model(form, stage):
    flags, (first, bar, rest) = write(form, 60), stage.partition("|")
    sh(f"cat train | reduce {first} {flags} {bar} {rest} | reductions train {LINEAR} -o piped")
    sh(f"reductions train train {flags} --stack '{stage}' {LINEAR} -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()


@pytest.mark.parametrize("form", ["ldf", "adf"])
def test_the_reader_agrees_with_real_vw(form):
    write(form, 40)
    sh(r"sed -i '0~3s/|item.*/& red |user extra:2/' train")
    mode = "--csoaa_ldf multiline" if form == "ldf" else "--cb_adf"
    vw = vowpalwabbit.Workspace(f"{mode} --quiet --noconstant -b 24")
    _, [(batch, labels)] = read("train")
    blocks = Path("train").read_text().strip("\n").split("\n\n")
    for block, rows in zip(blocks, Lists.of_labels(labels).parts(1), strict=True):
        shared, *choices = vw.parse(block)
        ours = zip(batch.features[rows], labels.target[rows], batch.members[rows], strict=True)
        for theirs, (text, target, member) in zip(choices, ours, strict=True):
            expected = dict([*shared.iter_features(), *theirs.iter_features()])
            found = {}
            for name, value in parse_features(text):
                space, _, word = name.decode().partition("|")
                if space != "@fold":
                    [(index, _)] = vw.parse([f"|{space} {word}"])[0].iter_features()
                    found[index] = value
            assert found == pytest.approx(expected)
            costs = theirs.get_label().costs
            if form == "ldf":
                assert (costs[0].label, costs[0].cost) == pytest.approx(
                    (int(member["name"]), target[2])
                )
            else:
                logged = [costs[0].cost, costs[0].probability] if costs else [np.nan] * 2
                assert target[2:] == pytest.approx(logged, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1:1 | a\n2:0 | b\n\n1:0 | a\n3:1 | c\n", "choice"),
        ("| a\n0:1:0.5 | b\n\n0:0:0.5 | a\n| c\n", "choice"),
        ("x| a\n0:1:0.5 y| b\n\n0:0:0.5 'x | a\n'y | c\n", "choice"),
        ("# note\n\nshared | u\n1:0 | a\n# note\n2:1 | b", "choice"),
        ("1 | a\n-1 | b\n\n1 | a\n-1 | c\n", "binary"),
        ("1:0 2:1 | a\n1:1 2:0 | b\n\n1:0 | a\n2:1 | c\n", "cost"),
        ("1:1:0.5 | a\n2:0:0.5 | b\n\n1:0:0.5 | a\n2:1:0.5 | c\n", "bandit"),
        ("1:1:0.5 | a\n\n2:0:0.5 | b\n\n| a\n\n", "bandit"),
    ],
)
def test_blocks_are_found_and_blank_lines_alone_make_none(text, problem):
    Path("f").write_text(text)
    assert read("f")[0] == problem


def test_blocks_that_span_chunks_and_files_stay_whole():
    choices = "".join(f"{n}:{n % 2} |f {'x' * 90}\n" for n in range(1, 8))
    Path("f").write_text("\n".join([f"shared |s a\n{choices}"] * 4000))
    _, batches = read("f")
    assert len(batches) > 2
    assert [size for _, labels in batches for size in Lists.of_labels(labels).sizes] == [7] * 4000
    assert all(text.startswith(b"s a |") for batch, _ in batches for text in batch.features)
    assert sh_json("reductions inspect f f --json")["examples"] == 8000


def test_unlabelled_blocks_get_a_class_or_a_position_and_a_tag():
    sh(f"reductions train train {write('ldf')} {LINEAR} -o m")
    Path("f").write_text(
        "shared 'ann |user taste:1\n|item size:1\n|item size:-1\n\n\n"
        "shared |user taste:-1\n7 'big |item size:1\n9 |item size:-1\n\n|item size:0\n"
    )
    assert sh("predict m f").out.splitlines() == sh("predict m f --line-buffered").out.splitlines()
    assert sh("predict m f").out.splitlines() == ["2 ann", "7 big", "1"]
    scores = dict(
        word.split(":") for word in sh("predict m f --scores").out.splitlines()[1].split()[:2]
    )
    assert float(scores["7"]) < float(scores["9"])


def test_join_marks_the_chosen_row_of_a_table_without_its_answers():
    sh(f"reductions train train {write('chosen')} {LINEAR} -o m")
    Path("f").write_text("visit,taste,size\na,1,0.9\na,1,-0.9\nb,-1,0.9\nb,-1,0\n")
    assert [line[-1] for line in sh("predict m f --join").out.splitlines()[1:]] == list("0110")
    assert sh("predict m f").out.splitlines() == ["2", "1"]


def test_tied_choices_do_not_favour_the_first():
    sh(f"reductions train train {write('ldf')} {LINEAR} -o m")
    blocks = (f"shared |user taste:{n}\n1:0 |item new\n2:1 |item other\n\n" for n in range(400))
    Path("f").write_text("".join(blocks))
    assert sh_json("reductions eval m f --json")["loss"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("block", "line", "cause"),
    [
        ("shared | u\n", 5, "cut short"),
        ("shared | u\n1:0 | a\nshared | v\n1:0 | a\n", 7, "cut short"),
        ("1:0 | a\n2 | b\n", 6, "no cost"),
        ("1:0 2:1 | a\n", 5, "more than one choice"),
        ("0:1:0.5 | a\n0:1:0.5 | b\n", 6, "just one"),
        ("| a\n0:1:0.5 | b\n", 6, "mixed"),
        ("1:0 | a\n2:nan | b\n", 6, "cost"),
        ("shared | u:1x\n1:0 | a\n", 5, "u:1x"),
        ("1:0 | a\n2:1 | b:1x\n", 6, "b:1x"),
        ("shared| u\n1:0 | a\n", 5, "touches the bar"),
        ("1:0 | a\n2:", 6, "no bar"),
    ],
)
def test_a_bad_block_is_named_with_its_line_or_skipped_whole(block, line, cause):
    Path("f").write_text(f"shared | u\n1:0 | a\n2:1 | b\n\n{block}")
    said = sh("reductions inspect f", status=1).err
    assert f"f:{line}: " in said
    assert cause in said
    assert sh_json("reductions inspect f --skip-bad-lines --json")["rows"] == 2


@pytest.mark.parametrize(
    ("row", "cause"), [("a,1,no", "began on line 2"), ("b,1,", "no label"), ("b,1,2", "chosen")]
)
def test_a_bad_row_of_a_table_is_named_with_its_line(row, cause):
    Path("f").write_text(f"g,x,y\na,1,yes\nb,2,yes\n{row}\n")
    said = sh("reductions train f --task choice --label y --group g -o m", status=1).err
    assert said.splitlines()[-1].count("f:4: ") == 1
    assert cause in said.splitlines()[-1]


def test_there_is_no_plot_of_choices():
    sh(f"reductions train train {write('ldf', 20)} {LINEAR} -o m")
    assert "no plot" in sh("reductions eval m test --plot p.svg", status=2).err


def test_what_cannot_take_choices_says_what_can():
    write("adf", 20)
    for stack in ("list-pairs", "secoc"):
        assert "`choice-cost`" in sh(f"reductions train train --stack {stack} -o m", status=2).err
    split = "reductions split train --test test --learner liblinear -o parts"
    assert "reductions train" in sh(split, status=2).err
