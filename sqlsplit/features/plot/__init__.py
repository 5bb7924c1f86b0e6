"""Pictures of a split: a matplotlib figure, and an HTML report that needs no matplotlib."""
