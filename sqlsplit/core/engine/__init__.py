"""Renders the templates under sql/ as steps, and runs them on DuckDB."""
