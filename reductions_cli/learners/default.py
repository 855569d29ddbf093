"""The default learner: LightGBM, called as a library."""

import importlib.util
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, LearnerError, UsageError, show
from reductions_cli.learners.base import Abilities, Call, Files, Learner, Record, Subproblem, Table
from reductions_cli.learners.boosting import NAME, SETTINGS, Fit, Rows, lightgbm_module

if TYPE_CHECKING:
    from lightgbm import Booster

_COUNT = r"[1-9][0-9]{0,8}", "a whole number above 0"
_AMOUNT = r"[0-9]*\.?[0-9]+([eE]-?[0-9])?", "a number, 0 or more"
# LightGBM ignores a name that it does not know, and others would change what its answers mean.
_TUNABLE = {
    **dict.fromkeys(("num_iterations", "num_leaves", "max_depth", "max_bin"), _COUNT),
    **dict.fromkeys(("min_data_in_leaf", "bagging_freq"), _COUNT),
    **dict.fromkeys(("learning_rate", "lambda_l1", "lambda_l2", "path_smooth"), _AMOUNT),
    **dict.fromkeys(("feature_fraction", "bagging_fraction"), _AMOUNT),
    **dict.fromkeys(("min_sum_hessian_in_leaf", "min_gain_to_split"), _AMOUNT),
    "extra_trees": ("true|false", "true or false"),
}
_OTHER_NAMES = {
    "n_estimators": "num_iterations",
    "min_child_samples": "min_data_in_leaf",
    "min_child_weight": "min_sum_hessian_in_leaf",
    "reg_alpha": "lambda_l1",
    "reg_lambda": "lambda_l2",
    "colsample_bytree": "feature_fraction",
}
# Statistics that prediction never reads. They are two thirds of a model's text.
_UNUSED = re.compile(
    r"^(?:tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n|^feature_importances:(?s:.*)",
    re.MULTILINE,
)


class DefaultLearner(Learner[Rows, "Booster"]):
    abilities = Abilities(takes_weights=True, gives_probabilities=True)

    def __init__(self, variant: str = "", args: tuple[str, ...] = ()) -> None:
        if variant:
            raise UsageError(f"{NAME} has no variant called {show(variant)}.")
        self._given = dict(_setting(word) for word in args)
        self.record = Record(NAME, preset=True, options=" ".join(args))

    def check_installed(self) -> None:
        if importlib.util.find_spec("lightgbm") is None:
            raise LearnerError("the default learner is missing. Install it: pip install lightgbm")

    def fingerprint(self) -> str:
        return repr((lightgbm_module().__version__, SETTINGS, self._given))

    def prepare(self, table: Table, folder: Path) -> Rows:
        lightgbm_module()
        return Rows(table, SETTINGS | self._given)

    def fit(self, table: Rows, subproblem: Subproblem, call: Call) -> Files:
        try:
            booster, trees = Fit(table, subproblem, self._given, call).run()
        except lightgbm_module().basic.LightGBMError as error:
            raise LearnerError(f"on {call.about}, {NAME} failed: {str(error).strip()}") from error
        text = _UNUSED.sub("", booster.model_to_string(num_iteration=trees))
        return {"model": text.encode()}

    def load(self, files: Files) -> "Booster":
        try:
            if b"\nend of trees" not in files["model"]:  # LightGBM would print its own complaint
                raise ValueError("its trees are cut short")
            booster: Booster = lightgbm_module().Booster(model_str=files["model"].decode())
        except (lightgbm_module().basic.LightGBMError, KeyError, ValueError) as error:
            raise DataError(f"the model is damaged ({error}). Train it again.") from error
        return booster

    def answer(self, table: Rows, classifier: "Booster", call: Call) -> Floats:
        if classifier.num_feature() != table.values.shape[1]:
            raise DataError("the model is damaged (its features do not match). Train it again.")
        return np.asarray(classifier.predict(table.values, num_threads=1, verbose=-1))


def _setting(word: str) -> tuple[str, str]:
    name, _, value = word.partition("=")
    name = _OTHER_NAMES.get(name, name)
    if name not in _TUNABLE:
        raise UsageError(
            f"{NAME} cannot take {show(word)}. Give NAME=VALUE, where NAME is one of "
            f"{', '.join(_TUNABLE)}."
        )
    pattern, meaning = _TUNABLE[name]
    if not re.fullmatch(pattern, value):
        raise UsageError(f"{name} is {show(value)}, and must be {meaning}.")
    return name, value
