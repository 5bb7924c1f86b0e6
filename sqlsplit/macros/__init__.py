"""Generates the macro file, the dbt package and the scripts from the rules."""
