"""Renders the templates under sql/ and runs them. Nothing else talks to DuckDB or Spark."""
