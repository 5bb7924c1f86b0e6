"""A source's rows, numbered: the engine sees a view, and the user gets Arrow back."""
