"""Where the built-in corpus, the index and converted models live."""

from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = _PACKAGE.parents[1]
_INSTALLED = (_PACKAGE / "corpus").is_dir()  # only the wheel carries the corpus inside the package


def corpus_folder() -> Path:
    return (_PACKAGE if _INSTALLED else _CHECKOUT) / "corpus"


def default_index_folder() -> Path:
    return (user_data_path("glossary-rag") if _INSTALLED else _CHECKOUT) / "index"


def default_cache_folder() -> Path:
    return user_cache_path("glossary-rag")
