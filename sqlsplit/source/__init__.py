"""Turns whatever a user has into `Rows`: a numbered snapshot with its key columns found."""
