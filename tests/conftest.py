import tempfile

import pytest
from hypothesis import settings

from reductions_cli import log
from reductions_cli.commands.messages import print_log

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, and has its own scratch, cache and configuration."""
    monkeypatch.chdir(tmp_path)
    for name in ("TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
    monkeypatch.setattr(tempfile, "tempdir", None)


@pytest.fixture(autouse=True)
def log_on_stderr(monkeypatch):
    """Code that a test calls directly logs as it would under a command."""
    monkeypatch.setattr(log.logger, "handlers", list(log.logger.handlers))
    print_log("reductions")
