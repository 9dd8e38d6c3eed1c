"""The Python package gives what the commands give."""

import os
import signal
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import paddle_lite
from conftest import ENDLESS, TABLE
from programs import DECODER, ROOT, TINY, generate, predict, trainer

TEXTS = [f"the cat {'sat ' * (i % 7)}" for i in range(50)]


def test_embed_gives_the_vectors_of_predict():
    model = paddle_lite.load(TINY / "bert_sentences")
    expected = predict(TINY / "bert_sentences", [{"text": text} for text in TEXTS])
    vectors = model.embed(TEXTS)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [row["embedding"] for row in expected], atol=1e-6)
    np.testing.assert_allclose(model.embed(TEXTS[3]), vectors[3], atol=1e-6)
    assert model.embed([]).shape == (0, vectors.shape[1])


def test_cut_vectors_have_length_one_in_every_kind_of_output(tmp_path):
    model = paddle_lite.load(TINY / "bert_sentences")
    starts = model.embed(TEXTS)[:, :3]
    expected = starts / np.linalg.norm(starts, axis=1, keepdims=True)
    np.testing.assert_allclose(model.embed(TEXTS, dimensions=3), expected, atol=1e-6)
    for name in ["cut.npy", "cut.csv"]:
        model.run("embed", TEXTS, dimensions=3, output=tmp_path / name)
    np.testing.assert_allclose(np.load(tmp_path / "cut.npy"), expected, atol=1e-6)
    table = pd.read_csv(tmp_path / "cut.csv")
    np.testing.assert_allclose(table.filter(like="embedding"), expected, atol=1e-6)


def test_a_long_text_is_read_whole_or_marked_as_cut():
    texts = ["cat " * 99 + "dog " * 99, "cat"]
    rows = [{"text": text} for text in texts]
    whole, cut = (
        [row["embedding"] for row in predict(TINY / "bert_sentences", rows, *flags)]
        for flags in ([], ["--truncate"])
    )
    model = paddle_lite.load(TINY / "bert_sentences")
    np.testing.assert_allclose(model.embed(texts), whole, atol=1e-6)
    np.testing.assert_allclose(model.embed(texts, truncate=True), cut, atol=1e-6)
    model = paddle_lite.load(TINY / "bert_sentences", truncate=True)
    np.testing.assert_allclose(model.embed(texts), cut, atol=1e-6)
    assert paddle_lite.load(TINY / "bert").predict(texts)["truncated"].tolist() == [True, False]


def test_a_frame_gives_a_frame_with_its_index(classifier, tmp_path):
    frame = pd.DataFrame({"text": ["lost card", None, "the rate"], "n": 1}, index=[7, 3, 5])
    frame.to_csv(tmp_path / "in.csv", index=False)
    files = [f"--input={tmp_path}/in.csv", f"--output={tmp_path}/out.csv"]
    trainer("predict", f"--model={classifier}", *files)
    expected = pd.read_csv(tmp_path / "out.csv").set_index(frame.index)
    got = paddle_lite.load(classifier).predict(frame)
    pd.testing.assert_frame_equal(got, expected, check_dtype=False)


def test_every_form_of_a_table_gives_the_same(table_model):
    rows = [
        {"width": 3, "height": None, "colour": "red"},
        {"width": 1, "height": 2, "colour": "blue"},
    ]
    expected = [row["price"] for row in predict(table_model, rows)]
    model, frame = paddle_lite.load(table_model), pd.DataFrame(rows)
    for data in [
        rows,
        frame,
        frame.convert_dtypes(),
        frame.astype({"colour": "category"}),
        frame.to_dict("list"),
        frame.to_dict(),
    ]:
        np.testing.assert_allclose(model.predict(data)["price"], expected, rtol=1e-6)


def test_a_frame_is_taught_judged_and_rejected(tmp_path):
    config = paddle_lite.EXAMPLES / "text_classifier.prototxt"
    texts = [f"{['lost card', 'exchange rate'][i % 2]} {i}" for i in range(60)]
    frame = pd.DataFrame({"text": texts, "category": ["card", "rate"] * 30}, index=range(5, 65))
    teacher = paddle_lite.train(config, frame)
    assert teacher.verdict["trivial"]["outcome"] == "better"
    teacher.save(tmp_path / "teacher.safetensors")
    student = paddle_lite.train(config, frame[["text"]], teacher=tmp_path / "teacher.safetensors")
    frame.loc[5, "text"] = "qqq"
    answers = student.predict(frame, reject=0.05)
    pd.testing.assert_frame_equal(answers.drop(columns="rejected"), student.predict(frame))
    assert answers["rejected"][5] and answers["rejected"].mean() < 0.3
    assert list(answers["category"][1:]) == list(frame["category"][1:])


def test_nan_is_no_label():
    frame = pd.DataFrame({"text": ["a", "b", "c"], "category": [0, 1, np.nan]})
    with pytest.raises(paddle_lite.Error, match="expected a label"):
        paddle_lite.train(paddle_lite.EXAMPLES / "text_classifier.prototxt", frame)


def test_rows_of_texts_are_not_read_as_one_text(reranker):
    model = paddle_lite.load(reranker)
    [pair, alone] = predict(reranker, [{"text": "cat", "passage": "a dog"}, {"text": "cat"}])
    for data, expected in [
        ([("cat", "a dog")], pair),
        (np.array([["cat"]]), alone),
        ([b"cat"], alone),
    ]:
        assert model.predict(data)["score"] == pytest.approx([expected["score"]])
    with pytest.raises(paddle_lite.Error, match="a value for each of"):
        model.predict([("a", "b", "c")])


def test_bytes_in_arrays_are_pixels():
    config = """model {
      layer { name: "x" type: "data" data { shape: 2 } }
      layer { name: "y" type: "data" data { shape: 1 } }
      layer { name: "guess" type: "fc" input: "x" size: 1 }
      layer { name: "loss" type: "square_error" input: ["guess", "y"] }
    }"""
    pixels = np.array([[255, 51], [0, 102]], dtype=np.uint8)
    model = paddle_lite.train(config, {"x": pixels, "y": np.zeros(2)})
    for data in [pixels, list(pixels), pd.DataFrame({"x": list(pixels)})]:
        np.testing.assert_allclose(model.embed(data, layer="x"), pixels / 255, rtol=1e-6)


def test_each_row_of_an_array_is_a_sequence(endless):
    model = paddle_lite.load(endless)
    ids = np.array([[0, 1, 2], [2, 2, 1]])
    expected = predict(endless, [{"ids": row} for row in ids.tolist()], "--layers=logits")
    for data in [ids, ids.tolist(), np.asfortranarray(ids, dtype=np.int16)]:
        got = np.stack(model.predict(data, layers="logits")["logits"])
        np.testing.assert_allclose(got, [row["logits"] for row in expected], atol=1e-6)


def test_an_image_is_a_path_or_bytes():
    path = TINY / "0.png"
    vectors = paddle_lite.load(TINY / "vit").embed([path, str(path), path.read_bytes()])
    [expected] = predict(TINY / "vit", [{"image": str(path)}], "--layers=embedding")
    np.testing.assert_allclose(vectors, [expected["embedding"]] * 3, atol=1e-5)


def test_a_missing_image_is_the_library_s_error(tmp_path):
    with pytest.raises(paddle_lite.Error, match="none"):
        paddle_lite.load(TINY / "vit").predict([tmp_path / "none.png"])


def test_search_finds_what_nearest_finds(recommender):
    flags = [f"--model={recommender}", "--input=-", "--k=2"]
    [expected] = trainer("nearest", *flags, rows=[{"user": "user1"}])
    model = paddle_lite.load(recommender)
    [matches] = model.search("user1", k=2)
    assert matches == [
        (e["index"], pytest.approx(e["score"]), e["name"]) for e in expected["nearest"]
    ]
    results = model.index(["item2", "item0", "item1"]).search(
        [f"user{i % 3}" for i in range(40)], k=1
    )
    assert [best.row for [best] in results] == [(i + 1) % 3 for i in range(40)]


def test_generate_gives_the_text_of_the_command():
    model, options = paddle_lite.load(DECODER), {"temperature": 0, "max_length": 12}
    [text] = generate(DECODER, "--prompt=the cat", "--max_length=12")["texts"]
    [answer] = generate(DECODER, "--chat", "--prompt=the cat", "--max_length=12")["texts"]
    messages = [{"role": "user", "content": "the cat"}]
    assert model.generate("the cat", **options) == text
    assert model.generate("the cat", chat=True, **options) == answer
    assert model.generate(messages, **options) == answer
    assert model.generate(["the cat", messages], **options) == [text, answer]
    pieces = list(model.stream(messages, **options))
    assert "".join(pieces) == answer and len(pieces) > 1


def test_streams_may_be_interleaved_and_dropped(endless):
    model = paddle_lite.load(endless)
    expected = model.generate("1", max_length=30, seed=3)
    forever = model.stream("0", max_length=10**9)
    pairs = zip(model.stream("1", max_length=30, seed=3), forever, strict=False)
    assert "".join(piece for piece, _ in pairs) == expected
    forever.close()
    assert model.generate("1", max_length=30, seed=3) == expected


def test_threads_share_a_model():
    encoder, decoder = paddle_lite.load(TINY / "bert_sentences"), paddle_lite.load(DECODER)

    def answer(text):
        return encoder.embed(text).tolist(), decoder.generate(text, temperature=0, max_length=9)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, TEXTS)) == [answer(text) for text in TEXTS]


def test_a_frame_trains_the_model_that_its_file_does(table_model, tmp_path):
    csv = table_model.parents[1] / "train.csv"
    frame, epochs = pd.read_csv(csv), []
    model = paddle_lite.train(TABLE, frame, on_pass=lambda epoch, _: epochs.append(epoch))
    assert epochs == list(range(1, 31)) and model.metrics["rmse"] < 2
    model.save(tmp_path / "saved.safetensors")
    expected = paddle_lite.load(table_model).predict(frame)
    from_file = paddle_lite.train(csv.with_name("net.prototxt"), csv)
    for each in [model, from_file, paddle_lite.load(tmp_path / "saved.safetensors")]:
        pd.testing.assert_frame_equal(each.predict(frame), expected)


def test_errors_have_the_library_s_message(table_model, tmp_path):
    model = paddle_lite.load(table_model)
    good = {"width": [1] * 40, "height": [2] * 40, "colour": ["red"] * 40}
    for call, message in [
        (lambda: paddle_lite.load(tmp_path / "none"), "none: cannot open"),
        (lambda: paddle_lite.load("hf:a/b/c"), "hf:ORG/NAME"),
        (lambda: paddle_lite.train("model { layer { nme: 1 } }"), 'did you mean "name"'),
        (lambda: model.predict({"width": [1]}), 'expected an input "height"'),
        (lambda: model.predict(good | {"width": [1] * 17 + ["x"] * 23}), "sample 1: .*row 16"),
        (lambda: model.predict(good | {"width": [1]}), "columns of one length"),
        (
            lambda: model.predict({"sizes": np.ones((2, 4)), "colour": ["red"] * 2}),
            "expected 2 samples",
        ),
        (lambda: model.generate("a"), "generation"),
        (lambda: model.save(tmp_path / "a.safetensors", dtype="int3"), "int3"),
    ]:
        with pytest.raises(paddle_lite.Error, match=message):
            call()
    with pytest.warns(UserWarning, match="green"):
        model.predict(good | {"colour": ["green"] * 40})


@pytest.mark.parametrize("job", ["train", "generate", "predict"])
def test_ctrl_c_stops_a_call_that_would_take_hours(endless, job):
    """The timer's thread can send the signal only if the call has released the GIL."""
    model = paddle_lite.load(endless)
    data = {"ids": [[0, 1]], "targets": [[1, 2]]}
    many = np.broadcast_to(np.zeros(100, dtype=np.int64), (10**8, 100))
    jobs = {
        "train": lambda: paddle_lite.train(ENDLESS, data, num_passes=10**9),
        "generate": lambda: model.generate("0", max_length=10**9),
        "predict": lambda: model.predict(many, layers="logits"),
    }
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A script may ignore it.
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        jobs[job]()
    signal.signal(signal.SIGINT, before)
    assert len(model.generate("0", max_length=3).split()) == 4


def test_the_package_imports_no_pandas():
    code = "import sys, paddle_lite; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_package_has_the_library_s_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"project(paddle_lite VERSION {version} " in (ROOT / "CMakeLists.txt").read_text()


def test_quantiles_are_columns_named_by_their_levels():
    config = """model {
      layer { name: "x" type: "data" data { numbers {} } }
      layer { name: "y" type: "data" data { numbers {} } }
      layer { name: "q" type: "fc" input: "x" }
      layer {
        name: "loss" type: "quantile_loss" input: ["q", "y"] quantile_loss { levels: [0.1, 0.9] }
      }
    }
    optimizer { learning_rate: 0.05 schedule { type: "linear" } } num_passes: 40"""
    frame = pd.DataFrame({"x": np.arange(202) % 2, "y": np.arange(202) % 101})
    got = paddle_lite.train(config, frame).predict(frame[:1])
    assert got.iloc[0].to_dict() == pytest.approx({"y_0.1": 10, "y_0.9": 90}, abs=3)


def test_an_index_is_saved_extended_and_searched_without_some_names(tmp_path):
    model = paddle_lite.load(TINY / "bert_sentences")
    index = model.index(TEXTS[:3], names=[10, 11, 12], approximate=True)
    index.add(["a dog"], names=["dog"])
    index.save(tmp_path / "index.safetensors")
    loaded = model.load_index(tmp_path / "index.safetensors")
    assert len(loaded) == 4
    assert loaded.search("a dog", k=1) == [[(3, pytest.approx(1), "dog")]]
    [matches] = loaded.search("a dog", exclude=["dog", 11])
    assert {match.name for match in matches} == {"10", "12"}
    assert (
        b"a dog\0" in (tmp_path / "index.safetensors").read_bytes()
    )  # A reranker needs the texts.

    index.add(iter(["the mat"]))
    index.save(tmp_path / "index.safetensors")
    with pytest.raises(paddle_lite.Error, match="another writer has changed it"):
        loaded.save(tmp_path / "index.safetensors")


def test_a_tagger_trains_on_lists_and_gives_entities():
    rows = {"text": [["see", "New", "York"]] * 40, "tags": [["O", "B-LOC", "I-LOC"]] * 40}
    model = paddle_lite.train(paddle_lite.EXAMPLES / "token_tagger.prototxt", rows, num_passes=10)
    [[entity]] = model.predict(["see  New York"])["entities"]
    assert (entity["text"], entity["start"], entity["end"]) == ("New York", 5, 13)


def test_a_log_in_a_frame_gives_a_recommender():
    users, times = np.divmod(np.arange(120), 4)
    log = pd.DataFrame({"user": users, "item": (users + times) % 6, "time": times})
    config = paddle_lite.EXAMPLES / "history_recommender.prototxt"
    model = paddle_lite.train(config, log, batch_size=4, num_passes=20)
    assert [best.name for [best] in model.search([0, 1], k=1)] == ["4", "5"]
    assert model.search({"items": [[1, 2]]}, k=1)[0][0].name == "3"


def test_a_target_trains_tests_and_exports_without_a_config(table_model, tmp_path):
    frame = pd.read_csv(table_model.parents[1] / "train.csv")
    model = paddle_lite.train(frame, target="price", num_passes=20)
    model.save(tmp_path / "model.safetensors")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    flags = [f"--model={tmp_path}/model.safetensors", f"--test_data={tmp_path}/rows.csv", "--json"]
    assert model.test(frame)["rmse"] == pytest.approx(trainer("test", *flags)[-1]["rmse"])
    assert model.test(tmp_path / "rows.csv")["samples"] == len(frame)
    assert model.export(tmp_path / "model.onnx") == {
        "bytes": (tmp_path / "model.onnx").stat().st_size
    }


def test_a_frame_of_a_series_gives_its_forecast():
    series = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=140), "sales": np.arange(140) % 7}
    )
    model = paddle_lite.train(series, target="sales", horizon=3, num_passes=1)
    [forecast] = model.predict(series).to_dict("records")
    assert [day[:10] for day in forecast["day"]] == ["2024-05-20", "2024-05-21", "2024-05-22"]
    assert len(forecast["sales_0.5"]) == 3


def test_a_text_has_its_log_probabilities():
    [expected] = generate(DECODER, "--prompt=the", "--max_length=4", "--logprobs=2")["samples"]
    model = paddle_lite.load(DECODER)
    assert model.generate("the", greedy=True, max_length=4, logprobs=2).details == expected
    assert len(model.generate("the", count=3, max_length=1)) == 3


def test_a_command_is_a_method_and_a_wrong_keyword_is_named():
    model = paddle_lite.load(TINY / "bert")
    assert model.tokenize("cat") == model.run("tokenize", input=["cat"])
    assert not hasattr(model, "transcribe_nothing")
    with pytest.raises(TypeError, match="no option 'thread'"):
        paddle_lite.load(DECODER, thread=1)
    with pytest.raises(TypeError, match="threads cannot change"):
        paddle_lite.load(DECODER).generate("a", threads=2)
    with pytest.raises(TypeError, match="makes another model"):
        model.run("load", model=DECODER)


def test_use_gpu_runs_on_one_or_says_why_not(table_model):
    row = [{"width": 3, "height": 1, "colour": "red"}]
    try:
        model = paddle_lite.load(table_model, use_gpu=True)
    except paddle_lite.Error as error:
        assert "cannot use a GPU" in str(error)
        pytest.skip(str(error))
    assert model.predict(row)["price"] == pytest.approx(
        [predict(table_model, row)[0]["price"]], rel=1e-4
    )


def test_a_list_of_words_is_the_same_text_in_every_call():
    config = paddle_lite.EXAMPLES / "text_classifier.prototxt"
    lists = [["lost", "card"], ["the", "rate"], []]
    model = paddle_lite.train(config, {"text": lists * 20, "category": ["a", "b", "c"] * 20})
    expected = model.predict(["lost card", "the rate", ""])["category_probability"]
    np.testing.assert_array_equal(model.predict({"text": lists})["category_probability"], expected)
    for rows in [{"text": lists}, ["lost card", "the rate", None]]:
        answers = model.run("predict", rows)["outputs"]
        assert [row["category"][0]["probability"] for row in answers] == pytest.approx(expected)


def test_a_path_is_a_file_or_else_is_refused(table_model, classifier):
    csv = table_model.parents[1] / "train.csv"
    assert "rmse" in paddle_lite.train(csv, target="price", num_passes=1).metrics
    with pytest.raises(paddle_lite.Error, match="expected rows, got the path"):
        paddle_lite.load(classifier).predict(csv)
