"""The index and the search over it: a question becomes evidence."""
