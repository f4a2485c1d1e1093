"""The P-cost calculator. It imports no machine-learning library."""

from glossary_rag.calculator.calls import calculate, describe_tools
from glossary_rag.calculator.catalog import load_catalog
from glossary_rag.calculator.summary import summarize

__all__ = ["calculate", "describe_tools", "load_catalog", "summarize"]
