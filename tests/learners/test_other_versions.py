"""A model that another version of scikit-learn saved."""

import io
import zipfile
from pathlib import Path

import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

from reductions_cli.errors import ReductionsError
from reductions_cli.learners import sklearn_file, sklearn_program
from reductions_cli.learners.objects.fitted import FittedObject

BOTH = f"saved by scikit-learn 1.0.2, and {sklearn.__version__}, which is installed"


def saved(module, version="1.0.2"):
    """A classifier's file, as if that version had kept the class in that module."""
    classifier = LogisticRegression().fit([[0], [1]], [0, 1])
    sklearn_file.save({"classifier": classifier, "dense": True}, own := io.BytesIO())
    with zipfile.ZipFile(own) as source, zipfile.ZipFile(other := io.BytesIO(), "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(sklearn.__version__.encode(), version.encode())
            target.writestr(name, content.replace(b"sklearn.linear_model._logistic", module))
    return other.getvalue()


@pytest.mark.parametrize("module", [b"_loss", b"sklearn.linear_model.logistic"])
def test_both_versions_are_named(module):
    with pytest.raises(ReductionsError, match=BOTH):
        FittedObject.load({"model": saved(module)}, frozenset())
    Path("model").write_bytes(saved(module))
    Path("test").write_text("0 1:1\n")
    with pytest.raises(SystemExit, match=BOTH):
        sklearn_program.main("predict", "1", "test", "model")


@pytest.mark.parametrize("data", [(b"stranger", "1.0.2"), (b"_loss", sklearn.__version__)])
def test_a_class_that_no_version_explains_is_still_unsafe(data):
    with pytest.raises(ReductionsError, match="not safe to load"):
        FittedObject.load({"model": saved(*data)}, frozenset())
