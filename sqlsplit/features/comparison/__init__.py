"""Runs, and their comparison: intervals, tests, a gate, and the table in print."""
