"""--embed, with the real default encoder. The first run downloads it."""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from featurizing import in_a_batch
from huggingface_hub import constants
from shell import sh, sh_json

import reductions_cli
from reductions_cli.data.feature_kinds import vector_blocks
from reductions_cli.errors import DataError
from reductions_cli.features.embedding import embedder, store
from reductions_cli.features.embedding.encoder import Encoder
from reductions_cli.features.embedding.files import DEFAULT_ENCODER, read_encoder
from reductions_cli.formats.model_file import load_model

WORDS = {
    "animal": "dog cat horse sheep tiger rabbit wolf goat",
    "vehicle": "car truck bus train bicycle tractor van tram",
}
NEW = {"A zebra": "animal", "A motorbike": "vehicle", "A monkey": "animal", "A taxi": "vehicle"}
TRAIN = "reductions train train.csv --label kind --learner default:linear -j 1"


@pytest.fixture(autouse=True)
def tables(monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)  # one download for all tests
    rows = [f"A {word},{kind}" for kind, words in WORDS.items() for word in words.split()]
    Path("train.csv").write_text("\n".join(["text,kind", *rows, *rows[:3], ",animal\n"]))
    Path("new.csv").write_text("\n".join(["text,kind", *map(",".join, NEW.items())]) + "\n")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the encoder, from a start with no vectors in memory."""
    texts, encode = [], Encoder.encode
    sh(f"{TRAIN} --embed text -o first")
    for each in embedder._loaded.values():
        monkeypatch.setattr(each, "_recent", store.RecentVectors())
    monkeypatch.setattr(Encoder, "encode", lambda e, t, jobs: texts.extend(t) or encode(e, t, jobs))
    return texts


def copy_encoder(folder, tokenizer_suffix=b""):
    files = read_encoder(DEFAULT_ENCODER, may_download=True)
    Path(folder).mkdir()
    Path(folder, "tokenizer.json").write_bytes(files.tokenizer + tokenizer_suffix)
    Path(folder, "model.onnx").write_bytes(files.network)


@pytest.mark.slow
def test_vectors_carry_a_model_to_words_that_it_never_saw_by_every_route():
    sh(f"{TRAIN} --embed text -o m")
    model, answers = reductions_cli.load("m"), list(NEW.values())
    assert sh("predict m new.csv", processes=True).out.split() == answers
    assert sh("predict m --line-buffered < new.csv").out.split()[-4:] == answers
    assert sh_json("reductions eval m new.csv --json")["loss"] == 0
    copied = pickle.loads(pickle.dumps(model))
    alone = [list(copied.predict_one({"text": text}, scores=True).values()) for text in NEW]
    assert alone == pytest.approx(model.predict("new.csv", scores=True), abs=1e-5)
    explained = json.dumps(model.explain("new.csv"))
    assert '"text"' in explained and "vector" not in explained
    rows = list(map(json.loads, sh("predict m new.csv --json --reasons 2").out.splitlines()))
    assert {row["reason_1"] for row in rows} - {None} == {"text"}
    assert {row["reason_2"] for row in rows} == {None}


def test_a_pipe_of_filters_gives_the_same_model():
    stack = "costing --rounds 2"
    sh(f"{TRAIN} --embed text --stack '{stack}' -o direct")
    first = f"reduce {stack} train.csv --label kind --embed text"
    sh(f"{first} | reductions train --learner default:linear -o piped")
    assert sh("predict piped new.csv --scores").out == sh("predict direct new.csv --scores").out
    assert load_model("piped").space.names == load_model("direct").space.names


def test_a_text_has_one_vector_alone_and_in_any_batch(encoded):
    featurizer = load_model("first").featurizer
    texts = ["A dog", "A cat", "", "NA", "word " * 5000, "naïve 猫 \0", "A dog"]
    names, matrix = in_a_batch(featurizer, pa.table({"text": texts}))
    assert len(encoded) == 4
    table = matrix.dense(len(names))
    lengths = np.linalg.norm(table[:, vector_blocks(names) >= 0], axis=1)
    assert lengths == pytest.approx([1, 1, 0, 0, 1, 1, 1], abs=1e-4)
    for text, row in zip(texts, table, strict=True):
        embedder.embedder_of(featurizer.schema)._recent = store.RecentVectors()
        expected = {name: value for name, value in zip(names, row, strict=True) if value}
        assert featurizer.transform_one({"text": text}) == pytest.approx(expected, abs=1.1e-5)


def test_each_text_is_encoded_once_and_the_cache_keeps_it(encoded):
    sh(f"{TRAIN} --embed text --cache kept -o m")
    assert len(encoded) == len(set(encoded)) == 16
    embedder.embedder_of(load_model("m").featurizer.schema)._recent = store.RecentVectors()
    sh(f"{TRAIN} --embed text --cache kept -o again")
    assert len(encoded) == 16
    assert Path("again").read_bytes() == Path("first").read_bytes()
    next(Path("kept").glob("vectors*")).write_text("damaged " * 20)
    assert "Delete this file" in sh(f"{TRAIN} --embed text --cache kept -o m", status=1).err


def test_progress_is_shown(encoded, monkeypatch, capsys):
    own = embedder.embedder_of(load_model("first").featurizer.schema)
    monkeypatch.setattr(own, "_next_report", 0)
    own.vectors(list(map(str, range(100))))
    assert "texts so far" in capsys.readouterr().err


def test_a_moved_encoder_is_named_and_another_is_refused(monkeypatch):
    copy_encoder("own", b" ")
    sh(f"{TRAIN} --embed text --encoder own -o m")
    os.rename("own", "moved")
    monkeypatch.setattr(embedder, "_loaded", {})
    assert "Give --encoder its folder" in sh("predict m new.csv", status=1).err
    assert "checksum" in sh(f"predict m new.csv --encoder {DEFAULT_ENCODER}", status=1).err
    with pytest.raises(DataError, match="checksum"):
        reductions_cli.load("m", encoder=DEFAULT_ENCODER)
    assert sh("predict m new.csv --encoder moved").out.split() == list(NEW.values())
    pickled = pickle.dumps(reductions_cli.load("m", encoder=Path("moved")))
    embedder._loaded.clear()
    assert pickle.loads(pickled).predict_one({"text": "A zebra"}) == "animal"


def test_a_stored_name_downloads_nothing(monkeypatch):
    sh("reductions convert train.csv --label kind --embed text --save-schema s.yaml")
    Path("s.yaml").write_text(Path("s.yaml").read_text().replace("Xenova/", "someone/"))
    monkeypatch.setattr(embedder, "_loaded", {})
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("asked"))
    said = sh("reductions convert new.csv --schema s.yaml", status=1).err
    assert "not on this machine" in said


def test_with_no_network_or_no_extra_it_says_what_to_do(monkeypatch):
    offline = f"HF_HUB_CACHE=empty HF_HUB_OFFLINE=1 {TRAIN} --embed text -o m"
    assert "--encoder FOLDER" in sh(f"env {offline}", status=1).err
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "reductions[embed]" in sh(f"{TRAIN} --embed text -o m", status=1).err
    sh(f"{TRAIN} -o m")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--encoder bad", 2, "Give --embed"),
        ("--embed story", 2, '--embed is "story"'),
        ("--embed kind", 2, "Pick one"),
        ("--embed text --encoder ./nowhere", 2, "there is no folder"),
        ("--embed text --encoder .", 1, "has no tokenizer.json"),
        ("--embed text --encoder bad", 1, "cannot be run"),
    ],
)
def test_a_mistake_gets_its_remedy(flags, status, message):
    Path("bad").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        Path("bad", name).write_text("{}")
    assert message in sh(f"{TRAIN} {flags} -o m", status=status).err


def test_train_suggests_vectors_once_and_only_where_text_dominates():
    assert sh(f"{TRAIN} --words text -o m").err.count("add --embed text") == 1
    assert "--embed" not in sh("predict m new.csv").err + sh(f"{TRAIN} --embed text -o m").err
    rows = "".join(f"A dog {n},{n**7},{n % 2}\n" for n in range(50, 70))
    Path("train.csv").write_text(f"text,size,kind\n{rows}")
    assert "--embed" not in sh(f"{TRAIN} --words text -o m").err


def test_vectors_that_would_be_read_as_words_are_named():
    vectors = np.random.default_rng(0).normal(size=(40, 30))
    table = pd.DataFrame({"v": vectors.tolist(), "y": vectors[:, 0] > 0})
    table.to_parquet("made.parquet")
    said = sh("reductions train made.parquet --label y --embed v -o made.model", status=2).err
    assert 'column "v" holds vectors already' in said
    for cells in (vectors.tolist(), list(vectors)):  # with commas, and as NumPy prints them
        table.assign(v=cells).to_csv("made.csv", index=False)
        assert "looks like vectors" in sh("reductions train made.csv --label y -o made.model").err


@pytest.mark.parametrize(
    ("texts", "warns"),
    [
        (["บัตรของฉันยังไม่มาถึง", "ฉันถูกเรียกเก็บเงินสองครั้ง"], True),
        (["iPhone 15 ยังไม่มาถึงบ้านของฉัน", "A dog"], True),
        (["Où est ma carte bancaire ? 😀😀", "Где моя карта?"], False),
    ],
)
def test_a_script_that_the_encoder_does_not_know_is_named(texts, warns):
    Path("train.csv").write_text(f"text,kind\n{texts[0]},a\n{texts[1]},b\n")
    for _ in ("encoded", "cached"):
        said = sh(f"{TRAIN} --embed text --cache kept -o m").err
        assert ("does not know the script" in said) == warns


def test_the_default_encoder_reads_past_128_tokens(encoded):
    own = embedder.embedder_of(load_model("first").featurizer.schema)
    one, other = own.vectors(["word " * 300 + "dog " * 100, "word " * 300 + "truck " * 100])
    assert one @ other < 0.99
