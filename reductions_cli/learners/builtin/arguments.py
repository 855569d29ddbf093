"""This module reads the default learner's --learner-args."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from reductions_cli.errors import UsageError, show

DEFAULT = "default"
AND = "+"  # between the members of an average
MOST_MEMBERS = 20
NAME = "lightgbm"
PARTS = ("trees", "linear", "kernel")
_COUNT = r"[1-9][0-9]{0,8}", "a whole number above 0"
_NUMBER = r"[0-9]{0,9}\.?[0-9]{1,20}([eE](\+?0?[0-9]|-[12]?[0-9]|-0[0-9]))?"
_NOT_NEGATIVE = _NUMBER, "a number, 0 or more"
_POSITIVE = r"(?=[0.]*[1-9])" + _NUMBER, "a number above 0"
_FRACTION = (
    r"1(\.0*)?|0?\.(?=0*[1-9])[0-9]{1,20}|[1-9](\.[0-9]*)?[eE]-0?[1-9]",
    "above 0, and at most 1",
)
_SEVERAL = r"(?!1$)[1-9][0-9]{0,4}", "a whole number from 2 to 99999"
# LightGBM ignores a name that it does not know, and others would change what its output means.
OF_TREES = {
    **dict.fromkeys(("num_iterations", "min_data_in_leaf"), _COUNT),
    "max_depth": ("-1|[0-9]{1,9}", "a whole number, or -1 for no limit"),
    "bagging_freq": ("[0-9]{1,9}", "a whole number"),
    **dict.fromkeys(("num_leaves", "max_bin"), _SEVERAL),
    "learning_rate": _POSITIVE,
    **dict.fromkeys(("lambda_l1", "lambda_l2", "path_smooth"), _NOT_NEGATIVE),
    **dict.fromkeys(("feature_fraction", "bagging_fraction"), _FRACTION),
    **dict.fromkeys(("min_sum_hessian_in_leaf", "min_gain_to_split"), _NOT_NEGATIVE),
    "extra_trees": ("[Tt]rue|[Ff]alse", "true or false"),
}
_OF_OTHERS = dict.fromkeys((*PARTS, "penalty"), _NOT_NEGATIVE) | {
    "gamma": _POSITIVE,
    "c": _POSITIVE,
}
PART_OF = dict.fromkeys(OF_TREES, "trees") | {"penalty": "linear", "gamma": "kernel", "c": "kernel"}
_ALIASES = {  # as LightGBM lists them
    "num_iterations": "num_iteration n_iter num_tree num_trees num_round num_rounds nrounds "
    "num_boost_round n_estimators max_iter",
    "learning_rate": "shrinkage_rate eta",
    "num_leaves": "num_leaf max_leaves max_leaf max_leaf_nodes",
    "min_data_in_leaf": "min_data_per_leaf min_data min_child_samples min_samples_leaf",
    "min_sum_hessian_in_leaf": "min_sum_hessian_per_leaf min_sum_hessian min_hessian "
    "min_child_weight",
    "bagging_fraction": "sub_row subsample bagging",
    "bagging_freq": "subsample_freq",
    "feature_fraction": "sub_feature colsample_bytree",
    "extra_trees": "extra_tree",
    "lambda_l1": "reg_alpha l1_regularization",
    "lambda_l2": "reg_lambda lambda l2_regularization",
    "min_gain_to_split": "min_split_gain",
    "max_bin": "max_bins",
}
_OTHER_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


def read_setting(word: str, only_trees: bool) -> tuple[str, str]:
    """Return the name and the checked value of one NAME=VALUE word."""
    known = OF_TREES if only_trees else _OF_OTHERS | OF_TREES
    name, _, value = word.partition("=")
    name = _OTHER_NAMES.get(name, name)
    if name not in known:
        raise UsageError(
            f"{NAME if only_trees else 'the default learner'} cannot take {show(word)}. "
            f"Give NAME=VALUE, where NAME is one of {', '.join(known)}."
        )
    pattern, meaning = known[name]
    if not re.fullmatch(pattern, value):
        raise UsageError(f"{name} is {show(value)}, and must be {meaning}.")
    return name, value


class Member(NamedTuple):
    """These are the settings of one mixture. The learner averages its members' log-odds."""

    given: dict[str, str]
    shares: dict[str, float]  # by part. With none, validation chooses them
    fewest_trees: int = 1  # that early stopping may keep
    stores_support_vectors: bool = False  # only where the user has named the kernel as the learner

    @property
    def of_trees(self) -> dict[str, str]:
        """Return those of its settings that are LightGBM's."""
        return {name: value for name, value in self.given.items() if name in OF_TREES}


def read_members(args: Sequence[str], only_part: str, only_trees: bool) -> list[Member]:
    """Return the settings of each model to average, of which there is usually one."""
    groups = [list(words) for is_and, words in groupby(args, AND.__eq__) if not is_and] or [[]]
    if len(groups) != args.count(AND) + 1 or len(groups) > MOST_MEMBERS:
        raise UsageError(
            f"{AND} goes between the settings of up to {MOST_MEMBERS} models to average, as in "
            f"'{DEFAULT} {AND} trees=1 num_leaves=8'."
        )
    members = [_member([] if w == [DEFAULT] else w, only_part, only_trees) for w in groups]
    if len({member.given.get("max_bin") for member in members}) > 1:
        raise UsageError("the models of an average share their bins. Give each the same max_bin.")
    return members


def average_of(members: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Return the words that `read_members` takes."""
    return tuple(word for words in members for word in (AND, *(words or [DEFAULT])))[1:]


def _member(words: Sequence[str], only_part: str, only_trees: bool) -> Member:
    given = dict(read_setting(word, only_trees) for word in words)
    if only_part:
        given.setdefault(only_part, "1")
    asked = {part: float(given[part]) for part in PARTS if part in given}
    shares = {part: n / sum(asked.values()) for part, n in asked.items() if n}
    # kernel=0 alone leaves the other two to validation.
    if not shares and (only_part or asked.keys() - {"kernel"}):
        raise UsageError("every share in --learner-args is 0. Give one above it: trees=1.")
    unasked = ("trees",) if "num_iterations" in given else ("trees", "linear")
    for name in given:
        if name in PART_OF and PART_OF[name] not in (shares or unasked):
            raise UsageError(f"{name} is a setting of a part with no share. Add {PART_OF[name]}=1.")
    return Member(given, shares, stores_support_vectors=only_part == "kernel")
