"""The command, C++, C, Python and HTTP give the same answer to the same request."""

import json
import math
import subprocess
import warnings
from functools import partial
from pathlib import Path

import pytest

import paddle_lite
from chat_models import WEATHER, WEATHER_TOOL
from conftest import TABLE
from programs import DECODER, EXAMPLES, ROOT, TINY, TRAINER, Server, trainer

TEXTS = [{"text": "the cat sat", "id": 7}, {"text": "a dog", "id": "x"}]
PRICES = [
    {
        "width": i % 7,
        "height": i % 5,
        "colour": ["red", "blue"][i % 2],
        "price": 10 * (i % 7) + i % 5,
    }
    for i in range(60)
]
SERIES = [{"time": i, "value": round(10 + math.sin(i * math.pi / 4), 3)} for i in range(200)]
MESSAGES = [{"role": "user", "content": "the cat"}]
SAMPLED = {"messages": MESSAGES, "seed": 3, "temperature": 1}
EMBEDDER = TINY / "bert_sentences"
DOCUMENTS = [
    {"id": "mat", "text": "the cat sat on the mat", "lang": "en"},
    {"id": "x", "text": "ein Hund", "lang": "de"},
]

# A model or the name of its fixture, a command, and its options.
REQUESTS = {
    "classify": ("classifier", "predict", {"input": TEXTS, "k": 1}),
    "classify_and_keep": ("classifier", "predict", {"input": TEXTS, "keep": ["id"]}),
    "labels": (EMBEDDER, "predict", {"input": TEXTS, "labels": ["cat", "pet: the dog"]}),
    "regress": ("table_model", "predict", {"input": PRICES[:3]}),
    "forecast": ("forecaster", "predict", {"input": SERIES}),
    "tag": ("tagger", "predict", {"input": [{"text": "see New York"}]}),
    "raw_layers": (EMBEDDER, "predict", {"input": TEXTS, "layers": ["text"]}),
    "embed": (EMBEDDER, "embed", {"input": TEXTS, "prompt": "query"}),
    "embed_cut": (EMBEDDER, "embed", {"input": TEXTS, "dimensions": 3}),
    "tokenize": (EMBEDDER, "tokenize", {"input": ["the cat"], "add_special_tokens": False}),
    "search": ("recommender", "nearest", {"input": [{"user": "user1"}, {"user": "new"}], "k": 2}),
    "rerank": ("reranker", "rerank", {"query": "cat", "texts": ["a dog", "the cat sat"]}),
    "generate": (
        DECODER,
        "generate",
        {
            "prompt": "the",
            "seed": 5,
            "max_length": 6,
            "count": 2,
            "top_k": 20,
            "logprobs": 2,
            "presence_penalty": 0.5,
        },
    ),
    "chat": (DECODER, "generate", {"messages": MESSAGES, "greedy": True, "max_length": 6}),
    "schema": ("byte_model", "generate", {**SAMPLED, "json_schema": WEATHER, "count": 2}),
    "regex": ("byte_model", "generate", {**SAMPLED, "regex": "[a-z]{3}-[0-9]{2}"}),
    "choices": ("byte_model", "generate", {**SAMPLED, "choices": ["yes, it is", "no"]}),
    "ids_and_bias": (
        DECODER,
        "generate",
        {"prompt_ids": [3, 4], "logit_bias": {"5": 3}, "greedy": True, "max_length": 4},
    ),
    "tools": (
        "thinker",
        "generate",
        {**SAMPLED, "tools": [WEATHER_TOOL], "tool_choice": "weather"},
    ),
    "tools_of_a_row": (
        "byte_model",
        "generate",
        {
            "input": [{"messages": MESSAGES, "tools": [WEATHER_TOOL]}],
            "tool_choice": "required",
            "seed": 1,
            "greedy": True,
        },
    ),
    "test": ("table_model", "test", {"test_data": PRICES}),
    "export": ("table_model", "export", {"output": "small.safetensors", "dtype": "f16"}),
    "index": ("recommender", "index", {"output": "items.safetensors"}),
    "index_documents": (EMBEDDER, "index", {"index": "docs.db", "candidates": TEXTS}),
    "search_documents": (
        EMBEDDER,
        "nearest",
        {"index": "docs.db", "input": TEXTS, "where": {"lang": "en"}, "highlight": True},
    ),
    "get": (EMBEDDER, "get", {"index": "docs.db", "ids": ["mat", "none"]}),
    "test_search": (
        EMBEDDER,
        "test",
        {"index": "docs.db", "test_data": [{"query": "cat", "relevant": ["mat"]}]},
    ),
    "train": (
        None,
        "train",
        {
            "config": TABLE,
            "train_data": PRICES,
            "save_dir": "run",
            "overwrite": True,
            "num_passes": 2,
            "threads": 1,
        },
    ),
    "train_for_target": (
        None,
        "train",
        {
            "target": "price",
            "train_data": PRICES,
            "save_dir": "run",
            "overwrite": True,
            "num_passes": 2,
            "threads": 1,
        },
    ),
}


def commands():
    return {each["name"]: each for each in trainer("--help", "--json")[0]["commands"]}


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    rows = "".join(f"{row['time']},{row['value']}\n" for row in SERIES)
    folder = tmp_path_factory.mktemp("forecaster")
    (folder / "series.csv").write_text("time,value\n" + rows)
    flags = ["--target=value", "--horizon=4", "--num_passes=1", f"--save_dir={folder}/run"]
    trainer("train", f"--train_data={folder}/series.csv", *flags)
    return folder / "run/model.safetensors"


@pytest.fixture(scope="module")
def tagger(trained):
    row = '"[""see"", ""New"", ""York""]","[""O"", ""B-LOC"", ""I-LOC""]"\n'
    return trained((EXAMPLES / "token_tagger.prototxt").read_text(), "text,tags\n" + 40 * row)


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("hosts"), TRAINER.parent.parent / "lib"
    for compiler, source in [(["c++", "-std=c++20"], "run.cc"), (["cc", "-std=c99"], "run.c")]:
        files = [Path(__file__).parent / "hosts" / source, "-o", folder / source.replace(".", "_")]
        links = [f"-L{library}", f"-Wl,-rpath,{library}", "-lpaddle_lite"]
        subprocess.run([*compiler, f"-I{ROOT}", *files, *links], check=True)
    return folder


def by_command(model, command, options):
    types = {option["name"]: option["type"] for option in commands()[command]["options"]}
    flags = [f"--model={model}"] if model else []
    for name, value in options.items():
        if types[name] == "rows":
            Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in value))
            value = f"{name}.jsonl"
        flags.append(f"--{name}={value if isinstance(value, str) else json.dumps(value)}")
    *rows, answer = trainer(command, "--json", *flags)
    return answer | ({"outputs": rows} if rows else {})


def by_host(program, model, command, options):
    request = json.dumps({"command": command, **options})
    done = subprocess.run([program, request, *([model] if model else [])], capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def by_python(model, command, options):
    with warnings.catch_warnings(action="ignore"):
        return (paddle_lite.load(model).run if model else paddle_lite.run)(command, **options)


def by_http(model, command, options):
    options = dict(options)
    flags = [f"--index={options.pop('index')}", "--allow_writes"] if "index" in options else []
    with Server(model, *flags) as server:
        answer = server.ask(f"/{command}", options)
    # These two routes keep the shape of Text Embeddings Inference, which is the list alone.
    if command == "tokenize":
        return {"outputs": [{"tokens": tokens} for tokens in answer]}
    return {"outputs": answer} if command == "rerank" else answer


def comparable(answer):
    """Notices go where each interface puts them, and a row's place names its file if it has one."""
    for row in answer.get("worst_rows", []):
        del row["place"]
    is_count_of_rows = "outputs" in answer and "samples" in answer
    assert not is_count_of_rows or answer.pop("samples") == len(answer["outputs"])
    return {name: value for name, value in answer.items() if name != "notices"}


@pytest.mark.parametrize("case", REQUESTS)
def test_every_interface_gives_the_same_answer(case, hosts, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, command, options = REQUESTS[case]
    model = request.getfixturevalue(model) if isinstance(model, str) else model
    interfaces = {"C++": partial(by_host, hosts / "run_cc"), "C": partial(by_host, hosts / "run_c")}
    interfaces["Python"] = by_python
    local = {option["name"] for option in commands()[command]["options"] if option["local"]}
    if commands()[command]["served"] and (local - {"index"}).isdisjoint(options):
        interfaces["HTTP"] = by_http

    def answer_of(ask):
        if "index" in options:  # Each interface starts from the same store.
            Path("docs.db").unlink(missing_ok=True)
            paddle_lite.run("index", model=model, output="docs.db", candidates=DOCUMENTS)
        return comparable(ask(model, command, options))

    expected = answer_of(by_command)
    assert any(expected.values())
    for name, ask in interfaces.items():
        assert answer_of(ask) == expected, name


def test_every_served_command_is_compared():
    served = {name for name, command in commands().items() if command["served"]}
    assert served <= {command for _, command, _ in REQUESTS.values()}


def test_every_interface_refuses_a_value_in_the_same_words(hosts):
    message = "top_p should be above 0 and at most 1, got 2"
    request = json.dumps({"command": "generate", "top_p": 2})
    for program in [
        [TRAINER, "generate", f"--model={DECODER}", "--top_p=2"],
        [hosts / "run_cc", request],
        [hosts / "run_c", request],
    ]:
        assert message in subprocess.run(program, capture_output=True, text=True).stderr
    with pytest.raises(paddle_lite.Error, match=message):
        paddle_lite.load(DECODER).generate("a", top_p=2)
    with Server(DECODER) as server:
        assert message in server.call("/generate", {"top_p": 2}).text


def test_the_generated_reference_is_up_to_date():
    subprocess.run([ROOT / "tools/make_reference.py", "--check"], check=True)
