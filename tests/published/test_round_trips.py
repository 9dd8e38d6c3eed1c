"""Trains on a tiny base, exports a folder, runs the lines of its README.md, and reads it back.

The trained model, the library and the folder must give one answer. Every fine-tuning example is
tried, and then the heads that no example has. check.sh runs this, and it needs no network.
"""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers as hf
from safetensors.numpy import load_file
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import LayerNorm

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
TRAINER = os.environ.get("TRAINER", HERE.parents[1] / "build/bin/paddle_trainer")
MODEL = "run/model.safetensors"
ROWS = """text,text_pair,query,answer,category,topics,price,weight
the cat sat,a cat,the cat,a cat sat,pet,pet soft,1000,-2
a mat is not a dog,the dog,the mat,on a mat,thing,soft,3000,5
the dog,is not,a dog?,the dog is,other,pet loud,1500,1
"""

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS)
    shutil.copy(HERE / "tiny/2.png", "picture.png")
    pictures = [f"{HERE}/tiny/{i}.png,{name}" for i, name in enumerate(["up", "down", "side"])]
    Path("pictures.csv").write_text("\n".join(["image,label", *pictures]))
    with torch.no_grad():
        yield


def trainer(*arguments):
    command = [TRAINER, *arguments, "--threads=1"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return run.stdout


def train(config, base, data, changes="", passes=4):
    """Large steps make the trained model differ clearly from its base."""
    if base:
        shutil.copytree(HERE / base, "base")
    changes = f"--set=num_passes: {passes} optimizer {{ learning_rate: 0.01 }} {changes}"
    flags = [f"--config={config}", f"--train_data={data}", "--pretrained=base", "--save_dir=run"]
    trainer("train", *flags, changes)


def example(name):
    return EXAMPLES / f"finetune_{name}.prototxt"


def export_and_run_readme(form="transformers"):
    """Returns the variables that the README's lines leave."""
    said = trainer("export", f"--model={MODEL}", f"--format={form}", "--output=folder")
    [lines] = re.findall(
        r"^```python\n(.*?)^```$", Path("folder/README.md").read_text(), re.M | re.S
    )
    assert lines in said
    variables = {}
    exec(lines, variables)
    return variables


def write_row(**columns):
    Path("row.jsonl").write_text(json.dumps(columns) + "\n")
    return "row.jsonl"


def scores_of(model, sample):
    """The probability of each label, or a regressor's values in order."""
    trainer("predict", f"--model={model}", f"--input={sample}", "--k=9", "--output=out.csv")
    [row] = csv.DictReader(Path("out.csv").read_text().splitlines())
    labels = [name for name in row if f"{name}_probability" in row]
    if labels:
        return {row[name]: float(row[f"{name}_probability"]) for name in labels}
    return [float(value) for name, value in row.items() if name not in {"image", "truncated"}]


def assert_same_scores(variables):
    result = variables["result"]
    theirs = result if isinstance(result, dict) else {x["label"]: x["score"] for x in result}
    texts = {name: variables[name] for name in ["text", "text_pair"] if name in variables}
    sample = write_row(**texts) if texts else "picture.png"
    ours = scores_of(MODEL, sample)
    assert scores_of("folder", sample) == pytest.approx(ours, rel=1e-4, abs=1e-5)
    if isinstance(ours, list):
        ours = dict(zip(["price", "weight"], ours, strict=False))
    assert theirs == pytest.approx(ours, rel=1e-4, abs=1e-5)


def vectors_of(model, layer, **columns):
    flags = [f"--model={model}", f"--input={write_row(**columns)}", f"--layers={layer}"]
    trainer("predict", *flags, "--output=out.safetensors")
    return load_file("out.safetensors")[layer]


def with_lora(layer, form):
    return f'layer {{ name: "{layer}" pretrained {{ lora {{ rank: 2 }} }} }}' * (form == "peft")


def test_each_example_has_a_test():
    for path in EXAMPLES.glob("finetune_*.prototxt"):
        assert f"test_{path.stem}" in globals()


@pytest.mark.parametrize(
    ("base", "form"),
    [
        *((f"tiny/{name}", "transformers") for name in ["bert", "distilbert", "roberta", "mpnet"]),
        ("tiny/bert_sentences", "peft"),
    ],
)
def test_finetune_classifier(base, form):
    options = 'layer { name: "text" data { subwords { prefix: "a " max_length: 7 } } }'
    train(
        example("classifier"),
        base,
        "rows.csv",
        f"model {{ {options} {with_lora('encoder', form)} }}",
    )
    assert_same_scores(export_and_run_readme(form))
    if form == "transformers":
        with pytest.raises(ValueError, match="Could not load model"):
            hf.pipeline("text-classification", "folder")
        with pytest.raises(RuntimeError, match="mismatch"):
            hf.AutoModelForSequenceClassification.from_pretrained("folder")


@pytest.mark.parametrize("form", ["transformers", "peft"])
def test_finetune_embedder(form):
    prefixes = (
        'layer { name: "query" data { subwords { prefix: "cat " } } }'
        'layer { name: "answer" data { subwords { prefix: "dog " } } }'
    )
    changes = f"model {{ {prefixes} {with_lora('query_vector', form)} }}"
    train(example("embedder"), "tiny/bert_sentences", "rows.csv", changes)
    variables = export_and_run_readme(form)
    text, documents = variables["text"], variables["documents"]
    query = vectors_of(MODEL, "embedding", query=text)[0]
    ours = [vectors_of(MODEL, "answer_embedding", answer=each)[0] @ query for each in documents]
    np.testing.assert_allclose(variables["result"][0], ours, atol=1e-5)

    Path("documents.txt").write_text("\n".join(documents))
    flags = ["--model=folder", f"--input={write_row(text=text)}", "--candidates=documents.txt"]
    matches = json.loads(trainer("nearest", *flags))["nearest"]
    assert {x["index"]: x["score"] for x in matches} == pytest.approx(
        dict(enumerate(ours)), abs=1e-5
    )


@pytest.mark.parametrize(
    ("base", "form"),
    [
        *((name, "transformers") for name in ["resnet", "vit", "dinov2"]),
        *((name, "peft") for name in ["vit", "dinov2"]),
    ],
)
def test_finetune_images(base, form):
    train(
        example("images"),
        f"tiny/{base}",
        "pictures.csv",
        f"model {{ {with_lora('encoder', form)} }}",
    )
    assert_same_scores(export_and_run_readme(form))


def test_finetune_images_from_timm():
    model = timm.create_model("resnet18", num_classes=0)
    model.pretrained_cfg |= {"input_size": (3, 32, 32), "test_input_size": (3, 32, 32)}
    Path("base").mkdir()
    config = {"architecture": "resnet18", "num_classes": 0, "pretrained_cfg": model.pretrained_cfg}
    Path("base/config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), "base/model.safetensors")
    train(example("images"), None, "pictures.csv", "checkpoint { keep: 0 }", passes=1)
    assert_same_scores(export_and_run_readme())


@pytest.mark.parametrize("form", ["transformers", "peft"])
def test_finetune_tagger(form):
    sentence = "the O\ncat B-PET\nsat O\non O\nthe O\nmat B-THING\n\n"
    Path("tags.conll").write_text(8 * sentence)
    changes = f"model {{ {with_lora('encoder', form)} }}"
    train(example("tagger"), "tiny/distilbert", "tags.conll", changes, passes=60)
    variables = export_and_run_readme(form)
    ours, back = (
        json.loads(
            trainer("predict", f"--model={model}", f"--input={write_row(text=variables['text'])}")
        )
        for model in [MODEL, "folder"]
    )
    assert ours["entities"]
    assert back["tags"] == ours["tags"]
    theirs = [(x["entity_group"], x["start"], x["end"]) for x in variables["result"]]
    assert theirs == [(x["label"], x["start"], x["end"]) for x in ours["entities"]]


@pytest.mark.parametrize("form", ["transformers", "peft"])
@pytest.mark.parametrize(
    ("base", "chat_format"),
    [("llama", ""), ("gpt2", 'name: "chatml" default_system: "a cat" user { trim: true }')],
)
def test_finetune_chat(base, chat_format, form):
    Path("chats.jsonl").write_text(
        json.dumps({"prompt": "the cat sat on the mat", "completion": "a dog"})
    )
    options = f"subwords {{ chat_format {{ {chat_format} }} }}" if chat_format else ""
    changes = f'model {{ layer {{ name: "text" data {{ {options} }} }} }}'
    train(example("chat"), f"tiny_decoders/{base}", "chats.jsonl", changes, passes=100)
    variables = export_and_run_readme(form)
    flags = ["--chat", f"--prompt={variables['text']}", "--max_length=64", "--json"]
    for model in [MODEL, "folder"]:
        result = json.loads(trainer("generate", f"--model={model}", *flags))
        assert result["texts"] == [variables["result"]]
        assert result["samples"][0]["prompt_tokens"] == variables["inputs"].input_ids.shape[1]
    assert result["samples"][0]["finish_reason"] == "end_token"


@pytest.mark.parametrize(
    "chat_format",
    [
        *(f'name: "{name}"' for name in ["qwen3", "mistral", "mistral_v0.3", "zephyr"]),
        'name: "chatml" default_system: "" system_preamble: "{{ a }} \\\\"',
    ],
)
def test_a_chat_format_becomes_a_template_that_gives_its_tokens(chat_format):
    options = f"subwords {{ chat_format {{ {chat_format} }} }}"
    changes = f'model {{ layer {{ name: "text" data {{ {options} }} }} }}'
    train(example("chat"), "tiny_decoders/llama", write_row(prompt="a", completion="b"), changes, 0)
    trainer("export", f"--model={MODEL}", "--format=transformers", "--output=folder")
    tokenizer = hf.AutoTokenizer.from_pretrained("folder")
    turns = [("user", " a "), ("assistant", "a</think>\nis"), ("user", "the")]
    for opening in [[], [("system", "on")]]:
        messages = [{"role": role, "content": content} for role, content in opening + turns]
        theirs = tokenizer.apply_chat_template(messages, add_generation_prompt=True).input_ids
        ours = vectors_of(MODEL, "text", messages=messages)
        assert ours.tolist() == theirs


def test_the_modules_and_settings_of_a_published_embedder():
    model = SentenceTransformer(str(HERE / "tiny/bert_sentences"), truncate_dim=3)
    model.append(LayerNorm(model[2].out_features))
    model[-1].norm.weight.uniform_(0.5, 2)
    model[1].include_prompt = False
    model.prompts, model.similarity_fn_name = {"query": "a cat ", "document": "not "}, "manhattan"
    model.save("base", create_model_card=False)
    Path("run").mkdir()
    trainer("export", "--model=base", f"--output={MODEL}")
    variables = export_and_run_readme()
    query, documents = variables["text"], variables["documents"]
    expected = model.similarity(model.encode_query(query), model.encode_document(documents))
    np.testing.assert_allclose(variables["result"], expected, atol=1e-5)


TARGETS = {
    "regression": ('numbers { column: ["price", "weight"] }', "square_error"),
    "one number": ('numbers { column: "price" }', "huber_loss"),
    "several labels": ('label { column: "topics" multiple: true }', "sigmoid_cross_entropy"),
    "classes": ('label { column: "category" }', "softmax_cross_entropy"),
}


def write_head_config(target, pooled, form, subwords):
    data, loss = TARGETS[target]
    options = ("" if pooled else 'output: "pooler" ') + "lora {}" * (form == "peft")
    Path("net.prototxt").write_text(f"""model {{
      layer {{ name: "text" type: "data" data {{ subwords {{ {subwords} }} }} }}
      layer {{ name: "y" type: "data" data {{ {data} }} }}
      layer {{ name: "bert" type: "pretrained" input: "text" pretrained {{ {options} }} }}
      layer {{ name: "vector" type: "{"sequence_pool" if pooled else "identity"}" input: "bert" }}
      layer {{ name: "out" type: "fc" input: "vector" }}
      layer {{ name: "loss" type: "{loss}" input: ["out", "y"] }} }}""")


@pytest.mark.parametrize(
    ("target", "pooled", "form", "subwords"),
    [
        *((target, pooled, "transformers", "") for target in TARGETS for pooled in [False, True]),
        ("regression", False, "peft", 'prefix: "a \\"`\\n" max_length: 8'),
        ("several labels", False, "peft", ""),
        ("classes", False, "transformers", 'pair_column: "text_pair"'),
        ("classes", True, "transformers", 'pair_column: "text_pair"'),
    ],
)
def test_head(target, pooled, form, subwords):
    write_head_config(target, pooled, form, subwords)
    train("net.prototxt", "tiny/bert_sentences", "rows.csv")
    assert_same_scores(export_and_run_readme(form))


@pytest.mark.parametrize(("pooled", "threshold"), [(False, 0.001), (True, 0.999), (True, 0.001)])
def test_a_decision_threshold(pooled, threshold):
    Path("two.csv").write_text("text,category\na cat,pet\nthe mat,thing\n")
    write_head_config("classes", pooled, "transformers", "")
    changes = f"decision_threshold {{ probability: {threshold} }}"
    train("net.prototxt", "tiny/bert_sentences", "two.csv", changes)
    variables = export_and_run_readme()
    assert variables["answer"] == variables["labels"][int(threshold < 0.5)]
    for model in [MODEL, "folder"]:
        assert (
            next(iter(scores_of(model, write_row(text=variables["text"])))) == variables["answer"]
        )
