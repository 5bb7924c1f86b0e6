"""The `sqlsplit` command. Its flags follow from the library's signatures."""
