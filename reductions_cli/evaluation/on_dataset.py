"""This module predicts a labelled dataset, and gathers what the metrics need."""

from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.errors import show
from reductions_cli.evaluation.guarantee_report import GuaranteeTally
from reductions_cli.evaluation.labelled import LabelledPredictions, gather
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.row_record import RowRecord, lacking_group_column


def predict_labelled(
    predictor: Predictor, dataset: Input, tally: GuaranteeTally | None = None
) -> LabelledPredictions:
    """Return a dataset's predictions with its labels and design. A `tally` counts them too."""
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    record = RowRecord(predictor)
    parts = predictor.predict_all(
        record.recording(reader.read(predictor.row_limits(False).to_decode))
    )
    labelled = gather(reader.task, tally.accumulate(parts) if tally else parts, dataset.name)
    design = record.design()
    if (column := lacking_group_column(predictor.model, design)) is not None:
        log.warn(
            f"{dataset.name}: there is no column {show(column)} to say which rows are "
            "independent, so there are no intervals. Add it.",
            kind=log.Kind.NO_INTERVALS,
            column=column,
        )
        design = replace(design, groups=np.ones(len(labelled)))
    return replace(labelled, design=design, training_share=record.training_share())
