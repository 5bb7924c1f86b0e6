"""A source with its keys, its clock and its cleaning steps: what a protocol splits."""
