"""Every interface searches with a published embedder's prompts."""

import json
import shutil

import pytest

import paddle_lite
from programs import TINY, Server

CANDIDATES = ["a cat", "on the mat"]


@pytest.fixture
def prompted(tmp_path):
    folder = shutil.copytree(TINY / "bert_sentences", tmp_path / "model")
    settings = {"prompts": {"query": "the dog ", "document": "not "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture
def expected():
    bare = paddle_lite.load(TINY / "bert_sentences")
    scores = bare.embed(["not " + text for text in CANDIDATES]) @ bare.embed("the dog sat")
    return pytest.approx(scores.tolist(), abs=1e-5)


def test_the_package_uses_the_prompts(prompted, expected):
    model = paddle_lite.load(prompted)
    assert (model.embed_document(CANDIDATES) @ model.embed_query("sat")).tolist() == expected
    index = model.index(CANDIDATES[:1])
    index.add(CANDIDATES[1:])
    assert [match.score for match in sorted(index.search("sat")[0])] == expected


def test_the_server_uses_the_prompts(prompted, expected, tmp_path):
    (tmp_path / "candidates.txt").write_text("\n".join(CANDIDATES))
    with Server(prompted, f"--candidates={tmp_path}/candidates.txt") as server:
        [answer] = server.ask("/nearest", {"inputs": "sat"})["outputs"]
    scores = {match["index"]: match["score"] for match in answer["nearest"]}
    assert [scores[0], scores[1]] == expected
