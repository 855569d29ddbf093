"""This module tells whether a model holds training rows."""

from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.model.classifiers import file_names
from reductions_cli.model.trained import TrainedModel

HOLDS_SUPPORT_VECTORS = (
    "this model holds some training rows' features, as its support vectors. Share it only where "
    "you could share those, or train with the default learner, which stores none."
)


def holds_support_vectors(model: TrainedModel) -> bool:
    """Return whether any classifier has the default learner's file of support vectors."""
    if model.learner.name != DEFAULT:
        return False
    files = (name for classifier in model.classifiers.values() for name in file_names(classifier))
    return any(name.partition(".")[0] == "kernel" for name in files)
