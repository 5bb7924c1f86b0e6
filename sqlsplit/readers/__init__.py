"""Turns whatever a user has, other than an Arrow table, into the rows of the core."""
