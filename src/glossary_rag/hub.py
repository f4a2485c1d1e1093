"""Finding a model's files: a folder, the local cache, and only then the Hugging Face Hub."""

import logging
from pathlib import Path

from glossary_rag.errors import ModelError

log = logging.getLogger(__name__)

# Repositories often hold the same weights in several formats; these are the files that are read.
NEEDED = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]
UNNEEDED = ["onnx/*", "openvino/*", "runs/*"]


def model_folder(name: str) -> Path:
    """Return the folder of a model. A cached model causes no connection. Raises ModelError."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    def fetch(offline: bool) -> Path:
        return Path(
            snapshot_download(name, allow_patterns=NEEDED, ignore_patterns=UNNEEDED, local_files_only=offline)
        )

    try:
        if any((folder := fetch(offline=True)).glob("*.safetensors")):
            return folder
    except (OSError, ValueError):
        pass  # not cached yet
    log.info("Fetching %s (once).", name)
    fix = "Check the name and the connection, or name a folder that holds the model."
    try:
        folder = fetch(offline=False)
    except Exception as error:  # the hub's client raises many kinds, from several libraries
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise ModelError(f"Can't fetch the model '{name}': {cause.rstrip('.')}. {fix}") from error
    if not any(folder.glob("*.safetensors")):
        raise ModelError(f"The model '{name}' has no safetensors weights. {fix}")
    return folder
