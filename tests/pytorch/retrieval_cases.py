"""The losses for two towers and for very many classes."""

import ctypes

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import SAMPLES, Case, case

BOTH = [False, True]


def draws(layer: str, rows: range, choices: int) -> Tensor:
    """The ids that math/philox.h gives a layer at step 0 of seed 1."""
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    xxh64.restype = ctypes.c_uint64
    use = f"layer {layer}".encode()
    word = 2**32
    ids = []
    for row in rows:
        key1, key0 = divmod(xxh64(use, len(use), 1), word)
        c0, c1, c2, c3 = 0, row, 0, 0
        for _ in range(10):  # Philox 4x32.
            high0, low0 = divmod(0xD2511F53 * c0, word)
            high1, low1 = divmod(0xCD9E8D57 * c2, word)
            c0, c1, c2, c3 = high1 ^ c1 ^ key0, low1, high0 ^ c3 ^ key1, low0
            key0, key1 = (key0 + 0x9E3779B9) % word, (key1 + 0xBB67AE85) % word
        ids.append((c1 * word + c0) * choices // word**2)
    return torch.tensor(ids)


def frequencies(c: Case, layer: str, items: int) -> Tensor:
    """Gives the layer counts, as if from earlier steps."""
    counts = torch.randint(30, (items,)).double()
    c.tensors[f"{layer}.counts"] = torch.cat([counts, counts.sum()[None]])
    return (counts + 1) / (counts + 1).sum()


def pick_own(logits: Tensor, ids: Tensor | None) -> Tensor:
    """Row i's right answer is column i. With ids, other columns of the same id are left out."""
    rows = len(logits)
    if ids is not None:
        repeats = (ids[:rows, None] == ids) & ~torch.eye(*logits.shape, dtype=torch.bool)
        logits = logits.masked_fill(repeats, -torch.inf)
    return F.cross_entropy(logits, torch.arange(rows))


@case()
def in_batch_softmax_without_ids(c: Case) -> None:
    mean = pick_own(2.5 * c.floats("q", 4) @ c.floats("v", 4).T, None)
    c.loss("loss", "in_batch_softmax", "q v", mean, "in_batch_softmax { scale: 2.5 }", weight=0.5)


@case()
def in_batch_softmax_with_hard_negatives(c: Case) -> None:
    queries, items, negatives = (c.floats(name, 4) for name in "qvn")
    mean = pick_own(2.5 * queries @ torch.cat([items, negatives]).T, None)
    c.loss("loss", "in_batch_softmax", "q v n", mean, "in_batch_softmax { scale: 2.5 }")


@case(masked=BOTH, corrected=BOTH)
def in_batch_softmax(c: Case, masked: bool, corrected: bool) -> None:
    logits = 1.5 * c.floats("q", 4) @ c.floats("v", 4).T
    ids = c.ids("item", SAMPLES - 2, first_id=1)  # So that some repeat.
    if corrected:
        logits = logits - frequencies(c, "loss", SAMPLES - 2)[ids].log()
    options = f"scale: 1.5 mask_repeats: {masked} correct_frequency: {corrected}"
    mean = pick_own(logits, ids if masked else None)
    c.loss("loss", "in_batch_softmax", "q v item", mean, f"in_batch_softmax {{ {options} }}")


@case(sequence=BOTH, bias=BOTH)
def sampled_softmax(c: Case, sequence: bool, bias: bool) -> None:
    classes, samples = 9, 6
    x = c.floats("x", 4, sequence=sequence)
    labels = c.ids("label", classes, first_id=1, sequence=sequence)
    rows = len(labels)
    ids = torch.cat([labels, draws("loss", range(rows, rows + samples), classes)])
    expected = rows * frequencies(c, "loss", classes) + samples / classes
    logits = c.module("loss", nn.Linear(4, classes, bias=bias))(x) - expected.log()
    options = f"bias: {bias} sampled_softmax {{ samples: {samples} }}"
    c.loss("loss", "sampled_softmax", "x label", pick_own(logits[:, ids], ids), options)


@case(sequence=BOTH)
def triplet_loss(c: Case, sequence: bool) -> None:
    a, p, n = (c.floats(name, 4, sequence=sequence) for name in "apn")
    mean = F.triplet_margin_loss(a, p, n, margin=0.5)
    c.loss("loss", "triplet_loss", "a p n", mean, "triplet_loss { margin: 0.5 }")
