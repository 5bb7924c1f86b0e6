"""Which templates make up each protocol, cleaning step and filter."""
