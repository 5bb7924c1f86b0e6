"""What a model takes from a split, and the metrics for what it gives back.

preparing.py makes a task, and task.py chains its steps of sql/evaluation/. The other modules read
from it: inputs.py for a model, ranking.py and scoring.py for what the model returns.
"""
