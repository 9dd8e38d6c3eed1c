#!/usr/bin/env python3
"""Remakes the files in references/. It needs torch, transformers, numpy and safetensors."""

import zlib
from pathlib import Path

import torch

import attention_cases  # noqa: F401
import image_cases  # noqa: F401
import layer_cases  # noqa: F401
import retrieval_cases  # noqa: F401
import sequence_cases  # noqa: F401
import table_cases  # noqa: F401
import training_cases  # noqa: F401
import vision_transformer_cases  # noqa: F401
from case import CASES, Case


def main() -> None:
    folder = Path(__file__).parent / "references"
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.safetensors"):
        stale.unlink()
    for name, describe in CASES.items():
        torch.manual_seed(zlib.crc32(name.encode()))  # So that a new case changes no other.
        c = Case()
        describe(c)
        if "losses" not in c.tensors:
            c.record_gradients()
            if c.has_eval_mode or any(key.endswith(".running_mean") for key in c.tensors):
                c.record_predictions(describe)
        c.save(folder / f"{name}.safetensors")
    print(f"wrote {len(CASES)} files to {folder} with PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
