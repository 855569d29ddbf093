"""The Python interface is `train`, `load`, `compare` and `Model`. It calls the commands' workflows.

>>> model = train("sample_data/vehicle.train.vw.gz", stack="oaa --soft", learner="default:linear")
>>> model.predict("sample_data/vehicle.test.vw.gz").shape
(282,)
"""

from reductions_cli.api.comparing import compare
from reductions_cli.api.model import Model, load
from reductions_cli.api.training import train
from reductions_cli.errors import ReductionsError
from reductions_cli.reductions.user_reduction import Reduction

__all__ = ["Model", "Reduction", "ReductionsError", "compare", "load", "train"]
