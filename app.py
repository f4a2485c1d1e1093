"""Serve the web page and the API. The same as `glossary-rag serve`, with the same flags."""

import sys

from glossary_rag.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
