"""The web page and the HTTP API. Their public face is `glossary-rag serve` and the routes in docs/api.md."""
