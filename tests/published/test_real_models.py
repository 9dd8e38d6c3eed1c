"""Real published models against their own libraries. check.sh runs this, and needs the network."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import timm
import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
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


def predict(model, samples, layer):
    trainer(
        "predict",
        f"--model={model}",
        f"--input={samples}",
        f"--layers={layer}",
        "--output=out.safetensors",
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


def assert_close(ours, theirs):
    error = np.abs(ours - np.asarray(theirs)).max()
    print(f"largest error {error:.1e}")
    assert ours.shape == theirs.shape
    assert error < TOLERANCE


@pytest.mark.parametrize("name", TEXT_MODELS)
def test_text_model(name):
    require(name)
    head = TEXT_MODELS[name]
    model = SentenceTransformer(name) if head is None else head.from_pretrained(name)
    tokenizer = hf.AutoTokenizer.from_pretrained(name, split_special_tokens=True)
    limit = model.max_seq_length if head is None else min(tokenizer.model_max_length, 512)

    texts = varied_texts(10_000)
    ours = predict("hf:" + name, write_texts(text=texts), "text")
    our_ids = np.split(ours["text"], np.cumsum(ours["text.lengths"])[:-1])
    their_ids = tokenizer(texts, truncation=True, max_length=limit).input_ids
    assert [t for t, a, b in zip(texts, our_ids, their_ids, strict=True) if a.tolist() != b] == []

    if head is None:
        ours = predict("hf:" + name, write_texts(text=SENTENCES), "embedding")["embedding"]
        assert_close(ours, model.encode(SENTENCES, batch_size=1))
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
    ours = predict(model, samples, layer)[layer]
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
