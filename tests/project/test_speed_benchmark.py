"""The speed benchmark runs and reports. What it measures at this scale means nothing."""

import re
import sys
from pathlib import Path

import pytest
from shell import ROOT, SAMPLES

from benchmarks.speed import __main__ as benchmark
from benchmarks.speed import running
from benchmarks.speed.bench import Finding
from benchmarks.tables.__main__ import measure
from benchmarks.tables.sets import table_sets


def page_after(*rows):
    if not Path("page.md").exists():
        Path("page.md").write_text((ROOT / "docs" / "speed.md").read_text())
    options = "--scale", "0.001", "--repeats", "1", "--folder", "files", "--page", "page.md"
    benchmark.main([*rows, *options], standalone_mode=False)
    return Path("page.md").read_text()


@pytest.mark.slow
def test_it_fills_the_page_with_the_rows_asked_for():
    page = page_after("costing", "co-process")
    assert re.findall(r"\| `costing` \| (.*) lines \|", page) == ["1,000 dense", "100 sparse"]
    assert page.count("- **costing.**") == 1
    assert "| `co-process` | 100 dense lines | 0 lines |" in page
    (details,) = Path("files").iterdir()
    assert "| costing | 1,000 dense lines |" in details.read_text()


def test_a_figure_over_its_limit_is_a_miss_and_only_a_miss_is_profiled(monkeypatch):
    def findings(bench):
        ours = running.command("reduce", "costing", SAMPLES / "bank.train.vw.gz")
        yield Finding("quick work", "1 s / 1 s", 1, 1, ours=ours)
        yield Finding("slow work", "2 s / 1 s", 2, 1, ours=ours)

    monkeypatch.setitem(benchmark.ROWS, "costing", findings)
    summary = page_after("costing")
    assert "| `costing` | quick work | 1.00x |\n| `costing` | slow work | 2.00x |\n" in summary
    assert "MISSED" not in summary and "Profile" not in summary
    page = Path("files/speed.md").read_text()
    assert "| quick work | 1 s / 1 s | 1.00x | 1x | held |" in page
    assert "| slow work | 2 s / 1 s | 2.00x | 1x | MISSED |" in page
    profiled = re.findall(r"Profile of the miss in costing \((.*)\):\n\n```text\n *\d+% \w", page)
    assert profiled == ["slow work"]


def test_many_cases_are_published_as_their_extremes_and_a_later_run_keeps_them(monkeypatch):
    def many(bench):
        yield from (Finding(f"set {size}", "", size, 9) for size in (2, 5, 1, 3))
        yield Finding("the mean", "", 2.3, 9, is_mean=True)

    monkeypatch.setitem(benchmark.ROWS, "tables", many)
    monkeypatch.setitem(benchmark.ROWS, "probe", lambda bench: iter([Finding("a", "", 4, 9)]))
    page_after("tables")
    page = page_after("probe")
    assert re.findall(r"\| `(?:tables|probe)` \| (.*) \| (.*) \|", page) == [
        ("lowest of 4: set 1", "1.00x"),
        ("highest: set 5", "5.00x"),
        ("the mean", "2.30x"),
        ("a", "4.00x"),
    ]


def test_the_memory_cap_is_real():
    greedy = running.Command((sys.executable, "-c", "bytearray(300 << 20)"), cap=200 << 20)
    with pytest.raises(running.Failed, match="MemoryError"):
        running.run(greedy, Path.cwd())


@pytest.mark.slow
def test_the_rows_on_tables_run():
    page = page_after("csv", "rows")
    assert "500 rows |" in page and "| `rows` | memory, 1,000 rows |" in page


@pytest.mark.slow
@pytest.mark.parametrize("method", ["train", "lightgbm", "tfidf"])
def test_we_and_the_peers_beat_the_commonest_class_on_a_raw_table(method):
    (jobs,) = (data for data in table_sets() if data.name == "jobs")
    assert 0.1 < measure(jobs, method).loss < 0.35  # always VF gives 0.5
