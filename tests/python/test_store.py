"""A store of documents, from Python and over HTTP."""

import datetime
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import paddle_lite
from programs import TINY, Server

EMBEDDER = TINY / "bert_sentences"


@pytest.fixture
def store(tmp_path):
    store = paddle_lite.load(EMBEDDER).store(tmp_path / "docs.db")
    store.add([{"id": 1, "text": "the cat sat", "new": True}, {"id": "b", "text": "a dog"}])
    return store


def test_documents_are_added_found_and_removed(store, tmp_path):
    assert store.get(1) == paddle_lite.Document("1", "the cat sat", {"new": True})
    frame = pd.DataFrame({"id": [1, 3], "text": ["a mat", "cat"], "size": [None, 2.5]})
    frame["day"] = datetime.datetime(2024, 3, 16)
    assert store.add(frame, remove="b")["replaced"] == 1
    assert len(store) == 2 and "b" not in store
    [hit] = store.search("cat", where={"day": {"gte": datetime.date(2024, 1, 1)}, "size": 2.5})
    assert (hit.id, hit.text, hit.start, hit.end) == ("3", "cat", 0, 3)
    assert store.test([{"query": "mat", "relevant": [1]}], mode="keyword")["mrr"] == 1

    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.md").write_text("# Pets\na dog")
    store.add_files(tmp_path / "notes")
    store.remove([1, 3])
    again = paddle_lite.load(EMBEDDER).store(tmp_path / "docs.db")
    assert [(hit.id, hit.headings) for hit in again.search("dog")] == [("a.md", ["Pets"])]
    assert [document.id for document in again] == ["a.md"]
    again.close()
    store.close()
    assert not (tmp_path / "docs.db-wal").exists()
    with pytest.raises(paddle_lite.Error, match="made by another model"):
        paddle_lite.load(TINY / "bert").store(tmp_path / "docs.db")


@pytest.mark.filterwarnings("ignore:where")
def test_a_filter_is_not_reused_after_a_backup_is_restored(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "docs.db")) as live:
        backup = sqlite3.connect(":memory:")
        live.backup(backup)
        store.add({"id": "a", "text": "cat", "public": True})
        assert len(store.search("cat", where={"public": True})) == 1
        backup.backup(live)
    paddle_lite.load(EMBEDDER).store(tmp_path / "docs.db").add({"id": "secret", "text": "cat"})
    assert store.search("cat", where={"public": True}) == []


def test_reranking_mixes_the_two_scores(store, reranker):
    store.add([{"id": "m", "text": "the mat"}, {"id": "c", "text": "cat cat dog"}])
    hits = store.search("cat")
    texts = [hit.text for hit in hits]
    ranked = paddle_lite.load(reranker).rerank(query="cat", texts=texts, raw_scores=True)["outputs"]
    logits = [each["score"] for each in sorted(ranked, key=lambda each: each["index"])]

    def scaled(values):
        return (np.array(values) - min(values)) / np.ptp(values)

    mixes = 0.7 * scaled(logits) + 0.3 * scaled([hit.score for hit in hits])
    reranked = store.search("cat", rerank=reranker)
    assert [hit.id for hit in reranked] == [hits[place].id for place in np.argsort(-mixes)]
    assert [hit.score for hit in reranked] == pytest.approx(sorted(mixes, reverse=True), abs=1e-5)


def test_a_server_writes_only_with_leave_and_sees_other_writers(store, tmp_path):
    def found(server, mode):
        [output] = server.ask("/nearest", {"input": "mat", "mode": mode, "k": 1})["outputs"]
        return [hit["id"] for hit in output["nearest"]]

    change = {"candidates": [{"id": "m", "text": "mat"}], "remove": ["b"]}
    flag = f"--index={tmp_path}/docs.db"
    with Server(EMBEDDER, flag) as reader, Server(EMBEDDER, flag, "--allow_writes") as writer:
        refusal = reader.call("/index", change)
        assert refusal.status == 403 and "--allow_writes" in refusal.text
        assert found(reader, "keyword") == []
        assert writer.ask("/index", change)["removed"] == 1
        assert found(reader, "keyword") == found(reader, "vector") == ["m"]
        assert reader.ask("/get", {"ids": ["b"]})["missing"] == ["b"]

        # A client never names a file: a string is a document's text.
        (tmp_path / "private.md").write_text("secret")
        assert writer.call("/index", {"candidates": str(tmp_path / "private.md")}).status == 400
        writer.ask("/index", {"candidates": [str(tmp_path / "private.md")]})
        assert store.search("secret", mode="keyword") == []
        for name in ["output", "index"]:
            assert writer.call("/index", {name: str(tmp_path / "other.db")}).status == 400
        assert reader.call("/get", {"all": True}).status == 400
