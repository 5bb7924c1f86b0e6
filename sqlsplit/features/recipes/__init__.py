"""Splits that travel: recipes, the papers' own, descriptions, and other tools' parts."""
