"""The quick form of the validity suite: each statistical claim, under each sampling design."""

import pytest

from benchmarks.validity import DESIGNS, STUDIES, measure
from reductions_cli.data.sampling_design import SamplingDesign

RUNS = 30
QUICK_STUDIES = [study for study in STUDIES if study != "doubly robust"]


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("study", QUICK_STUDIES)
def test_a_claim_keeps_its_nominal_rate_or_is_refused(study, design):
    for cell in measure(study, design, RUNS):
        assert cell.is_valid, f"{cell.claim} holds in {cell.rate:.0%} of the runs"
        if design == "weights" and study in ("coverage", "max-error"):
            assert cell.refused == 1
        else:
            assert cell.refused < 0.5


@pytest.mark.slow
@pytest.mark.parametrize("design", ["groups", "duplicates"])
def test_the_suite_fails_a_product_that_counts_rows_as_independent(design, monkeypatch):
    monkeypatch.setattr(SamplingDesign, "units", None)
    assert not all(cell.is_valid for cell in measure("losses", design, RUNS))
