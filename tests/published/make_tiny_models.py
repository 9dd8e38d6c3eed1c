#!/usr/bin/env python3
"""Remakes tiny/: a small random model of each family, with what its own library computes for it.

Each folder gets an expected.safetensors with the output for the samples in texts.csv or images.csv,
and every tensor after three steps of SGD on those samples. It needs what check.sh installs.
"""

import csv
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

TINY = Path(__file__).parent / "tiny"
TEXTS = [
    ("The cat sat on the mat.", "Where is the cat?"),
    ("A dog", "barks at the Café"),
    ("the mat is not a dog and the dog is not a cat, " * 4, "so this one is cut"),
    ("Naïve cats sit", "on mats"),
]
LABELS = [0, 2, 1, 0]
LEARNING_RATE = 0.02
CLASSES = {"id2label": {0: "red", 1: "green", 2: "blue"}}
TRANSFORMER = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
TEXT_ENCODER = {**TRANSFORMER, **NO_DROPOUT, "intermediate_size": 12, "max_position_embeddings": 34}
MAX_TOKENS = 32


def write_samples():
    with (TINY / "texts.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(*pair, label) for pair, label in zip(TEXTS, LABELS, strict=True)]
        csv.writer(file, lineterminator="\n").writerows([("text", "text_pair", "label"), *rows])
    random = np.random.default_rng(1)
    lines = ["image,label\n"]
    for i, size in enumerate([(21, 30), (33, 20), (16, 16), (9, 14)]):
        Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8)).save(TINY / f"{i}.png")
        lines.append(f"{i}.png,{LABELS[i]}\n")
    (TINY / "images.csv").write_text("".join(lines))


def wordpiece(kind, specials):
    words = [
        "the",
        "cat",
        "dog",
        "mat",
        "a",
        "is",
        "not",
        "on",
        "##s",
        "sat",
        "cafe",
        ".",
        ",",
        "?",
    ]
    vocab = {token: i for i, token in enumerate([*specials, *words, *"bcno", "##a", "##t", "##e"])}
    return kind(vocab=vocab, model_max_length=MAX_TOKENS)


def bert_tokenizer(kind=hf.BertTokenizer):
    return wordpiece(kind, ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])


def roberta_tokenizer():
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("a", "t"), ("Ġ", "c"), ("Ġc", "at")]
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *alphabet, *(a + b for a, b in merges), "<mask>"]
    vocab = {token: i for i, token in enumerate(tokens)}
    return hf.RobertaTokenizer(vocab=vocab, merges=merges, model_max_length=MAX_TOKENS)


def unigram_tokenizer():
    pieces = ["▁the", "▁cat", "▁dog", "▁", "at", "▁is", *"abcdeghimnorstu.,?"]
    vocab = [(token, 0.0) for token in ["<s>", "<pad>", "</s>", "<unk>"]]
    vocab += [(piece, -2 - 0.13 * i) for i, piece in enumerate(pieces)] + [("<mask>", 0.0)]
    return hf.XLMRobertaTokenizer(vocab=vocab, model_max_length=MAX_TOKENS)


def randomize(model):
    """Gains start at 1 and biases at 0, where mixing them up would go unnoticed."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            noise = 0.25 * torch.randn_like(tensor)
            tensor += noise.abs() if name.endswith("running_var") else noise


def record(folder, model, run, trains=True):
    model.double().eval()
    expected = {"output": run().detach().float().flatten(0, -2).contiguous()}
    if trains:
        optimizer = torch.optim.SGD(model.train().parameters(), LEARNING_RATE)
        for _ in range(3):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(run(), torch.tensor(LABELS)).backward()
            optimizer.step()
        with tempfile.TemporaryDirectory() as trained:
            model.float().save_pretrained(trained)
            tensors = load_file(Path(trained) / "model.safetensors")
        expected |= {"trained/" + name: tensor for name, tensor in tensors.items()}
    save_file(expected, folder / "expected.safetensors")


def text_model(name, kind, tokenizer, **settings):
    model = kind(kind.config_class(vocab_size=len(tokenizer), **CLASSES, **settings))
    randomize(model)
    model.save_pretrained(TINY / name)
    tokenizer.save_pretrained(TINY / name)
    batch = tokenizer(*zip(*TEXTS, strict=True), padding=True, truncation=True, return_tensors="pt")
    tags_tokens = "Token" in kind.__name__

    def run():
        logits = model(**batch).logits
        return logits[batch.attention_mask.bool()] if tags_tokens else logits

    record(TINY / name, model, run, trains=not tags_tokens)


def sentence_model(name):
    tokenizer = bert_tokenizer()
    encoder = hf.BertModel(hf.BertConfig(vocab_size=len(tokenizer), **TEXT_ENCODER))
    randomize(encoder)
    with tempfile.TemporaryDirectory() as plain:
        encoder.save_pretrained(plain)
        tokenizer.save_pretrained(plain)
        parts = [modules.Transformer(plain, max_seq_length=12), modules.Pooling(8, "max")]
        model = SentenceTransformer(modules=[*parts, modules.Dense(8, 5), modules.Normalize()])
        model.save_pretrained(str(TINY / name), create_model_card=False)
        batch = model.preprocess([list(pair) for pair in TEXTS])
        record(TINY / name, model, lambda: model(dict(batch))["sentence_embedding"])


def image_model(name, kind, processor, **settings):
    model = kind(kind.config_class(**CLASSES, **settings))
    randomize(model)
    model.save_pretrained(TINY / name)
    processor.save_pretrained(TINY / name)
    images = [Image.open(TINY / f"{i}.png") for i in range(len(LABELS))]
    pixels = processor(images, return_tensors="pt").pixel_values.double()
    output = "logits" if "Classification" in kind.__name__ else "pooler_output"
    record(TINY / name, model, lambda: model(pixels)[output])


def as_older_libraries_saved_it(folder):
    """Shards with `gamma` and `beta` in their names, and a vocab.txt in place of tokenizer.json."""
    tensors = load_file(folder / "model.safetensors")
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in tensors.items()
    }
    shard_of = {name: f"model-{i % 2 + 1}-of-2.safetensors" for i, name in enumerate(tensors)}
    for shard in set(shard_of.values()):
        save_file({n: t for n, t in tensors.items() if shard_of[n] == shard}, folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))
    vocab = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    (folder / "vocab.txt").write_text("".join(t + "\n" for t in sorted(vocab, key=vocab.get)))
    (folder / "model.safetensors").unlink()
    (folder / "tokenizer.json").unlink()


def main():
    shutil.rmtree(TINY, ignore_errors=True)
    TINY.mkdir()
    torch.manual_seed(1)
    write_samples()
    text_model("bert", hf.BertForSequenceClassification, bert_tokenizer(), **TEXT_ENCODER)
    as_older_libraries_saved_it(TINY / "bert")
    text_model("bert_tagger", hf.BertForTokenClassification, bert_tokenizer(), **TEXT_ENCODER)
    sentence_model("bert_sentences")
    text_model(
        "distilbert",
        hf.DistilBertForSequenceClassification,
        bert_tokenizer(hf.DistilBertTokenizer),
        **{"dim": 8, "n_layers": 2, "n_heads": 2, "hidden_dim": 12, "max_position_embeddings": 32},
        **{"dropout": 0.0, "attention_dropout": 0.0, "seq_classif_dropout": 0.0},
    )
    roberta = {**TEXT_ENCODER, "type_vocab_size": 1}
    text_model("roberta", hf.RobertaForSequenceClassification, roberta_tokenizer(), **roberta)
    text_model(
        "xlm_roberta", hf.XLMRobertaForSequenceClassification, unigram_tokenizer(), **roberta
    )
    mpnet_tokenizer = wordpiece(hf.MPNetTokenizer, ["<s>", "<pad>", "</s>", "[UNK]", "<mask>"])
    text_model("mpnet", hf.MPNetForSequenceClassification, mpnet_tokenizer, **TEXT_ENCODER)

    vit = {**TRANSFORMER, "patch_size": 4, "image_size": 12}
    stretch = hf.ViTImageProcessorPil(size={"height": 12, "width": 12})
    image_model("vit", hf.ViTForImageClassification, stretch, intermediate_size=12, **vit)
    crop = hf.BitImageProcessorPil(
        size={"shortest_edge": 15}, crop_size={"height": 12, "width": 12}
    )
    image_model("dinov2", hf.Dinov2Model, crop, **vit)
    image_model("dinov2_resized", hf.Dinov2Model, crop, **{**vit, "image_size": 20})
    for name, layer_type, sizes in [
        ("resnet", "bottleneck", [8, 16]),
        ("resnet_basic", "basic", [4, 6]),
    ]:
        image_model(
            name,
            hf.ResNetForImageClassification,
            hf.ConvNextImageProcessorPil(size={"shortest_edge": 20}),
            **{
                "embedding_size": 4,
                "hidden_sizes": sizes,
                "depths": [2, 1],
                "layer_type": layer_type,
            },
        )
    for path in TINY.glob("*/**/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
