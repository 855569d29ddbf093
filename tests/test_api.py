"""The Python interface, as docs/python.md describes it."""

import copy
import inspect
import io
import json
import multiprocessing
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import customers, write_table
from shell import ROOT, SAMPLES, sh, sh_json
from toy import AWK, NAMES, write_learner, write_toy

import reductions_cli
from reductions_cli import ReductionsError, load, train
from reductions_cli.api.model import Model
from reductions_cli.commands.train import command
from reductions_cli.datasets.stack_words import LABEL_OPTIONS
from reductions_cli.datasets.task_options import TASK_OPTIONS
from reductions_cli.formats.table_options import TABLE_KEYWORDS
from reductions_cli.learners.builtin.mixture import DefaultLearner

LINEAR = "default:linear"


def python(script):
    Path("script.py").write_text(script)
    return sh(f"{sys.executable} script.py")


@pytest.mark.parametrize(
    ("problem", "keywords", "kind"),
    [
        ("binary", {}, "i"),
        ("weighted", {"stack": "costing --rounds 2", "learner": "liblinear", "seed": 3}, "i"),
        ("binary", {"task": "probability"}, "f"),
        ("multiclass", {"stack": "ecoc", "learner": "liblinear", "learner_args": "-c 2"}, "U"),
        ("cost", {"cost_cap": 2.0}, "U"),
    ],
)
def test_it_trains_and_predicts_as_the_commands_do(problem, keywords, kind):
    write_toy(problem)
    keywords = {"learner": LINEAR} | keywords
    flags = " ".join(f"--{name.replace('_', '-')}='{value}'" for name, value in keywords.items())
    printed = sh(f"reductions train train.vw {flags} -o theirs; predict theirs test.vw").out.split()
    model = train("train.vw", **keywords)
    model.save("ours")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    for each in (model, load("theirs")):
        predictions = each.predict("test.vw")
        assert isinstance(each, reductions_cli.Model) and predictions.dtype.kind == kind
        expected = np.array(printed).astype(predictions.dtype).tolist()
        assert predictions.tolist() == pytest.approx(expected, abs=1e-5)
    report = json.loads(json.dumps(model.evaluate("test.vw")))  # intervals are tuples
    assert report == sh_json("reductions eval theirs test.vw --json")


def test_scores_have_a_column_for_each_class_in_order():
    write_toy("multiclass")
    model = train("train.vw", learner=LINEAR)
    scores = model.predict("test.vw", scores=True)
    assert list(model.classes) == NAMES and scores.sum(axis=1) == pytest.approx(np.ones(150))
    assert np.take(NAMES, scores.argmax(axis=1)).tolist() == model.predict("test.vw").tolist()


def test_data_may_be_a_path_object_or_several_files():
    write_toy("binary")
    train([Path("train.vw"), "test.vw"], learner=AWK, output=Path("m"))
    model = load(Path("m"), learner=AWK)
    once = model.predict(Path("test.vw")).tolist()
    assert len(once) == 150 and model.predict(["test.vw", "test.vw"]).tolist() == once * 2


def test_every_flag_of_train_is_a_keyword_and_is_documented():
    flags = {max(each.opts, key=len) for each in command.params}
    flags -= {"--quiet", "--verbose"}  # Python has logging for these
    flags = {"--stages" if flag == "--stage" else flag for flag in flags}  # which takes a list
    names = {flag[2:].replace("-", "_") for flag in flags if flag.startswith("--")}
    names -= {"from", *TABLE_KEYWORDS}  # the page names these together
    assert names <= {
        *inspect.signature(train).parameters,
        *(each.name for each in (*LABEL_OPTIONS, *TASK_OPTIONS)),
    }
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in names if f"`{name}`" not in page] == []


BAD_CALLS = {
    r"missing\.vw": lambda model: train("missing.vw"),
    r"^bad\.vw:2: ": lambda model: train("bad.vw"),
    r"bad\.vw:2": lambda model: model.predict("bad.vw"),
    "Give a path": lambda model: train(np.zeros((3, 2))),
    "no keyword stak. Did you mean stack": lambda model: train("train.vw", stak="ecoc"),
    "no stage called": lambda model: train("train.vw", stack="nonsense"),
    "no learner called": lambda model: train("train.vw", learner="nonsense"),
    "`task` must be": lambda model: train("train.vw", task="nonsense"),
    "`seed`": lambda model: train("train.vw", seed="one"),
    "is not a stage": lambda model: train("train.vw", stack=[3]),
    "an empty list": lambda model: train([]),
    "Give a Model": lambda model: model.evaluate("test.vw", against="old.model"),
    "top_labels is": lambda model: model.predict_one("|f x:1", top_labels=[1]),
    "or use `predict`": lambda model: model.predict_one(pd.DataFrame({"x": [1]})),
    "predict several, or none": lambda model: model.calibrate("test.vw", coverage=0.5).predict(
        "test.vw", explore=0.1
    ),
    "jobs": lambda model: train("train.vw", jobs=0),
    "timeout is -1": lambda model: train("train.vw", timeout=-1),
    "retries is -1": lambda model: train("train.vw", retries=-1),
    "budget is '5'": lambda model: train("train.vw", tune=True, budget="5"),
    'limit={"NAME": NUMBER}': lambda model: train("train.vw", limit={"nonsense": 1}),
    "exited with status 1": lambda model: train("train.vw", learner="learner.yaml"),
    r"missing\.model": lambda model: load("missing.model"),
    "not a model": lambda model: load("train.vw"),
    "nowhere": lambda model: model.save("nowhere/m"),
    r"train\.vw": lambda model: model.save("train.vw"),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input_raises_the_one_exception_and_changes_no_file(message):
    write_toy("binary", 40)
    write_learner(train=["sh", "-c", "exit 1", "{train}", "{model}"])
    Path("bad.vw").write_text("1 |f x:1\n-1 |f x:nan\n")
    model = train("train.vw", learner=LINEAR)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(ReductionsError, match=message):
        BAD_CALLS[message](model)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "function",
    [train, load, Model.predict, Model.predict_table, Model.evaluate, Model.calibrate],
)
def test_every_keyword_is_explicit_and_documented(function):
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert re.search(rf"(?m)^ *(\w+, )*{parameter.name}(, \w+)* : ", function.__doc__)


def test_an_error_names_the_keyword_in_python_and_the_flag_in_the_shell():
    write_table("t.csv", customers(100))
    with pytest.raises(ReductionsError, match=r'^`label` is "nope"'):
        train("t.csv", label="nope")
    assert '--label is "nope"' in sh("reductions train t.csv --label nope -o m", status=2).err


def test_predict_table_gives_the_ranked_list_of_the_command_in_the_callers_kind_of_frame():
    import polars

    bank = Path(__file__).parents[1] / "sample_data/bank.csv"
    frame = pd.read_csv(bank).set_axis(range(500, 1500))
    model = train(frame, label="subscribed", task="probability", ignore="interest", output="m")
    printed = pd.read_csv(io.StringIO(sh(f"predict m {bank} --top 7 --reasons 2 --scores").out))
    tables = [
        model.predict_table(data, top=7, reasons=2, scores=True)
        for data in (frame, polars.read_csv(bank), bank)
    ]
    assert [type(table).__module__.split(".")[0] for table in tables] == [
        "pandas",
        "polars",
        "pyarrow",
    ]
    assert frame.id[tables[0].index].tolist() == printed.id.tolist()
    for table in (tables[0], tables[1].to_pandas(), tables[2].to_pandas()):
        assert list(table) == list(printed)
        assert table.id.tolist() == printed.id.tolist()
        assert table.reason_1.tolist() == printed.reason_1.tolist()
        assert table.prediction.tolist() == pytest.approx(printed.prediction.tolist(), abs=1e-5)


def test_numpy_numbers_are_arguments_and_no_rows_get_no_answers():
    write_toy("binary", 100)
    model = train("train.vw", learner=LINEAR, jobs=np.int64(1), coverage=np.float32(0.75))
    assert "75%" in model.promise and model.predict([]).shape == (0,)


def test_nothing_is_printed_until_logging_is_set_up():
    write_toy("weighted", 60)
    sh("echo '1 |f x:nan' >> train.vw")
    work = """
import reductions_cli
for learner in ("default", "liblinear"):
    model = reductions_cli.train("train.vw", learner=learner, skip_bad_lines=True)
    model.save("m")
    reductions_cli.load("m").predict("test.vw")
    model.evaluate("test.vw")
"""
    silent = python(work)
    assert (silent.out, silent.err) == ("", "")
    logged = python(f"import logging; logging.basicConfig(){work}")
    assert logged.err.count("WARNING:reductions_cli:skipped 1 bad line") == 2


def test_importing_and_using_it_change_no_global_state():
    write_toy("binary")
    script = """
import csv, gc, locale, logging, os, random, signal, sys, threading, warnings
import lightgbm, numpy  # what they change is not ours

def state():
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "logging": (logging.root.level, logging.root.handlers[:], logging.getLoggerClass()),
        "warnings": (warnings.filters[:], numpy.geterr()),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "streams": (sys.stdin, sys.stdout, sys.stderr, sys.stdout.errors),
        "hooks": (sys.excepthook, threading.excepthook, sys.unraisablehook),
        "interpreter": (sys.path[:], sys.getswitchinterval(), sys.getrecursionlimit()),
        "text": (locale.setlocale(locale.LC_ALL), csv.field_size_limit()),
        "threads": threading.active_count(),
    }

before = state()
from reductions_cli import train

print([name for name, now in state().items() if now != before[name]])
for learner in ("default", "liblinear"):
    train("train.vw", learner=learner).predict("test.vw")
print([name for name, now in state().items() if now != before[name]])
"""
    assert python(script).out == "[]\n[]\n"


@pytest.mark.parametrize(
    "how",
    [{}, {"stack": "pecoc --grid 2", "learner": "liblinear"}, {"task": "mean", "label": "age"}],
)
def test_a_model_can_be_copied_sent_to_a_process_and_shared_by_threads(how):
    new = SAMPLES / "bank.csv"
    model = reductions_cli.train(new, **{"label": "marital", **how})
    expected = model.predict(new).tolist()
    for other in (copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert other.predict(new).tolist() == expected
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(model.predict, [new]).tolist() == expected
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(copy.copy(model).predict, [new] * 8)
        assert [each.tolist() for each in answers] == [expected] * 8


def test_a_model_loads_each_classifier_once(monkeypatch):
    model = reductions_cli.train(SAMPLES / "bank.csv", label="marital")
    model.save("m.model")
    model, loads, load = reductions_cli.load("m.model"), [], DefaultLearner.load
    monkeypatch.setattr(DefaultLearner, "load", lambda *given: loads.append(1) or load(*given))
    model.predict(SAMPLES / "bank.csv")
    model.evaluate(SAMPLES / "bank.csv")
    assert len(loads) == 3


def test_a_notebook_can_complete_the_public_names():
    assert set(reductions_cli.__all__) <= set(dir(reductions_cli))
