"""Converted models on disk: made once, and never seen half written."""

import hashlib
import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from glossary_rag.errors import ModelError
from glossary_rag.llm.failures import first_line

log = logging.getLogger(__name__)

FORMAT = 1  # raise it whenever the graph changes


def converted_folder(name: str, source: Path, cache: Path) -> Path:
    """Where the model's conversion belongs. New weights or a new format get a new folder."""
    files = sorted([*source.glob("*.safetensors"), source / "config.json"])
    identity = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    label = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(name).name)
    return cache / "models" / f"{label}-int8-v{FORMAT}-{digest}"


def ensure_converted(name: str, source: Path, cache: Path) -> Path:
    """Return the folder of the converted model, converting it if nobody has yet."""
    target = converted_folder(name, source, cache)
    try:
        if not target.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.is_dir():  # another process may have made it while this one waited
                    _convert(name, source, target)
    except OSError as error:
        raise ModelError(
            f"Can't write the converted model in {cache}: {error.strerror}. Set 'cache' to a writable folder."
        ) from error
    return target


def _convert(name: str, source: Path, target: Path) -> None:
    log.info("Converting %s to int8 (once).", name)
    partial = Path(f"{target}.partial")
    partial.mkdir(exist_ok=True)
    try:
        # A process of its own gives back the memory that conversion takes. -P keeps the working
        # folder's files from shadowing its imports.
        command = [sys.executable, "-P", "-m", "glossary_rag.llm.onnx_convert", str(source), str(partial)]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, errors="replace", check=False)
        if result.returncode:
            cause = first_line(result.stdout or f"the converter ended with status {result.returncode}")
            raise ModelError(
                f"Can't convert '{name}': {cause}. Check the free memory and disk space, or set backend: torch."
            )
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
