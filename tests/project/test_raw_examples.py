"""The examples whose programs read image files and text."""

import json
from pathlib import Path

import pytest
from huggingface_hub import constants
from test_examples import copy, make


@pytest.mark.slow
def test_a_binary_program_classifies_digits_by_their_paths():
    copy("images")
    make("images", "IMAGES=300")
    assert json.loads(Path("images/build/report.json").read_text())["loss"] < 0.15


@pytest.mark.slow
def test_a_transformer_classifies_texts_in_words_that_training_never_saw(monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)  # one download for all tests
    copy("transformer")
    make("transformer", "")
    assert json.loads(Path("transformer/build/report.json").read_text())["loss"] < 0.2
