"""The speed benchmark runs and reports. What it measures at this scale means nothing."""

import sys
from pathlib import Path

import pytest
from shell import ROOT

from benchmarks.speed import __main__ as benchmark
from benchmarks.speed import running


def test_it_fills_the_page_with_figures_and_profiles_each_miss():
    Path("page.md").write_text((ROOT / "docs" / "speed.md").read_text())
    rows = ["costing", "co-process"]
    options = "--scale", "0.001", "--repeats", "1", "--folder", "files", "--page", "page.md"
    benchmark.main([*rows, *options], standalone_mode=False)
    page = Path("page.md").read_text()
    assert "| costing | 1,000 dense lines |" in page and "| probe |" not in page
    assert "| 0 lines | 0 lines | held |" in page
    assert page.count("| MISSED |") == page.count("Profile of the miss")
    assert not any(Path("files").iterdir())


def test_the_memory_cap_is_real():
    greedy = running.Command((sys.executable, "-c", "bytearray(300 << 20)"), cap=200 << 20)
    with pytest.raises(running.Failed, match="MemoryError"):
        running.run(greedy, Path.cwd())
