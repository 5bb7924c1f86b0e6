"""Generates the macro file, the dbt package and sql/README.md from the rules."""
