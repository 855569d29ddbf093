"""A fixture for the tests that draw."""

import pytest


@pytest.fixture(autouse=True)
def one_font_cache(tmp_path_factory, monkeypatch):
    """matplotlib takes seconds to list the fonts, so it does that once."""
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))
