"""From passages to a checked answer: what is asked, which sentences answer it, and whether they really do."""
