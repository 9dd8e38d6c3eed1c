"""Trains, fine-tunes and runs neural networks. docs/python.md is the manual."""

from pathlib import Path

from paddle_lite._commands import load, run, train
from paddle_lite._generation import Reasoning, Text, ToolCall
from paddle_lite._model import Index, Match, Model
from paddle_lite._native import Error
from paddle_lite._store import Document, Hit, Store

EXAMPLES = Path(__file__).parent / "examples"
"""The folder with the example configs, such as `text_classifier.prototxt`."""

__all__ = [
    "EXAMPLES",
    "Document",
    "Error",
    "Hit",
    "Index",
    "Match",
    "Model",
    "Reasoning",
    "Store",
    "Text",
    "ToolCall",
    "load",
    "run",
    "train",
]
