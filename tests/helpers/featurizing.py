"""The features of an Arrow table by the batch route, for comparison with `transform_one`."""

from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.features.batch_features import batch_features
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.columns import Column


def in_a_batch(featurizer, table):
    """Raise the fault of the first bad row, if there is one."""
    columns = {name: Column.of_arrow(table[name]) for name in featurizer.schema.features()}
    faults = {}
    parts = batch_features(columns, CellReader.without_file(featurizer.schema), faults, False)
    if faults:
        raise faults[min(faults)]
    return NamedMatrix.of(len(table), parts)
