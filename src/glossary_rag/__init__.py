"""A local assistant for AI infrastructure: every answer is cited, computed or declined."""

import os

# These libraries report usage unless told not to, and read the switch when first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
