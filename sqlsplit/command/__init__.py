"""The `sqlsplit` command and the macro file, both derived from the library's signatures."""
