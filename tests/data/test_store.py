"""What waits on disk comes back as it would from memory."""

import numpy as np
import pytest

from reductions_cli.data import store
from reductions_cli.data.matrix import Matrix


@pytest.mark.parametrize("in_memory", [0, 200, 1 << 20])
def test_blocks_come_back_on_every_pass(monkeypatch, in_memory):
    monkeypatch.setattr(store, "IN_MEMORY", in_memory)
    blocks = [
        Matrix.from_lengths(np.array([size, 0]), np.arange(size), np.arange(size) + 0.5)
        for size in (3, 0, 7, 5)
    ]
    kept = store.RowStore()
    for block in blocks:
        kept.add(block)
    dense = Matrix.join(blocks).dense(7)
    for _ in range(2):
        assert Matrix.join(list(kept.blocks())).dense(7).tolist() == dense.tolist()
    some = np.array([0, 1, 6, 6])
    assert Matrix.join(list(kept.blocks(some))).dense(7).tolist() == dense[some].tolist()


@pytest.mark.parametrize("in_memory", [0, 8000, 1 << 20])
@pytest.mark.parametrize("wanted", [range(300), [0, 0, 1, 150, 299], [200], []])
def test_any_rows_of_text_can_be_read_alone(monkeypatch, in_memory, wanted):
    monkeypatch.setattr(store, "IN_MEMORY", in_memory)
    rows = [b" %d" % number * (number % 4) for number in range(300)]
    kept = store.Store()
    for part in (rows[:100], rows[100:120], rows[120:]):
        kept.add(b"".join(part), np.array([len(row) for row in part]))
    pieces = kept.pieces(np.array(wanted, np.int32), 100)
    assert [row for _, piece in pieces for row in piece] == [rows[number] for number in wanted]


@pytest.mark.parametrize("low_bits", [3, 6, 32])
def test_records_come_back_whole_where_their_offsets_outgrow_the_bits_kept(low_bits, monkeypatch):
    monkeypatch.setattr(store, "_LOW_BITS", low_bits)
    rng = np.random.default_rng(0)
    records = [rng.bytes(length) for length in rng.integers(0, 20, 200)]
    kept = store.Store()
    for part in (records[:1], [], records[1:70], records[70:]):
        kept.add(b"".join(part), np.array([len(record) for record in part], np.int64))
    assert [kept[index] for index in range(200)] == records
    order = rng.permutation(200)
    read = [record for _, spans in kept.pieces(order, 100) for record in spans]
    assert read == [records[index] for index in order]
