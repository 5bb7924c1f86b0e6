"""What a model takes from a split, and the metrics for what it gives back."""
