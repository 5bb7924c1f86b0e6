"""Which row went where, and the parts as rows, figures and SQL."""
