"""One job of published.py in one peer. It prints the milliseconds that the job took."""

import csv
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import MINILM, THREADS, milliseconds

BATCH_SIZE = 32
# From padded ids and their mask to each token's vector.
Encoder = Callable[[Any, Any], Any]


def onnx_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return onnxruntime.InferenceSession(path, options)


def onnx_runtime_encoder(folder: Path, int8: bool) -> Encoder:
    from huggingface_hub import hf_hub_download
    from onnxruntime import quantization
    from onnxruntime.transformers import optimizer

    path, quantized = folder / "minilm.onnx", folder / "minilm-int8.onnx"
    if not path.exists():
        graph = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        optimizer.optimize_model(graph, num_heads=12, hidden_size=384).save_model_to_file(str(path))
        quantization.quantize_dynamic(
            path,
            quantized,
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": 1},
        )
    session = onnx_session(quantized if int8 else path)
    names = ("input_ids", "attention_mask", "token_type_ids")
    return lambda ids, mask: session.run(
        None, dict(zip(names, (ids, mask, np.zeros_like(ids)), strict=True))
    )[0]


def ctranslate2_encoder(folder: Path, int8: bool) -> Encoder:
    import ctranslate2

    path = str(folder / "minilm_ctranslate2")
    if not Path(path).exists():
        ctranslate2.converters.TransformersConverter(MINILM).convert(path)
    dtype = "int8" if int8 else "float32"
    model = ctranslate2.Encoder(path, compute_type=dtype, intra_threads=THREADS)

    def encode(ids: Any, mask: Any) -> Any:
        unpadded = [row[used == 1].tolist() for row, used in zip(ids, mask, strict=True)]
        return np.asarray(model.forward_batch(unpadded).last_hidden_state)

    return encode


def pytorch_encoder(_folder: Path, _int8: bool) -> Encoder:
    import torch
    import transformers

    torch.set_num_threads(THREADS)
    torch.set_grad_enabled(False)
    model = transformers.AutoModel.from_pretrained(MINILM)
    return lambda ids, mask: model(torch.tensor(ids), torch.tensor(mask))[0].numpy()


ENCODERS = {
    "PyTorch": pytorch_encoder,
    "ONNX Runtime": onnx_runtime_encoder,
    "CTranslate2": ctranslate2_encoder,
}


def sorted_batches(texts: list[str], tokenizer: Any) -> list[tuple[Any, Any]]:
    """Texts of like length go together, so that the peer computes little padding."""
    # For one text, encode_batch would only add the cost of its threads.
    encoded = tokenizer.encode_batch(texts) if len(texts) > 1 else [tokenizer.encode(texts[0])]
    rows = sorted((each.ids for each in encoded), key=len)
    batches = []
    for start in range(0, len(rows), BATCH_SIZE):
        batch = rows[start : start + BATCH_SIZE]
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
        batches.append((ids, np.sign(ids)))
    return batches


def minilm_tokenizer() -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_pretrained(MINILM)
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    return tokenizer


def time_embedding(encode: Encoder, texts: list[str], one_by_one: bool) -> float:
    tokenizer = minilm_tokenizer()

    def embed(some: list[str]) -> None:
        for ids, mask in sorted_batches(some, tokenizer):
            sums = np.einsum("btd,bt->bd", encode(ids, mask), mask.astype(np.float32))
            sums /= np.linalg.norm(sums, axis=1, keepdims=True)

    embed(texts[:BATCH_SIZE])
    if one_by_one:
        return statistics.median(milliseconds(partial(embed, [text])) for text in texts)
    return milliseconds(lambda: embed(texts))


def time_training_step(texts: list[str], classes: int) -> float:
    import torch
    import transformers

    torch.set_num_threads(THREADS)
    kind = transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(MINILM, num_labels=classes).train()
    adamw = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    batches = sorted_batches(texts, minilm_tokenizer())

    def train(some: list[tuple[Any, Any]]) -> None:
        for ids, mask in some:
            labels = torch.randint(classes, (len(ids),))
            model(torch.tensor(ids), torch.tensor(mask), labels=labels).loss.backward()
            adamw.step()
            adamw.zero_grad()

    train(batches[:1])
    return milliseconds(lambda: train(batches)) / len(batches)


def time_image(path: Path) -> float:
    session = onnx_session(path)
    image = {"image": np.random.default_rng(1).random((1, 3, 224, 224), np.float32)}
    return statistics.median(milliseconds(lambda: session.run(None, image)) for _ in range(100))


def main(job: str, peer: str, folder: Path) -> None:
    if job == "image":
        print(time_image(folder / "resnet18.onnx"))
        return
    name, _, dtype = job.partition("-")
    with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows]
    if job == "finetune":
        print(time_training_step(texts, len({row["category"] for row in rows})))
    else:
        encoder = ENCODERS[peer](folder, dtype == "int8")
        print(time_embedding(encoder, texts, one_by_one=name == "query"))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
