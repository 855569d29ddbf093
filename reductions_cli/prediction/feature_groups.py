"""This module groups a model's features as the user knows them: by column, or by bag of words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_text, unescape
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.word_weights import find_bags
from reductions_cli.model.trained import TrainedModel, input_names
from reductions_cli.reductions.row_maker import row_maker_of


def feature_groups(model: TrainedModel, sample: Matrix) -> tuple[list[str], Ints]:
    """Return the groups' names, and each feature's group."""
    space = model.space
    numbers = dict[str, int]()
    if row_maker_of(model.stack):
        space = replace(space, names=input_names(model.stack, space), words=None)
    names = [as_text(name) for name in space.names]
    if model.featurizer:
        numbers = {name: at for at, name in enumerate(model.featurizer.schema.features())}
        owners = [_column_of(name) for name in names]
    elif space.words:
        owners = _owners_in_lines(names, space.words.bags)
    else:
        bags, _ = find_bags(space.names, [sample], space.ordered)
        owners = _owners_in_lines(names, bags)
    groups = np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.int64)
    return list(numbers), groups


def _column_of(feature: str) -> str:
    """Return the column that a table's feature is made from. A text has a namespace of its own."""
    namespace, _, name = feature.partition("|")
    source = name if namespace == "f" else namespace
    return unescape(source.partition("=")[0])


def _owners_in_lines(features: Sequence[str], bags: Ints) -> list[str]:
    """Return the group of each feature of VW lines: its bag of words, or else itself."""
    has_one_namespace = len({feature.partition("|")[0] for feature in features}) == 1
    owners = []
    for feature, bag in zip(features, bags.tolist(), strict=True):
        namespace, _, name = feature.partition("|")
        if bag >= 0:
            owners.append(f"{namespace}|*")
        else:
            owners.append(name if has_one_namespace else f"{namespace}|{name}")
    return owners
