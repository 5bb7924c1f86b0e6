"""Written splits: their files, their manifest, and the way back to a `Split`."""
