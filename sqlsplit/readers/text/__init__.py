"""Logs in text: delimited files, JSON, and a time column of text in any other source."""

from sqlsplit.readers.text.loading import from_text, with_parsed_time

__all__ = ["from_text", "with_parsed_time"]
