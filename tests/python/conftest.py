"""Small models, made once for all the tests."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from chat_models import THINKING, write_byte_model
from programs import EXAMPLES, TINY, Server, copy_model, trainer

PAIR_SCORER = f"""model {{
  layer {{ name: "text" type: "data" data {{ subwords {{ pair_column: "passage" }} }} }}
  layer {{ name: "score" type: "data" data {{ numbers {{}} }} }}
  layer {{ name: "bert" type: "pretrained" input: "text" pretrained {{ model: "{TINY}/bert" }} }}
  layer {{ name: "mean" type: "sequence_pool" input: "bert" }}
  layer {{ name: "logit" type: "fc" input: "mean" }}
  layer {{ name: "loss" type: "square_error" input: ["logit", "score"] }}
  output: "logit"
}}"""
TABLE = """model {
  layer { name: "sizes" type: "data" data { numbers { column: ["width", "height"] } } }
  layer { name: "colour" type: "data" data { category {} } }
  layer { name: "price" type: "data" data { numbers {} } }
  layer { name: "table" type: "lookup" input: "colour" size: 4 }
  layer { name: "all" type: "concat" input: ["sizes", "table"] }
  layer { name: "estimate" type: "fc" input: "all" }
  layer { name: "loss" type: "square_error" input: ["estimate", "price"] }
  output: "estimate"
}
optimizer { type: "adamw" learning_rate: 0.05 }
num_passes: 30"""
# It has no end token and no context, so only a limit ends its text.
ENDLESS = """model {
  layer { name: "ids" type: "data" data { vocab_size: 3 sequence: true } }
  layer { name: "targets" type: "data" data { vocab_size: 3 sequence: true } }
  layer { name: "table" type: "lookup" input: "ids" size: 4 }
  layer { name: "lstm" type: "lstm" input: "table" size: 512 }
  layer { name: "logits" type: "fc" input: "lstm" size: 3 }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
  layer { name: "probabilities" type: "softmax" input: "logits" }
  layer { name: "next" type: "sampling_id" input: "probabilities" }
  generation { from: "next" feed: "ids" }
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    def train(config, csv, *flags):
        folder = tmp_path_factory.mktemp("model")
        (folder / "net.prototxt").write_text(config)
        (folder / "train.csv").write_text(csv)
        files = [f"--config={folder}/net.prototxt", f"--train_data={folder}/train.csv"]
        trainer("train", *files, f"--save_dir={folder}/run", *flags)
        return folder / "run/model.safetensors"

    return train


@pytest.fixture(scope="session")
def classifier(trained):
    """One of its classes would run as a script if a page took it for HTML."""
    rows = "I lost my card,<img src=x onerror=alert(1)>\nwhat is the rate,rates\n"
    config = (EXAMPLES / "text_classifier.prototxt").read_text()
    return trained(config, "text,category\n" + 50 * rows)


@pytest.fixture(scope="session")
def table_model(trained):
    rows = [(i % 7, i % 5, ["red", "blue"][i % 2]) for i in range(200)]
    lines = [f"{w},{h},{colour},{10 * w + h + 50 * (colour == 'red')}\n" for w, h, colour in rows]
    return trained(TABLE, "width,height,colour,price\n" + "".join(lines))


@pytest.fixture(scope="session")
def recommender(trained):
    rows = "".join(f"user{i % 6},item{i % 3}\n" for i in range(300))
    return trained((EXAMPLES / "recommender.prototxt").read_text(), "user,item\n" + rows)


@pytest.fixture(scope="session")
def reranker(trained):
    return trained(PAIR_SCORER, "text,passage,score\ncat,the cat sat,1\ncat,a dog,-1\n")


@pytest.fixture(scope="session")
def long_decoder(tmp_path_factory):
    """A tiny language model with a context of 8,192 tokens, each of which takes 128 bytes."""
    return copy_model(
        TINY.parent / "tiny_decoders/llama",
        tmp_path_factory.mktemp("long") / "llama",
        config={"max_position_embeddings": 8192},
        tokenizer_config={"model_max_length": 8192},
    )


@pytest.fixture(scope="session")
def byte_model(tmp_path_factory):
    return write_byte_model(tmp_path_factory.mktemp("bytes") / "model")


@pytest.fixture(scope="session")
def thinker(tmp_path_factory):
    return write_byte_model(tmp_path_factory.mktemp("thinker") / "model", THINKING)


@pytest.fixture(scope="session")
def chat_server(byte_model):
    with Server(byte_model) as server:
        yield server


@pytest.fixture(scope="session")
def endless(trained):
    return trained(ENDLESS, "ids,targets\n0 1 2,1 2 0\n")
