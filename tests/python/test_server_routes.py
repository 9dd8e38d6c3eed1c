"""The routes that are not OpenAI's give what the commands give."""

import base64
import datetime
import math
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from programs import DECODER, EXAMPLES, ROOT, TINY, TRAINER, Server, generate, predict, trainer


def test_predict_takes_objects_and_bare_strings(classifier):
    expected = predict(classifier, [{"text": "lost card"}, {"text": "the rate"}])
    with Server(classifier) as server:
        rows = ["lost card", {"Text": "the rate", "other": 1}]
        assert server.ask("/predict", {"inputs": rows}) == {"outputs": expected}
        assert server.ask("/predict", {"inputs": "lost card"}) == {"outputs": expected[:1]}


def test_predict_takes_rows_of_a_table(table_model):
    rows = [
        {"width": 3, "height": None, "colour": "red"},
        {"width": "1", "height": 2, "colour": "?"},
    ]
    with Server(table_model) as server:
        response = server.call("/predict", {"inputs": rows})
        assert response.json["outputs"] == predict(table_model, rows)
        assert response.headers["X-Rows-With-Unseen-Values"] == "1"
        for row, message in [
            ({"width": 1, "colour": "red"}, 'input 1: there is no column "height"'),
            (rows[0] | {"width": "wide"}, 'input 1: column "width"'),
            ("red", "input 1: expected an object with the 3 columns"),
        ]:
            response = server.call("/predict", {"inputs": [rows[0], row]})
            assert response.status == 400 and message in response.json["error"]["message"]


def test_an_image_comes_as_bytes_and_never_as_a_path():
    path = TINY / "0.png"
    digits = base64.b64encode(path.read_bytes()).decode()
    expected = predict(TINY / "vit", [{"image": str(path)}])[0]["label"]
    with Server(TINY / "vit") as server:
        rows = [digits, {"image": f"data:image/png;base64,{digits}"}]
        outputs = server.ask("/predict", {"inputs": rows})["outputs"]
        for output in outputs:
            assert [each["label"] for each in output["label"]] == [e["label"] for e in expected]
            assert output["label"][0]["probability"] == pytest.approx(expected[0]["probability"])
        for text in [str(path), path.as_uri(), f"{server.url}/health"]:
            response = server.call("/predict", {"inputs": [text]})
            assert response.status == 400 and "are not opened" in response.text
        assert server.call("/predict", {"inputs": [digits[:60]]}).status == 400


def test_nearest_searches_the_vocabulary(recommender):
    rows = [{"user": "user1"}, {"user": "user2"}]
    expected = trainer("nearest", f"--model={recommender}", "--input=-", "--k=2", rows=rows)
    with Server(recommender) as server:
        outputs = server.ask("/nearest", {"inputs": ["user1", rows[1]], "k": 2})["outputs"]
    for got, wanted in zip(outputs, expected, strict=True):
        assert got["nearest"] == [pytest.approx(each, abs=1e-6) for each in wanted["nearest"]]


def test_nearest_searches_an_index_without_some_items(recommender, tmp_path):
    index = tmp_path / "index.safetensors"
    trainer("index", f"--model={recommender}", f"--output={index}", "--approximate", "--json")
    with Server(recommender, f"--index={index}") as server:
        request = {"inputs": ["user1", "stranger"], "exclude": ["item1"]}
        known, unknown = (each["nearest"] for each in server.ask("/nearest", request)["outputs"])
    assert {each["name"] for each in known} == {"item0", "item2"}
    assert [each["score"] for each in unknown] == [0, 0]


def test_a_client_cannot_ask_nearest_for_unbounded_work(recommender):
    with Server(recommender, "--memory_mb=64") as server:
        for name, value in {"exact": True, "ef": 1001}.items():
            response = server.call("/nearest", {"inputs": "user1", name: value})
            assert (response.status, response.json["error"]["param"]) == (400, name)
        long_name = {"inputs": ["user1"] * 2000, "keep": ["a" * 100_000]}
        assert server.call("/nearest", long_name).status in (400, 413)


def test_nearest_searches_the_candidates():
    with Server(TINY / "bert_sentences", f"--candidates={TINY}/texts.csv") as server:
        [answer] = server.ask("/nearest", {"inputs": "the cat", "k": 99})["outputs"]
    files = [f"--model={TINY}/bert_sentences", f"--candidates={TINY}/texts.csv", "--input=-"]
    [expected] = trainer("nearest", *files, "--k=99", rows=[{"text": "the cat"}])
    assert answer["nearest"] == [pytest.approx(each, abs=1e-6) for each in expected["nearest"]]
    with Server(TINY / "bert_sentences") as server:
        assert "--candidates" in server.call("/nearest", {"inputs": "the cat"}).text


@pytest.mark.parametrize(
    ("model", "routes"),
    [
        (
            DECODER,
            ["/generate", "/predict", "/v1/chat/completions", "/v1/completions", "/v1/responses"],
        ),
        (TINY / "distilbert", ["/embed", "/predict", "/v1/embeddings"]),
    ],
)
def test_info_offers_no_search_of_a_tokenizer_s_vocabulary(model, routes):
    with Server(model) as server:
        assert sorted(server.ask("/info")["routes"]) == routes


def test_rerank_sorts_the_texts_by_their_scores(reranker):
    texts = ["a dog", "the cat sat", "the mat"]
    rows = predict(reranker, [{"text": "cat", "passage": t} for t in texts], "--layers=logit")
    logits = [row["logit"][0] for row in rows]
    order = sorted(range(3), key=lambda index: -logits[index])
    with Server(reranker) as server:
        request = {"query": "cat", "texts": texts}
        raw = server.ask("/rerank", request | {"raw_scores": True, "return_text": True})
        assert raw == [
            {"index": i, "score": pytest.approx(logits[i], abs=1e-6), "text": texts[i]}
            for i in order
        ]
        best = {"index": order[0], "score": pytest.approx(1 / (1 + math.exp(-logits[order[0]])))}
        assert server.ask("/rerank", request)[0] == best
        pair = {"text": "cat", "passage": "a dog"}
        assert server.ask("/predict", {"inputs": [["cat", "a dog"]]})["outputs"] == predict(
            reranker, [pair]
        )
        ranks = server.ask("/rerank", {"query": "cat", "texts": ["dog " * 99, "dog"]})
        assert {rank["index"]: rank.get("truncated") for rank in ranks} == {0: True, 1: None}
        answers = server.ask("/predict", {"inputs": [["cat", "dog"], ["cat", "dog " * 99]]})
        assert [answer.get("truncated") for answer in answers["outputs"]] == [None, True]
        too_long = server.call("/rerank", request | {"query": "cat " * 99, "truncate": False})
        assert (too_long.status, too_long.json["error_type"]) == (413, "Validation")


def test_rerank_also_has_the_form_of_cohere_and_jina(reranker):
    texts = ["a dog", 'the "cat" sat', "the mat"]
    with Server(reranker) as server:
        ranks = server.ask("/rerank", {"query": "cat", "texts": texts})
        expected = [{"index": rank["index"], "relevance_score": rank["score"]} for rank in ranks]
        request = {"model": "any", "query": "cat", "documents": [{"text": texts[0]}, *texts[1:]]}
        answer = server.ask("/v1/rerank", request)
        assert answer["usage"]["total_tokens"] > 0
        assert answer["results"] == [
            each | {"document": {"text": texts[each["index"]]}} for each in expected
        ]
        best = server.ask("/v2/rerank", request | {"top_n": 2, "return_documents": False})
        assert best["results"] == expected[:2]
        refused = server.call("/v1/rerank", request | {"documents": [{"image": "a"}]})
        assert refused.json["error"]["param"] == "documents"


def test_embed_has_the_form_of_tei():
    texts = ["a cat", "dog " * 99]
    with Server(TINY / "distilbert") as server:
        own = server.ask("/embed", {"input": texts, "truncate": True})["outputs"]
        raw = [row["embedding"] for row in own]
        request = {"inputs": texts, "truncate": True, "truncation_direction": "Right"}
        assert server.ask("/embed", request | {"normalize": False}) == raw
        assert server.ask("/embed", request | {"prompt_name": None}) == [
            pytest.approx([value / math.hypot(*vector) for value in vector], abs=1e-6)
            for vector in raw
        ]
        [cut] = server.ask("/embed", {"inputs": "a cat", "dimensions": 2, "normalize": False})
        assert cut == raw[0][:2]
        refused = server.call("/embed", {"inputs": [[1, 2]]})
        assert (refused.status, refused.json["error_type"]) == (400, "Validation")


def test_tokenize_gives_ids_and_offsets():
    [row] = predict(TINY / "bert", [{"text": "The café"}], "--layers=text")
    with Server(TINY / "bert") as server:
        [tokens] = server.ask("/tokenize", {"inputs": "The café"})
        assert [token["id"] for token in tokens] == row["text"]
        assert tokens[0] | {"id": 0} == {
            "id": 0,
            "text": "[CLS]",
            "special": True,
            "start": None,
            "stop": None,
        }
        assert (tokens[1]["text"], tokens[1]["start"], tokens[-2]["stop"]) == ("The", 0, 9)
        bare = server.ask("/tokenize", {"inputs": ["The café"], "add_special_tokens": False})
        assert bare == [tokens[1:-1]]
        assert "no reranker" in server.call("/rerank", {"query": "a", "texts": ["b"]}).text


def test_requests_that_share_a_batch_get_their_own_answers():
    requests = [
        {"inputs": ["the cat " * (i % 9 + j % 3) for j in range(i * 7 + 1)]} for i in range(32)
    ]
    with Server(TINY / "bert", "--threads=1") as server:

        def best_probabilities(request):
            outputs = server.ask("/predict", request)["outputs"]
            return [output["label"][0]["probability"] for output in outputs]

        alone = [pytest.approx(best_probabilities(each), abs=1e-6) for each in requests]
        with ThreadPoolExecutor(32) as pool:
            assert list(pool.map(best_probabilities, requests)) == alone


def test_generate_gives_the_command_s_answer():
    messages = [{"role": "user", "content": "a dog"}]
    options = {"greedy": True, "max_length": 5}
    with Server(DECODER) as server:
        answer = server.ask("/generate", options | {"prompt": "the cat", "logprobs": 2})
        assert answer == generate(DECODER, "--prompt=the cat", "--max_length=5", "--logprobs=2")
        chat = generate(DECODER, "--chat", "--prompt=a dog", "--max_length=5")["texts"]
        assert server.ask("/generate", options | {"messages": messages})["texts"] == chat
        rows = {"inputs": ["the cat", {"messages": messages}]}
        assert server.ask("/generate", options | rows)["texts"] == answer["texts"] + chat
        seeded = server.ask("/generate", {"prompt": "a", "count": 2, "temperature": 1, "seed": 7})
        flags = ["--prompt=a", "--count=2", "--temperature=1", "--seed=7", "--json"]
        assert seeded == trainer("generate", f"--model={DECODER}", *flags)[-1]
        for body, status, name in [
            ({"top_p": 2}, 400, "top_p"),
            ({"count": 129}, 400, "count"),
            ({"stop": ["a"] * 65}, 413, "stop"),
            ({"messages": []}, 400, "messages"),
            ({"input": ["a"] * 65, "count": 2}, 413, "input"),
            ({"prompt": "the cat " * 99}, 400, "prompt"),
        ]:
            response = server.call("/generate", body)
            assert (response.status, response.json["error"]["param"]) == (status, name)
        assert "input 1" in server.call("/generate", {"input": ["a", {"other": 1}]}).text


def test_predict_forecasts_from_the_rows_of_a_series(trained):
    start = datetime.datetime(2020, 1, 1)
    rows = [
        {"time": str(start + datetime.timedelta(hours=hour)), "value": hour % 24}
        for hour in range(3000)
    ]
    table = "time,value\n" + "".join(f"{row['time']},{row['value']}\n" for row in rows[:400])
    model = trained((EXAMPLES / "forecast.prototxt").read_text(), table, "--num_passes=1")
    with Server(model, "--max_tokens=20000") as server:
        assert server.ask("/predict", {"input": rows})["outputs"] == predict(model, rows)
        assert server.call("/predict", {"input": rows * 2}).status == 413


def flags_of(command):
    done = subprocess.run([TRAINER, command, "--help"], capture_output=True, text=True, check=True)
    return set(re.findall(r"^ +--(\w+)", done.stdout, re.MULTILINE))


def test_no_route_takes_a_local_option_or_opens_a_file(tmp_path):
    """Local options are unknown, and all others take a path as text."""
    schema = "".join(path.read_text() for path in (ROOT / "proto/requests").glob("*.proto"))
    served = re.findall(r"message (\w+)Request {\s*option \(served\) = true", schema)
    routes = {f"/{name.lower()}": name.lower() for name in served}
    assert {"/predict", "/generate", "/nearest"} < set(routes)
    routes |= {"/v1/embeddings": "embed", "/v1/rerank": "rerank", "/v1/responses": "generate"}
    routes |= {"/v1/completions": "generate", "/v1/chat/completions": "generate"}
    bodies = {
        "/generate": {"max_length": 1},
        "/get": {},
        "/index": {},
        "/v1/rerank": {"query": "a", "documents": ["a"]},
        "/v1/responses": {"input": "a", "max_output_tokens": 1},
        "/v1/completions": {"prompt": "a", "max_tokens": 1},
        "/v1/chat/completions": {"messages": [{"role": "user", "content": "a"}], "max_tokens": 1},
    }
    local = flags_of("load") - {"seed", "truncate"}
    local |= {"output", "batch_size", "candidates", "index", "rerank"}
    pipe = tmp_path / "rows.csv"
    os.mkfifo(pipe)  # A server that opened it would wait for ever.
    trainer("index", f"--model={TINY}/bert_sentences", f"--output={tmp_path}/docs.db")
    for model, flags in [
        (DECODER, []),
        (TINY / "bert_sentences", [f"--candidates={TINY}/texts.csv"]),
        (TINY / "bert_sentences", [f"--index={tmp_path}/docs.db"]),
    ]:
        with Server(model, *flags, "--allow_writes") as server:
            for path, command in routes.items():
                for option in flags_of(command):
                    body = bodies.get(path, {"input": "a"}) | {option: str(pipe)}
                    response = server.call(path, body)
                    assert response.status in (200, 400), (path, option, response.text)
                    if (path, option) == ("/index", "candidates"):
                        assert "a list of rows" in response.text
                        continue
                    # On OpenAI's routes, `model` is a name that changes nothing.
                    if option in local and not (option == "model" and path.startswith("/v1/")):
                        assert "has no parameter" in response.text, (path, option)
