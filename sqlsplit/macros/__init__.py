"""The rules as table macros for the DuckDB CLI."""
