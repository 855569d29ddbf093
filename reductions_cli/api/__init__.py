"""The Python interface: `train`, `load` and `Model`. The commands call it too.

>>> model = train("sample_data/vehicle.train.vw.gz", stack="oaa --soft", learner="default:linear")
>>> model.predict("sample_data/vehicle.test.vw.gz").shape
(282,)
"""

from reductions_cli.api.arguments import split_words
from reductions_cli.api.model import Model, load
from reductions_cli.api.training import train
from reductions_cli.errors import ReductionsError

__all__ = ["Model", "ReductionsError", "load", "split_words", "train"]
