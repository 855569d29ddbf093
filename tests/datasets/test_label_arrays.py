"""A table's typed labels mean what their VW text means to the parser."""

from pathlib import Path

import numpy as np
import pytest

from reductions_cli.datasets.class_lookups import KnownClasses
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.formats.vw.label_writer import label_texts
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.reductions.problems import Problem


@pytest.mark.parametrize(
    ("task", "roles"),
    [
        (None, {"label": "kind"}),
        (None, {"label": "kind", "weight": "w"}),
        (None, {"cost": "u,v,gappy", "weight": "w"}),
        (None, {"amount": "u", "action_cost": "0.5"}),
        (None, {"label": "kind", "cost": "u", "propensity": "p", "weight": "w"}),
        ("mean", {"label": "u"}),
        ("mean", {"label": "gappy", "weight": "w"}),
        ("multilabel", {"label": "topics", "weight": "w"}),
        ("ranking", {"label": "u", "group": "q"}),
        ("choice", {"cost": "u", "group": "q"}),
        ("choice", {"label": "first", "group": "q"}),
    ],
)
def test_typed_labels_agree_with_their_text(task, roles):
    rng = np.random.default_rng(0)
    rows = (
        f"{rng.choice(['a b', 'c', '7'])},{rng.choice([1, 0.1, 3])},{rng.random()},{rng.random()},"
        f"{rng.choice(['', '0.25', '2'])},0.3,{rng.choice(['', 'x', chr(34) + 'y,x' + chr(34)])},"
        f"{at // 3},{int(at % 3 == 0)}\n"
        for at in range(60)
    )
    Path("t.csv").write_text("kind,w,u,v,gappy,p,topics,q,first\n" + "".join(rows))
    source = Source.of(["t.csv"], table=TableOptions.of(roles))
    given = open_examples(source, LabelOptions(task and Problem(task)))
    codec, lookup = codec_of(given.stack.spec), KnownClasses(given.stack.spec)
    batch = codec.labelled(next(given.dataset.batches(last=False)))
    assert isinstance(batch.labels, LabelArrays)
    texts = label_texts(batch.labels)
    lines = TextBatch("t", batch.numbers, batch.tags, texts, texts, members=batch.members)
    parsed = codec.read(lines, lookup, source.bad_lines)[1]
    typed = codec.read(batch, lookup, source.bad_lines)[1]
    np.testing.assert_array_equal(typed.target, parsed.target)
    np.testing.assert_array_equal(typed.weight, parsed.weight)
