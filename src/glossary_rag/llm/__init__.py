"""The language model: one protocol, and back ends for the CPU, for CUDA and for a remote server."""

import json
from typing import Literal

from glossary_rag.device import choose_device
from glossary_rag.errors import ModelError
from glossary_rag.hub import model_folder
from glossary_rag.llm.protocol import LanguageModel, Message, ModelInfo
from glossary_rag.settings import Settings

__all__ = ["LanguageModel", "Message", "ModelInfo", "load_model"]


def load_model(settings: Settings) -> LanguageModel:
    from glossary_rag.llm.onnx_model import OnnxModel

    return OnnxModel(settings.model or "HuggingFaceTB/SmolLM2-360M-Instruct", settings)
