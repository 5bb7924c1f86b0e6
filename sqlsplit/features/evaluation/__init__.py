"""What a model takes from a split, and the metrics for what it gives back.

task.py chains the steps of sql/evaluation/. The other modules read from it: inputs.py for a model,
lists.py and scoring.py for what the model returns.
"""
