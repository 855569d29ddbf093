"""A model's features, grouped as the user knows them: by column, or by bag of words."""

from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_text, unescape
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.word_weights import find_bags
from reductions_cli.model.trained import TrainedModel, input_names


def feature_groups(model: TrainedModel, sample: Matrix) -> tuple[list[str], Ints]:
    """The groups' names, and each feature's group."""
    space = model.space
    numbers = dict[str, int]()
    if model.stack.row_maker:
        space = replace(space, names=input_names(model.stack, space), words=None)
    parts = [as_text(name).partition("|")[::2] for name in space.names]
    if model.featurizer:
        numbers = {name: at for at, name in enumerate(model.featurizer.schema.features())}
        owners = [unescape((name if ns == "f" else ns).partition("=")[0]) for ns, name in parts]
    else:
        bags = (
            space.words.bags if space.words else find_bags(space.names, [sample], space.ordered)[0]
        )
        alone = len({ns for ns, _ in parts}) == 1
        owners = [
            f"{ns}|*" if in_bag else name if alone else f"{ns}|{name}"
            for (ns, name), in_bag in zip(parts, (bags >= 0).tolist(), strict=True)
        ]
    groups = np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.int64)
    return list(numbers), groups
