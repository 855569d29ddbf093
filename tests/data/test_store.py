"""What waits on disk comes back as it would from memory."""

from pathlib import Path

import numpy as np
import pytest

from reductions_cli.data.matrix import Matrix


@pytest.mark.parametrize("in_memory", [0, 200, 1 << 20])
def test_blocks_come_back_on_every_pass(monkeypatch, in_memory):
    monkeypatch.setattr(block_file, "_IN_MEMORY", in_memory)
    blocks = [
        Matrix.from_lengths(np.array([size, 0]), np.arange(size), np.arange(size) + 0.5)
        for size in (3, 0, 7, 5)
    ]
    kept = block_file.BlockFile(blocks)
    for _ in range(2):
        assert [b.dense(7).tolist() for b in kept.blocks()] == [b.dense(7).tolist() for b in blocks]
    assert kept.digest != block_file.BlockFile(blocks[:-1]).digest


@pytest.mark.parametrize("in_memory", [0, 8000, 1 << 20])
@pytest.mark.parametrize("wanted", [range(300), [0, 0, 1, 150, 299], [200], []])
def test_any_rows_of_text_can_be_read_alone(monkeypatch, in_memory, wanted):
    monkeypatch.setattr(row_texts, "_IN_MEMORY", in_memory)
    monkeypatch.setattr(row_texts, "_BYTES_AT_ONCE", 100)
    rows = [b" %d" % number * (number % 4) for number in range(300)]
    kept = row_texts.RowTexts([rows[:100], rows[100:120], rows[120:]], Path("rows"))
    pieces = kept.pieces(np.array(wanted, np.int32))
    assert [row for _, piece in pieces for row in piece] == [rows[number] for number in wanted]
