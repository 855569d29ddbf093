"""pyarrow, for the modules that use it. Importing it takes as long as reading 1 MB without it."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pa_csv

from reductions_cli.system.startup import without_optional_imports

__all__ = ["pa", "pa_csv", "pc"]

with without_optional_imports():
    pa.array([])  # on its first array it looks for pandas, once, and importing that is slow
