"""`reductions compare` and its experiment file."""

import csv
import io
import json
from pathlib import Path

import pytest
import yaml
from shell import FORMATS, sh, sh_json
from toy import write_noting_awk, write_toy

from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import ReductionsError
from reductions_cli.formats.source import Source
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.selection.comparison import compare
from reductions_cli.selection.comparison_table import as_markdown, as_record, as_tsv
from reductions_cli.selection.experiment_file import read_experiment
from reductions_cli.selection.splits import split_into_folds
from reductions_cli.selection.trials import Runner, plan

HELD_OUT = {"train": "train.vw", "test": "test.vw"}


def write_experiment(**keys):
    spec = {"version": 1, "data": [HELD_OUT], "learners": ["liblinear"]} | keys
    Path("e.yaml").write_text(yaml.safe_dump(spec))


def results(path="e.yaml"):
    trials = plan(read_experiment(str(path)), Limits())
    return compare(trials, Runner(1, RetryPolicy(), Limits(), None).run_all(trials, Progress()))


def without_time(rows):
    return [row | {"seconds": None} for row in rows]


def test_a_row_is_what_train_and_eval_give_and_names_an_added_stage():
    write_toy("weighted")
    write_experiment(stacks=["none"], seeds=[3])
    (row,) = sh_json("reductions compare e.yaml --json")["results"]
    sh("reductions train train.vw --learner liblinear --seed 3 -o m")
    alone = sh_json("reductions eval m test.vw --json")
    assert all(row[key] == alone[key] for key in ("loss", "metric", "examples", "constant_loss"))
    assert "none → costing" in sh("reductions compare e.yaml").out


def test_the_example_file_runs():
    rows = results(FORMATS / "examples" / "v1.experiment.yaml")
    assert [(row.data, row.stack, row.baseline, row.seeds) for row in rows] == [
        (data, *stack, 2)
        for data in ("satellite", "animals")
        for stack in (("ecoc", None), ("soft", "ecoc"))
    ]
    assert all(row.loss.value < row.constant_loss / 2 for row in rows)


def test_differences_are_paired_example_by_example():
    write_toy("multiclass")
    learners = ["liblinear", {"learner": "liblinear", "args": "-c 0.01"}]
    flipped = Path("train.vw").read_text().replace("cat |f x:0", "fox |f x:0")
    Path("train.vw").write_text(flipped)
    write_experiment(data=[{"train": "train.vw", "folds": 3}], stacks=["ecoc"], learners=learners)
    first, second = results()
    assert (second.baseline, second.examples) == ("liblinear", 200)
    assert second.difference.value == pytest.approx(second.loss.value - first.loss.value)
    (low, high), (least, most) = second.difference.interval, second.loss.interval
    assert high - low < (most - least) * 0.75


def test_each_example_is_held_out_once_and_never_trained_on_then():
    Path("x.vw").write_text("|f unlabelled\n" + "".join(f"{n % 2} |f x:{n}\n" for n in range(10)))
    lines = list(range(2, 12))
    held = []
    for fold in split_into_folds(VwDataset(Source.of(["x.vw"])), 3, 0):
        train, test = (
            [number for batch in dataset.batches(last=True) for number in batch.numbers]
            for dataset in (fold.train, fold.test)
        )
        assert sorted(train + test) == sorted(lines)
        assert test == [line for line, out in zip(lines, fold.tested, strict=True) if out]
        held += test
    assert sorted(held) == sorted(lines)


def test_a_bad_line_in_a_fold_is_named_by_its_own_file_and_line():
    Path("x.vw").write_text("1 |f a\n-1 |f b\n" * 4 + "1 |f a:1e999\n")
    write_experiment(data=[{"train": "x.vw", "folds": 3}])
    with pytest.raises(ReductionsError, match=r"^x\.vw:9: "):
        results()


def test_a_failed_run_resumes_and_changed_data_is_not_taken_from_the_cache(tmp_path):
    write_toy("binary")
    calls = tmp_path / "calls"
    write_noting_awk(f"echo >> {calls}; [ $(wc -l < {calls}) != 3 ] || exit 1")
    write_experiment(learners=["learner.yaml"], stacks=["none", "costing --rounds 3"])
    failed = sh("reductions compare e.yaml -j 1", status=1)
    assert not failed.out
    assert "trial of train.vw, costing --rounds 3, learner.yaml, seed 0" in failed.err
    resumed = sh("reductions compare e.yaml -j 1 --json")
    assert "reused 1 trial" in resumed.err
    assert len(calls.read_text()) == 4  # the first round is the plain classifier again
    again = sh_json("reductions compare e.yaml --json --cache kept")["results"]
    assert without_time(again) == without_time(json.loads(resumed.out)["results"])
    sh("sed -i 1,50d test.vw")
    assert sh_json("reductions compare e.yaml --json --cache kept")["results"][0]["examples"] == 100


def test_names_stay_text_in_every_format():
    write_toy("binary")
    name = "=1+1|*b*\t<i>"
    write_experiment(data=[HELD_OUT | {"name": name}])
    rows = results()
    assert json.loads(json.dumps(as_record(rows[0])))["data"] == name
    assert r"| =1+1\|\*b\*\\t\<i\> |" in as_markdown(rows)
    (cells,) = csv.DictReader(io.StringIO(as_tsv(rows)), delimiter="\t")
    assert (cells["data"], float(cells["loss"])) == ("'=1+1|*b*\\t<i>", rows[0].loss.value)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("seed: [1]", '3: "seed" is not a key'),
        ("seeds: 3", "3: `seeds`.* must be a list"),
        ("seeds: [1, 1]", "3: a seed is listed twice"),
        ("seeds: [-1]", "3: .* whole number"),
        ("data: []", "3: `data` is given twice"),
        ("stacks: [none, none]", "3: two are called"),
        ("stacks:\n- none\n- prob", '5: .* no stage called "prob"'),
        ("stacks: [ecoc]", "3: `ecoc` takes a multiclass problem"),
        ("stacks: [probe --task probability]", "3: give task"),
        ("stacks: [{stack: none, one_classifier: maybe}]", "3: .* one of true, false"),
        ("learners: [nothing]", "3: there is no learner"),
        ("learners: !!python/object/apply:os.getpid []", "3: .* no YAML tag"),
        ("  - {train: train.vw}", "3: give either"),
        ("  - {train: lost.vw, folds: 2}", "3: there is no file lost.vw"),
    ],
)
def test_a_slip_in_the_file_is_named_before_anything_trains(rest, message):
    write_toy("binary", rows=20)
    data = "data:\n" if rest.startswith(" ") else "data: [{train: train.vw, folds: 2}]\n"
    Path("e.yaml").write_text(f"version: 1\n{data}{rest}\n")
    with pytest.raises(ReductionsError, match=f"^e.yaml:{message}"):
        plan(read_experiment("e.yaml"), Limits())


def test_a_later_version_is_refused():
    write_experiment(version=3, new_key=1)
    with pytest.raises(ReductionsError, match="upgrade"):
        read_experiment("e.yaml")
