"""A trained model has a stack, the features that it knows, and a predictor for each leaf."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reductions_cli import __version__
from reductions_cli.data.common_features import CommonFeatures
from reductions_cli.data.row_sketch import RowSketch
from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.model.classifiers import StoredClassifier
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.reductions.row_maker import row_maker_of, source_names
from reductions_cli.reductions.stack import Stack
from reductions_cli.reductions.user_stage import user_stages_of

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

UNION = -1  # stands for every leaf that is not constant, under the one-classifier trick


@dataclass(frozen=True)
class TrainedModel:
    """This is all that training found. `formats/model_file.py` stores it."""

    stack: Stack
    space: FeatureSpace
    learner: LearnerRecord
    constants: Mapping[int, float]  # the leaves that needed no learner
    classifiers: Mapping[int, StoredClassifier]  # the others
    examples: int  # the rows that some subproblem kept
    crossed: bool = False  # see one_classifier.Union
    featurizer: Featurizer | None = None  # if it was trained on a table
    guarantee: Guarantee | None = None
    sketch: RowSketch | None = None  # of its training rows. Models before version 5 have none
    estimates_propensities: bool = False  # as training did, so evaluation does too
    common_features: CommonFeatures | None = None  # of VW lines. A table's are in its schema
    seed: int | None = None  # of its training. Models before version 5 do not say
    release: str = __version__  # that trained it

    def __getstate__(self) -> dict[str, Any]:
        """Give the stack to `copy` and `pickle` as plain values, since stages hold closures."""
        stack = self.stack
        return vars(self) | {
            "stack": (stack.spec, stack.state(), stack.leaves),
            "stage_code": [stage.code for stage in user_stages_of(stack.stages)],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        stack = Stack.from_state(*state["stack"])
        for stage, code in zip(user_stages_of(stack.stages), state.pop("stage_code"), strict=True):
            stage.code = code
        vars(self).update(state, stack=stack)


def about_leaf(stack: Stack, leaf: int) -> str:
    """Return a leaf's name for a message."""
    if leaf == UNION:
        return "the one classifier for all subproblems"
    if not stack.stages:
        return "the only subproblem"
    return f"subproblem {stack.tag(leaf)} ({stack.describe(leaf)})"


def input_names(stack: Stack, space: FeatureSpace) -> Sequence[bytes]:
    """Return the features that a model reads: the learner's, or those that they are made from."""
    return source_names(space.names) if row_maker_of(stack) else space.names
