"""This module reads how an encoder is meant to be run from its configuration files."""

import json
from typing import Any, NamedTuple

from reductions_cli.errors import DataError, printable
from reductions_cli.features.embedding.files import DEFAULT_ENCODER, EncoderFiles, read_beside
from reductions_cli.features.schema import MOST_TOKENS, POOLINGS

_POOLING_FILE = "1_Pooling/config.json"
_FILES = ("config.json", "tokenizer_config.json", "sentence_bert_config.json", _POOLING_FILE)
# In the order in which sentence-transformers joins them.
_POOLING_KEYS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
_SKIP_TWO_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
_SAFE_TOKENS = 128  # for an encoder that states no limit
_NO_LIMIT = 10**9  # a tokenizer that has none states a huge one


class EncoderSettings(NamedTuple):
    """These say how an encoder pools its tokens, and how many of them it reads."""

    pooling: tuple[str, ...]
    tokens: int  # that are read of a text


def read_settings(files: EncoderFiles) -> EncoderSettings:
    """Return the settings that an encoder's own files state, or safe ones where they do not."""
    if files.name == DEFAULT_ENCODER:  # its revision is fixed, so no request is needed
        return EncoderSettings(("mean",), 512)
    texts = read_beside(files, _FILES)
    configs = {name: _parsed(texts.get(name, b"{}"), name, files) for name in _FILES}
    return EncoderSettings(_pooling(configs[_POOLING_FILE], files), _tokens(configs, files))


def _parsed(text: bytes, name: str, files: EncoderFiles) -> dict[str, Any]:
    try:
        config = json.loads(text)
    except (ValueError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise DataError(
            f"{name} of the encoder {printable(files.name)} is not a JSON object. Copy it again."
        )
    return config


def _pooling(config: dict[str, Any], files: EncoderFiles) -> tuple[str, ...]:
    modes = config.get("pooling_mode") or [m for m, key in _POOLING_KEYS.items() if config.get(key)]
    if not isinstance(modes, list):
        modes = [modes]
    if unknown := [mode for mode in modes if mode not in POOLINGS]:
        raise DataError(
            f"the encoder {printable(files.name)} pools its tokens by {printable(str(unknown[0]))}"
            ", which is not supported. Export it to ONNX with a `sentence_embedding` output."
        )
    return tuple(modes or ["mean"])


def _tokens(configs: dict[str, dict[str, Any]], files: EncoderFiles) -> int:
    """Return the least limit that the configuration states, or else the tokenizer's own."""
    network = configs["config.json"]
    positions = network.get("max_position_embeddings")
    if isinstance(positions, int) and network.get("model_type") in _SKIP_TWO_POSITIONS:
        positions -= 2
    for_sentences = configs["sentence_bert_config.json"].get("max_seq_length")
    for_tokenizer = configs["tokenizer_config.json"].get("model_max_length")
    stated = _limits(for_sentences or for_tokenizer, positions)
    if not stated:
        cut = _parsed(files.tokenizer, "tokenizer.json", files).get("truncation")
        stated = _limits(cut.get("max_length")) if isinstance(cut, dict) else []
    return min(*stated, MOST_TOKENS) if stated else _SAFE_TOKENS


def _limits(*values: Any) -> list[int]:
    return [value for value in values if isinstance(value, int) and 0 < value < _NO_LIMIT]
