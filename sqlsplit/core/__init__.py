"""The thin wrapper: Arrow in, SQL, Arrow out. It has five ideas, and a folder for each.

step   A template of sql/, rendered and given a name in the engine (engine/).
rows   A source's rows, numbered by their position (rows/).
log    Rows with their key columns, less those that cleaning removed (log/).
rule   A chain of steps that says which rows of a log to take away, and why (rules/).
split  A log, with an outcome for each row that is not train (split/).

speed.py holds every decision that is there for speed alone, and can be skipped on a first reading.
"""
