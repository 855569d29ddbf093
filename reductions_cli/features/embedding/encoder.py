"""A sentence encoder: a tokenizer and an ONNX transformer, whose tokens' vectors are averaged."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, printable
from reductions_cli.system.threads import Threads

MOST_TOKENS = 128  # of a text. Sentence encoders are trained on no more, and time grows with them
_BATCH_TOKENS = 512  # larger batches are no quicker for each text


class Encoder:
    def __init__(self, name: str, tokenizer: bytes, network: bytes) -> None:
        """From the contents of its two files."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it would report to its makers
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        cut = {"max_length": MOST_TOKENS, "direction": "Right", "strategy": "LongestFirst"}
        self.name = name
        try:
            # Padding and truncation are set in the JSON, as their methods differ between versions.
            settings = json.loads(tokenizer) | {"padding": None, "truncation": cut | {"stride": 0}}
            loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a class for all of its errors
            raise self._failure(error) from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.length: int = next(self.encode(["text"], jobs=1))[1].shape[1]

    def encode(self, texts: Sequence[str], jobs: int) -> Iterator[tuple[list[int], Floats]]:
        """Batches in any order: the indexes of some texts, and their vectors of length 1.

        A batch's texts have equally many tokens. With no padding, none affects another's vector.
        """
        tokens = [self._tokenizer.encode(text).ids or [0] for text in texts]
        by_length = defaultdict(list)
        for index, own in enumerate(tokens):
            by_length[len(own)].append(index)
        batches = [
            indexes[first : first + _BATCH_TOKENS // length]
            for length, indexes in by_length.items()
            for first in range(0, len(indexes), _BATCH_TOKENS // length)
        ]

        def run(batch: list[int]) -> tuple[list[int], Floats]:
            return batch, self._vectors([tokens[index] for index in batch])

        if jobs == 1 or len(batches) < 2:
            yield from map(run, batches)
        else:
            with Threads(jobs) as threads:
                yield from threads.map(run, batches)

    def _vectors(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        try:
            output = self._session.run(None, {name: feed.get(name) for name in self._inputs})[0]
            if output.ndim not in (2, 3) or not np.isfinite(output).all():
                raise ValueError("its output is not a vector for each text or token")
        except Exception as error:
            raise self._failure(error) from error
        pooled = output.mean(axis=1, dtype=np.float64) if output.ndim == 3 else output
        lengths = np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-30)
        vectors: Floats = (pooled / lengths).astype("<f4")
        return vectors

    def _failure(self, error: Exception) -> DataError:
        return DataError(
            f"the encoder {printable(self.name)} cannot be run ({printable(str(error)[:200])}). "
            "Give --encoder a sentence encoder that was exported to ONNX as one file."
        )
