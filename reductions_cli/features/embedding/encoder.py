"""A sentence encoder is a tokenizer and an ONNX transformer, whose tokens' vectors are pooled."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, printable
from reductions_cli.features.embedding.files import EncoderFiles
from reductions_cli.features.embedding.settings import EncoderSettings
from reductions_cli.system.threads import Threads

_BATCH_TOKENS = 512  # larger batches are no quicker for each text
_SENTENCE_OUTPUT = "sentence_embedding"
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
_starting = threading.Lock()


class Encoder:
    """This runs one sentence encoder."""

    def __init__(self, files: EncoderFiles, settings: EncoderSettings) -> None:
        import tokenizers

        self.name = files.name
        self._pooling = settings.pooling
        cut = {"max_length": settings.tokens, "direction": "Right", "strategy": "LongestFirst"}
        try:
            # Padding and truncation are set in the JSON, as their methods differ between versions.
            config = json.loads(files.tokenizer)
            config |= {"padding": None, "truncation": cut | {"stride": 0}}
            loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(config))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            self._unknown_id = config["model"].get("unk_id")
            if unknown := config["model"].get("unk_token"):
                self._unknown_id = self._tokenizer.token_to_id(unknown)
        except Exception as error:  # the library has no class for all of its errors
            raise _failure(self.name, error) from error
        self._session = _open_session(files)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        if "sentence" in self._pooling:
            self._output = _SENTENCE_OUTPUT
        self.length: int = next(self.encode(["text"], jobs=1))[1].shape[1]

    def unknown_share(self, text: str) -> float:
        """Return the share of a text's letters for which the tokenizer has no token."""
        added = len(self._tokenizer.encode("").ids)  # such as those that start and end a text
        letters = 0
        unknown = 0.0
        for word in text.split():
            own_letters = sum(map(str.isalpha, word))
            ids = self._tokenizer.encode(word).ids
            letters += own_letters
            unknown += own_letters * ids.count(self._unknown_id) / max(1, len(ids) - added)
        return unknown / max(1, letters)

    def encode(self, texts: Sequence[str], jobs: int) -> Iterator[tuple[list[int], Floats]]:
        """Yield batches in any order: the indexes of some texts, and their vectors of length 1.

        A batch's texts have equally many tokens. With no padding, none affects another's vector.
        """
        tokens = [self._tokenizer.encode(text).ids or [0] for text in texts]
        by_length = defaultdict(list)
        for index, own in enumerate(tokens):
            by_length[len(own)].append(index)
        batches = []
        for length, indexes in by_length.items():
            step = max(1, _BATCH_TOKENS // length)
            batches += [indexes[first : first + step] for first in range(0, len(indexes), step)]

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
            inputs = {name: feed.get(name) for name in self._inputs}
            (output,) = self._session.run([self._output], inputs)
            if output.ndim not in (2, 3) or not np.isfinite(output).all():
                raise ValueError("its output is not a vector for each text or token")
        except Exception as error:
            raise _failure(self.name, error) from error
        pooled = output
        if output.ndim == 3:
            pooled = np.hstack([_pooled(output, mode) for mode in self._pooling])
        lengths = np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-30)
        vectors: Floats = (pooled / lengths).astype("<f4")
        return vectors


def has_sentence_output(files: EncoderFiles) -> bool:
    """Return whether the network does its own pooling, in an output beside its tokens'."""
    if _SENTENCE_OUTPUT.encode() not in files.network:  # which saves loading it
        return False
    return any(each.name == _SENTENCE_OUTPUT for each in _open_session(files).get_outputs())


def _pooled(tokens: Any, mode: str) -> Any:
    """Return a vector for each text, from an array of texts by tokens by places."""
    count = tokens.shape[1]
    match mode:
        case "cls":
            return tokens[:, 0]
        case "lasttoken":
            return tokens[:, -1]
        case "max":
            return tokens.max(axis=1)
        case "mean_sqrt_len":
            return tokens.sum(axis=1, dtype=np.float64) / np.sqrt(count)
        case "weightedmean":
            return np.average(tokens, axis=1, weights=np.arange(1, count + 1))
    return tokens.mean(axis=1, dtype=np.float64)


def _open_session(files: EncoderFiles) -> Any:
    with _without_telemetry():
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            return onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
        except Exception as error:  # the library has no class for all of its errors
            raise _failure(files.name, error) from error


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """ONNX Runtime reports to its makers unless this variable is set when it starts."""
    with _starting:
        if _NO_TELEMETRY in os.environ:
            yield
            return
        os.environ[_NO_TELEMETRY] = "1"
        try:
            yield
        finally:
            del os.environ[_NO_TELEMETRY]


def _failure(name: str, error: Exception) -> DataError:
    return DataError(
        f"the encoder {printable(name)} cannot be run ({printable(str(error)[:200])}). "
        "Give --encoder a sentence encoder that was exported to ONNX as one file."
    )
