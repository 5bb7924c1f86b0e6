"""A split in the files that a training framework reads."""
