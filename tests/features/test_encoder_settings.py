"""An encoder is run as its own files say. These are tiny ones, whose vectors are known."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from huggingface_hub import constants
from shell import sh

from reductions_cli.features.embedding import embedder
from reductions_cli.formats.schema_file import load_schema

CONVERT = "reductions convert texts.csv --label y --embed message --save-schema s.yaml"
FIRST, OTHER = (3, 0), (0, 2)  # the vectors of the token "first", and of any other


@pytest.fixture(autouse=True)
def texts(monkeypatch):
    monkeypatch.setattr(embedder, "_loaded", {})
    Path("texts.csv").write_text("message,y\nfirst b c,a\nb c d,b\n")


def field(number, value):
    """One field of a protocol buffer: a small integer, or under 16,384 bytes."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    value = value.encode() if isinstance(value, str) else value
    size = [len(value)] if len(value) < 128 else [len(value) % 128 + 128, len(value) // 128]
    return bytes([number << 3 | 2, *size]) + value


def network(first=FIRST, sentence_output=False):
    """An ONNX model that looks each token's vector up. Its sentence output is their maximum."""

    def tensor(name, kind):
        return field(1, name) + field(2, field(1, field(1, kind)))

    table = field(1, 2) + field(1, 2) + field(2, 1) + field(8, "table")
    table += field(9, np.array([first, OTHER], "<f4").tobytes())
    gather = field(1, "table") + field(1, "input_ids") + field(2, "tokens") + field(4, "Gather")
    graph = field(1, gather) + field(2, "toy") + field(5, table)
    graph += field(11, tensor("input_ids", 7)) + field(12, tensor("tokens", 1))
    if sentence_output:
        axes = field(1, "axes") + field(8, 1) + b"\xa0\x01\x07"  # field 20 is the type
        keep = field(1, "keepdims") + field(3, 0) + b"\xa0\x01\x02"
        node = field(1, "tokens") + field(2, "sentence_embedding") + field(4, "ReduceMax")
        graph += field(1, node + field(5, axes) + field(5, keep))
        graph += field(12, tensor("sentence_embedding", 1))
    return field(1, 8) + field(7, graph) + field(8, field(2, 13))


def write_encoder(folder, configs=None, **how):
    pieces = {"type": "WordPiece", "unk_token": "[UNK]", "vocab": {"first": 0, "[UNK]": 1}}
    pieces |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {"version": "1.0", "added_tokens": [], "model": pieces}
    tokenizer |= {"pre_tokenizer": {"type": "BertPreTokenizer"}}
    tokenizer |= dict.fromkeys(["normalizer", "post_processor", "decoder"])
    files = {name: json.dumps(config).encode() for name, config in (configs or {}).items()}
    files |= {"tokenizer.json": json.dumps(tokenizer).encode(), "onnx/model.onnx": network(**how)}
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


def vector(text="first b c"):
    return embedder.embedder_of(load_schema("s.yaml")).vectors([text])[0]


def unit(*places):
    return pytest.approx(np.array(places) / np.linalg.norm(places), abs=1e-4)


def as_released():
    """Take from the schema what earlier releases did not record."""
    keys = yaml.safe_load(Path("s.yaml").read_text()) | {"version": 3}
    for name in ("encoder-pooling", "encoder-tokens", "encoder-revision"):
        keys.pop(name, None)
    Path("s.yaml").write_text(yaml.safe_dump(keys))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, (3, 4)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, (1, 0)),
        ({"pooling_mode": "cls"}, (1, 0)),
        ({"pooling_mode_max_tokens": True}, (3, 2)),
        ({"pooling_mode_lasttoken": True}, (0, 1)),
        ({"pooling_mode_weightedmean_tokens": True}, (3, 10)),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, (3, 0, 1, 4 / 3)),
        ({"pooling_mode": ["cls", "mean_sqrt_len"]}, (3, 0, 3 / 3**0.5, 4 / 3**0.5)),
    ],
)
def test_tokens_are_pooled_as_the_encoder_says(config, expected):
    write_encoder("own", {"1_Pooling/config.json": config})
    sh(f"{CONVERT} --encoder own")
    assert vector() == unit(*expected)


def test_an_encoders_own_sentence_output_is_used():
    write_encoder("own", {"1_Pooling/config.json": {"pooling_mode": "cls"}}, sentence_output=True)
    sh(f"{CONVERT} --encoder own")
    assert vector() == unit(3, 2)


@pytest.mark.parametrize(
    ("configs", "tokens"),
    [
        ({}, 128),
        ({"sentence_bert_config.json": {"max_seq_length": 3000}}, 3000),
        ({"tokenizer_config.json": {"model_max_length": 300}}, 300),
        (
            {
                "sentence_bert_config.json": {"max_seq_length": 256},
                "tokenizer_config.json": {"model_max_length": 512},
            },
            256,
        ),
        (
            {
                "tokenizer_config.json": {"model_max_length": 10**30},
                "config.json": {"model_type": "roberta", "max_position_embeddings": 514},
            },
            512,
        ),
    ],
)
def test_a_text_is_cut_at_the_encoders_own_limit(configs, tokens):
    write_encoder("own", configs | {"1_Pooling/config.json": {"pooling_mode": "max"}})
    sh(f"{CONVERT} --encoder own")
    assert vector("other " * (tokens - 1) + "first") == unit(3, 2)
    assert vector("other " * tokens + "first") == unit(0, 1)


def test_a_released_schema_keeps_the_mean_of_128_tokens():
    write_encoder("own", {"tokenizer_config.json": {"model_max_length": 512}}, sentence_output=True)
    sh(f"{CONVERT} --encoder own")
    as_released()
    sh("reductions convert texts.csv --schema s.yaml --encoder own --save-schema s.yaml")
    assert vector() == unit(3, 4)
    assert vector("b " * 128 + "first") == unit(0, 1)


def test_cached_embeddings_are_not_used_under_other_settings():
    train = "reductions train texts.csv --label y --embed message --encoder own --cache kept -o m"
    for mode, tokens in [("mean", 128), ("cls", 128), ("cls", 2)]:
        configs = {"1_Pooling/config.json": {"pooling_mode": mode}}
        write_encoder("own", configs | {"sentence_bert_config.json": {"max_seq_length": tokens}})
        sh(f"{train} --learner default:linear")
    assert len(list(Path("kept").glob("vectors*"))) == len(embedder._loaded) == 3


@pytest.mark.parametrize("is_released", [False, True])
def test_a_model_finds_its_revision_after_the_hub_has_moved_on(is_released, monkeypatch):
    def publish(commit, **how):
        write_encoder(cached / "snapshots" / commit, **how)
        (cached / "refs" / "main").write_text(commit)

    cached = Path("hub/models--someone--toy").absolute()
    (cached / "refs").mkdir(parents=True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cached.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    publish("b" * 40)
    done = sh(f"{CONVERT} --encoder someone/toy")
    assert "the hub did not say" in done.err
    assert load_schema("s.yaml").encoder.revision == "b" * 40
    if is_released:
        as_released()
    publish("a" * 40, first=(-5, 0))
    for flag in ("", "--encoder someone/toy"):
        embedder._loaded.clear()
        assert sh(f"reductions convert texts.csv --schema s.yaml {flag}").out == done.out


@pytest.mark.parametrize(
    ("config", "message"), [([], "is not a JSON object"), ({"pooling_mode": "x"}, "by x, which")]
)
def test_a_configuration_that_cannot_be_followed_is_refused(config, message):
    write_encoder("own", {"1_Pooling/config.json": config})
    assert message in sh(f"{CONVERT} --encoder own", status=1).err


def test_loading_an_encoder_leaves_the_environment_alone(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    write_encoder("own")
    sh(f"{CONVERT} --encoder own")
    assert "ORT_DISABLE_TELEMETRY" not in os.environ
