"""Which templates make up each protocol, cleaning step and filter, and how an engine runs them."""
