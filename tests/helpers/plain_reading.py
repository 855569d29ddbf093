"""The plain reader of features, with the signature of the fast one that is held to it."""

from reductions_cli.data.vocabulary import as_matrix
from reductions_cli.formats.vw.features import read_entries_plainly


def read_matrix_plainly(texts, vocabulary, reject):
    return as_matrix(read_entries_plainly(texts, vocabulary, reject), vocabulary)
