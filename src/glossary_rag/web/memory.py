"""Keeping a long-running server's memory flat. Left alone, glibc keeps what each thread has freed."""

import ctypes
import os
import platform

M_ARENA_MAX = -8  # from malloc.h

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_flat() -> None:
    """Call before the models load."""
    # torch would keep a compiled kernel for each length of text that it meets.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "16")
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def return_free_pages() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
