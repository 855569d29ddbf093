"""Installed away from the checkout, the package runs its main job."""

import sys
import sysconfig
from pathlib import Path

import pytest
from shell import ROOT, sh
from toy import write_toy

PIP = f"{sys.executable} -m pip -q"
# The dependencies come from the test's own environment, so nothing is downloaded.
OFFLINE = "--no-deps --no-build-isolation"


@pytest.mark.slow
@pytest.mark.parametrize(
    "install",
    [
        f"{PIP} wheel {OFFLINE} ./source && {PIP} --python env/bin/python install --no-deps *.whl",
        f"{PIP} --python env/bin/python install {OFFLINE} git+file://$PWD/source",
    ],
    ids=["wheel", "git"],
)
def test_an_installed_copy_reduces_trains_and_predicts(install, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    sh(
        f"mkdir source; cp -r {ROOT}/{{pyproject.toml,README.md,.gitignore,reductions_cli}} source;"
        "set -e; cd source; git init -q; git add .;"
        "git -c user.name=test -c user.email=test@example.com commit -qm copy"
    )
    sh(f"{sys.executable} -m venv --without-pip env")
    [packages] = Path("env").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    sh(f"{install} && rm -rf source")
    write_toy("multiclass")
    inside = "PATH=$PWD/env/bin:/usr/bin:/bin; "
    where = sh(f"{inside} python -c 'import reductions_cli as r; print(r.__file__)'").out
    assert where.startswith(str(packages.absolute()))
    for learner in ("lightgbm", "liblinear"):
        sh(f"{inside} reduce ecoc train.vw | reductions train --learner {learner} -o m")
        answers = sh(f"{inside} predict m test.vw").out.split()
        truth = [line.split()[0] for line in Path("test.vw").read_text().splitlines()]
        assert sum(ours == right for ours, right in zip(answers, truth, strict=True)) > 115
