"""Files become elements (one reader for each format), and elements become passages (chunking)."""
