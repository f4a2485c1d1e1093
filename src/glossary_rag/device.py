"""Choosing between the GPU and the CPU."""

from typing import Literal

from glossary_rag.settings import Settings


def choose_device(settings: Settings) -> Literal["cpu", "cuda"]:
    import torch

    return "cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu"
