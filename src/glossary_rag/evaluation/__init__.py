"""Answer a question file and score the answers. The public face is `glossary-rag eval`."""
