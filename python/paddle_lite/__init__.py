"""Trains, fine-tunes and runs neural networks. docs/python.md is the manual."""

from pathlib import Path

from paddle_lite._generation import GenerateOptions
from paddle_lite._model import Index, Match, Model, load
from paddle_lite._native import Error
from paddle_lite._training import train

EXAMPLES = Path(__file__).parent / "examples"
"""The folder with the example configs, such as `text_classifier.prototxt`."""

__all__ = ["EXAMPLES", "Error", "GenerateOptions", "Index", "Match", "Model", "load", "train"]
