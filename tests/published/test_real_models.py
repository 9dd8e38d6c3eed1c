"""Real published models against their own libraries. check.sh runs this, and needs the network."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import peft
import pytest
import timm
import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
from seqeval.metrics import f1_score
from texts import varied_texts

ROOT = Path(__file__).parents[2]
TRAINER = os.environ.get("TRAINER", ROOT / "build/bin/paddle_trainer")
TOLERANCE = 1e-4
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET18 = "timm/resnet18.a1_in1k"
# Each text model, with the class that has its head. The others give embeddings.
TEXT_MODELS = {
    MINILM: None,
    "intfloat/e5-small-v2": None,
    "sentence-transformers/all-mpnet-base-v2": None,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": None,
    "FacebookAI/roberta-base": None,
    "FacebookAI/xlm-roberta-base": None,
    "cross-encoder/ms-marco-MiniLM-L6-v2": hf.AutoModelForSequenceClassification,
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": (
        hf.AutoModelForSequenceClassification
    ),
    "dslim/bert-base-NER": hf.AutoModelForTokenClassification,
}
LANGUAGE_MODELS = [
    "distilbert/distilgpt2",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
OPENINGS = ["The", "Once upon a time, a", "In 1969, on a Tuesday in late July, the", "Q: Why? A: A"]
PROMPTS = [
    f"{opening} {subject}"
    for subject in ["river", "old café in Zürich", "function that sorts", "cat", "price of 12 eggs"]
    for opening in OPENINGS
]
SENTENCES = ["I lost my card in Paris.", "Wo ist der Bahnhof? 駅はどこですか", "ok", "word, " * 300]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with torch.no_grad():
        yield


def require(name):
    try:
        hf_hub_download(name, "config.json")
    except Exception as error:  # The hub's client has many kinds of error for "cannot be had".
        pytest.skip(f"{name} cannot be downloaded: {error}")


def trainer(*arguments):
    run = subprocess.run([TRAINER, *arguments], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return run.stdout


def predict(model, samples, layer, *flags):
    trainer(
        "predict",
        f"--model={model}",
        f"--input={samples}",
        f"--layers={layer}",
        "--output=out.safetensors",
        *flags,
    )
    return load_file("out.safetensors")


def write_texts(**columns):
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    Path("texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "texts.jsonl"


def write_images():
    """Smooth colours with some noise, in sizes that have to be shrunk, enlarged and cropped."""
    random = np.random.default_rng(1)
    images = []
    for i, size in enumerate([(401, 300), (97, 150), (224, 224), (333, 517)]):
        coarse = Image.fromarray(random.integers(0, 216, (6, 6, 3), np.uint8))
        smooth = np.asarray(coarse.resize(size, Image.Resampling.BILINEAR))
        images.append(Image.fromarray(smooth + random.integers(0, 40, smooth.shape, np.uint8)))
        images[-1].save(f"{i}.png")
    with Path("images.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("image", "label"), *((f"{i}.png", i % 2) for i in range(4))])
    return images


def assert_close(ours, theirs, tolerance=TOLERANCE):
    error = np.abs(ours - np.asarray(theirs)).max()
    print(f"largest error {error:.1e}")
    assert ours.shape == theirs.shape
    assert error < tolerance


def starts_with_start_token(tokenizer, text):
    return tokenizer(text, add_special_tokens=False).input_ids[:1] == [tokenizer.cls_token_id]


def test_a_long_text_is_the_mean_of_its_windows():
    require(MINILM)
    # Each of these words is one token, so the library can be given the windows as texts.
    words = ["river"] * 254 + ["music"] * 254 + ["bank"] * 90
    windows = [words[first : first + 254] for first in range(0, len(words), 254)]
    vectors = SentenceTransformer(MINILM).encode([" ".join(window) for window in windows])
    mean = np.average(vectors, axis=0, weights=[len(window) for window in windows])
    ours = predict("hf:" + MINILM, write_texts(text=[" ".join(words)]), "embedding")["embedding"]
    assert_close(ours[0], mean / np.linalg.norm(mean))


@pytest.mark.parametrize("name", TEXT_MODELS)
def test_text_model(name):
    require(name)
    head = TEXT_MODELS[name]
    model = SentenceTransformer(name) if head is None else head.from_pretrained(name)
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    limit = model.max_seq_length if head is None else min(tokenizer.model_max_length, 512)

    # Only transformers doubles a start token.
    texts = [t for t in varied_texts(10_000) if not starts_with_start_token(tokenizer, t)]
    ours = predict("hf:" + name, write_texts(text=texts), "text")
    our_ids = np.split(ours["text"], np.cumsum(ours["text.lengths"])[:-1])
    their_ids = tokenizer(texts, truncation=True, max_length=limit).input_ids
    assert [t for t, a, b in zip(texts, our_ids, their_ids, strict=True) if a.tolist() != b] == []

    if head is None:
        ours = predict("hf:" + name, write_texts(text=SENTENCES), "embedding", "--truncate")
        assert_close(ours["embedding"], model.encode(SENTENCES, batch_size=1))
        return
    columns = {"text": SENTENCES}
    if name.startswith("cross-encoder"):
        columns["text_pair"] = SENTENCES[::-1]
    theirs = [
        model(**tokenizer(*row, truncation=True, max_length=limit, return_tensors="pt")).logits
        for row in zip(*columns.values(), strict=True)
    ]
    ours = predict("hf:" + name, write_texts(**columns), "logits")["logits"]
    assert_close(ours, torch.cat([logits.flatten(0, -2) for logits in theirs]))


def timm_model(name):
    model = timm.create_model(name, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return model, torch.stack([transform(image) for image in write_images()])


def transformers_pixels(name):
    processor = hf.AutoImageProcessor.from_pretrained(name, backend="pil")
    return processor(write_images(), return_tensors="pt").pixel_values


@pytest.mark.parametrize("name", ["microsoft/resnet-50", "google/vit-base-patch16-224"])
def test_image_classifier(name):
    require(name)
    theirs = hf.AutoModelForImageClassification.from_pretrained(name)(transformers_pixels(name))
    assert_close(predict("hf:" + name, "images.csv", "logits")["logits"], theirs.logits)


def test_dinov2():
    name = "facebook/dinov2-small"
    require(name)
    theirs = hf.AutoModel.from_pretrained(name)(transformers_pixels(name)).pooler_output
    assert_close(predict("hf:" + name, "images.csv", "embedding")["embedding"], theirs)


def test_timm_resnet_predicts_and_trains():
    require(RESNET18)
    model, pixels = timm_model("hf-hub:" + RESNET18)
    assert_close(predict("hf:" + RESNET18, "images.csv", "logits")["logits"], model(pixels))

    Path("net.prototxt").write_text("""model {
      layer { name: "image" type: "data" data { image {} } }
      layer { name: "label" type: "data" data { vocab_size: 1000 } }
      layer { name: "y" type: "pretrained" input: "image" pretrained { output: "logits" } }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["y", "label"] }
    }
    optimizer { type: "sgd" learning_rate: 0.0001 } num_passes: 3
    train_data { path: "images.csv" }""")
    trainer("train", "--config=net.prototxt", f"--pretrained=hf:{RESNET18}", "--save_dir=run")
    trainer("export", "--model=run/model.safetensors", "--format=transformers", "--output=back")
    start = {name: tensor.clone() for name, tensor in model.double().state_dict().items()}
    optimizer = torch.optim.SGD(model.train().parameters(), 1e-4)
    with torch.enable_grad():
        for _ in range(3):
            optimizer.zero_grad()
            logits = model(pixels.double())
            torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1, 0, 1])).backward()
            optimizer.step()
    # Rounding moves values across the kinks of ReLU, so in a network this deep even PyTorch's own
    # float32 misses the float64 update by 3%. The tiny ResNets are compared far more closely.
    errors, updates = [], []
    for name, ours in load_file("back/model.safetensors").items():
        theirs = model.state_dict()[name].numpy()
        if "running" in name:
            np.testing.assert_allclose(ours, theirs, rtol=0.02, atol=0.02, err_msg=name)
        else:
            errors.append(np.linalg.norm(ours - theirs))
            updates.append(np.linalg.norm(theirs - start[name].numpy()))
    assert np.linalg.norm(errors) < 0.25 * np.linalg.norm(updates)


def fine_tune(example, samples, *flags):
    config = ROOT / f"examples/finetune_{example}.prototxt"
    trainer("train", f"--config={config}", f"--train_data={samples}", "--save_dir=run", *flags)
    trainer("export", "--model=run/model.safetensors", "--format=transformers", "--output=back")
    return "run/model.safetensors"


def onnx_output(model, samples, layer):
    trainer("export", f"--model={model}", f"--layers={layer}", "--output=model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    names = [each.name for each in session.get_inputs()]
    inputs = predict(model, samples, ",".join(n for n in names if not n.endswith(".lengths")))
    as_onnx = {n: v if v.dtype == np.float32 else v.astype(np.int64) for n, v in inputs.items()}
    return session.run(None, {name: as_onnx[name] for name in names})[0]


@pytest.mark.parametrize(
    ("example", "layer"), [("classifier", "logits"), ("embedder", "embedding")]
)
def test_fine_tuned_text_model_opens_elsewhere(example, layer):
    require(MINILM)
    samples = write_texts(text=SENTENCES, category="abab", query=SENTENCES, answer=SENTENCES[::-1])
    model = fine_tune(example, samples)
    ours = predict(model, samples, layer, "--truncate")[layer]
    assert_close(ours, SentenceTransformer("back").encode(SENTENCES))
    assert_close(ours, onnx_output(model, samples, layer))


def test_fine_tuned_resnet_opens_elsewhere():
    require(RESNET18)
    write_images()
    model = fine_tune("images", "images.csv")
    ours = predict(model, "images.csv", "logits")["logits"]
    theirs, pixels = timm_model("local-dir:back")
    assert_close(ours, theirs(pixels))
    assert_close(ours, onnx_output(model, "images.csv", "logits"))


@pytest.mark.parametrize("family", ["vit", "resnet"])
def test_fine_tuned_image_model_opens_in_transformers(family):
    write_images()
    model = fine_tune("images", "images.csv", f"--pretrained={ROOT}/tests/published/tiny/{family}")
    ours = predict(model, "images.csv", "logits")["logits"]
    theirs = hf.AutoModelForImageClassification.from_pretrained("back")
    assert_close(ours, theirs(transformers_pixels("back")).logits)
    assert_close(ours, onnx_output(model, "images.csv", "logits"))


def language_model(name):
    require(name)
    model = hf.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = hf.AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return model, tokenizer


def logits_of(model, tokenizer, texts):
    return torch.cat([model(**tokenizer(text, return_tensors="pt")).logits[0] for text in texts])


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_language_model(name):
    model, tokenizer = language_model(name)
    # On long repetitive texts, float32 rounding alone moves GPT-2's logits by more, in PyTorch too.
    ours = predict("hf:" + name, write_texts(text=PROMPTS), "logits")["logits"]
    assert_close(ours, logits_of(model, tokenizer, PROMPTS), tolerance=1e-3)

    def greedy(prompts, batch_size):
        flags = [f"--input={write_texts(prompt=prompts)}", f"--batch_size={batch_size}"]
        result = trainer("generate", f"--model=hf:{name}", "--max_length=64", "--json", *flags)
        return json.loads(result)["texts"]

    batch = tokenizer(PROMPTS, padding=True, return_tensors="pt")
    drawn = model.generate(**batch, max_new_tokens=64)
    theirs = tokenizer.batch_decode(drawn, skip_special_tokens=True)
    assert greedy(PROMPTS, 12) == theirs
    # One at a time is slow, so only some are run that way unless all are asked for.
    stride = 1 if os.environ.get("ALL_PROMPTS_ALONE") else 7
    assert greedy(PROMPTS[::stride], 1) == theirs[::stride]


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_three_lora_steps(name):
    model, tokenizer = language_model(name)
    # Dropout draws other numbers than PyTorch's, so the model's folder is linked to without it.
    Path("base").mkdir()
    for file in Path(hf_hub_download(name, "config.json")).parent.iterdir():
        if file.name != "config.json":
            Path("base", file.name).symlink_to(file)
    model.config.update({"resid_pdrop": 0.0, "embd_pdrop": 0.0})
    model.config.save_pretrained("base")
    torch.manual_seed(1)
    options = {"r": 8, "lora_alpha": 16, "fan_in_fan_out": "gpt2" in name}
    model = peft.get_peft_model(model, peft.LoraConfig(target_modules="all-linear", **options))
    model.eval().save_pretrained("start")
    # On some processors, PyTorch's float32 steps of distilgpt2 are themselves off by a thousandth.
    model.double()

    prompts, answers = ["Name a river.", "What is 2 + 2?"], ["The Rhine, in Europe.", "Four."]
    Path("net.prototxt").write_text("""model {
      layer { name: "text" type: "data" data { subwords { chat: true } } }
      layer { name: "targets" type: "data" data { shifted: "text" } }
      layer { name: "lm" type: "pretrained" input: "text" pretrained { model: "base" } }
      layer { name: "loss" type: "linear_cross_entropy" input: ["lm", "targets"] share: "lm" }
    }
    optimizer { type: "sgd" learning_rate: 0.02 } num_passes: 3 checkpoint { keep: 0 }""")
    data = write_texts(prompt=prompts, completion=answers)
    flags = ["--config=net.prototxt", "--adapter=start", f"--train_data={data}", "--save_dir=run"]
    trainer("train", *flags)
    trainer("export", "--model=run/model.safetensors", "--format=peft", "--output=ours")

    def logits_and_labels(prompt, answer):
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        asked, labels = tokenizer(prompt).input_ids, tokenizer(answer).input_ids
        logits = model(torch.tensor([asked + labels]), logits_to_keep=len(labels) + 1).logits[0]
        return logits, torch.tensor([*labels, tokenizer.eos_token_id])

    optimizer = torch.optim.SGD(model.parameters(), 0.02)
    with torch.enable_grad():
        for _ in range(3):
            optimizer.zero_grad()
            logits, labels = zip(*map(logits_and_labels, prompts, answers), strict=True)
            torch.nn.functional.cross_entropy(torch.cat(logits), torch.cat(labels)).backward()
            optimizer.step()
    theirs = peft.get_peft_model_state_dict(model)
    start, ours = (load_file(f"{each}/adapter_model.safetensors") for each in ["start", "ours"])
    assert ours.keys() == theirs.keys()
    error = max(np.abs(ours[key] - theirs[key].numpy()).max() for key in ours)
    change = max(np.abs(ours[key] - start[key]).max() for key in ours)
    print(f"largest error {error:.1e} of a largest change of {change:.1e}")
    assert error < 1e-3 * change

    model = peft.PeftModel.from_pretrained(model.unload(), "ours")
    logits = predict("ours", write_texts(text=prompts), "logits")["logits"]
    assert_close(logits, logits_of(model, tokenizer, prompts), tolerance=1e-3)


def test_a_published_tagger_gives_the_entities_of_its_pipeline_and_the_f1_of_seqeval():
    name = "dslim/bert-base-NER"
    require(name)
    text = "Zoë Wolfgang left Siemens AG in Zürich for the Olympic Games, with Angela Merkel. "
    lines = trainer(
        "predict", f"--model=hf:{name}", f"--input={write_texts(text=[text, 40 * text])}"
    )
    short, long = map(json.loads, lines.splitlines())
    expected = hf.pipeline("ner", name, aggregation_strategy="first")(text)
    spans = [(each["label"], each["start"], each["end"]) for each in short["entities"]]
    assert spans == [(each["entity_group"], each["start"], each["end"]) for each in expected]
    assert [each["text"] for each in long["entities"]].count("Angela Merkel") == 40

    # These tags are right, shifted or scrambled, and so have invalid sequences too.
    tags, random = short["tags"], np.random.default_rng(1)
    wanted = [tags, tags[1:] + tags[:1], *(random.permutation(tags).tolist() for _ in range(9))]
    data = write_texts(text=[short["words"]] * len(wanted), tags=wanted)
    result = json.loads(trainer("test", f"--model=hf:{name}", f"--test_data={data}", "--json"))
    assert result["span_f1"] == pytest.approx(f1_score(wanted, [tags] * len(wanted)))
