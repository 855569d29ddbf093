"""The speed benchmark runs and reports. What it measures at this scale means nothing."""

import re
import sys
from pathlib import Path

import pytest
from shell import ROOT, SAMPLES

from benchmarks.speed import __main__ as benchmark
from benchmarks.speed import running
from benchmarks.speed.bench import Finding


def page_after(*rows):
    Path("page.md").write_text((ROOT / "docs" / "speed.md").read_text())
    options = "--scale", "0.001", "--repeats", "1", "--folder", "files", "--page", "page.md"
    benchmark.main([*rows, *options], standalone_mode=False)
    return Path("page.md").read_text()


def test_it_fills_the_page_with_the_rows_asked_for():
    page = page_after("costing", "co-process")
    assert "| costing | 1,000 dense lines |" in page and "| probe |" not in page
    assert re.search(r"\| 100 dense lines \| median wait [\d.]+ ms \| 0 lines .* held \|", page)
    assert not any(Path("files").iterdir())


def test_a_figure_over_its_limit_is_a_miss_and_only_a_miss_is_profiled(monkeypatch):
    def findings(bench):
        ours = running.command("reduce", "costing", SAMPLES / "bank.train.vw.gz")
        yield Finding("quick work", "1 s / 1 s", 1, 1, ours=ours)
        yield Finding("slow work", "2 s / 1 s", 2, 1, ours=ours)

    monkeypatch.setitem(benchmark.ROWS, "costing", findings)
    page = page_after("costing")
    assert "| quick work | 1 s / 1 s | 1.00x | 1x | held |" in page
    assert "| slow work | 2 s / 1 s | 2.00x | 1x | MISSED |" in page
    profiled = re.findall(r"Profile of the miss in costing \((.*)\):\n\n```text\n *\d+% \w", page)
    assert profiled == ["slow work"]


def test_the_memory_cap_is_real():
    greedy = running.Command((sys.executable, "-c", "bytearray(300 << 20)"), cap=200 << 20)
    with pytest.raises(running.Failed, match="MemoryError"):
        running.run(greedy, Path.cwd())
