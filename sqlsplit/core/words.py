"""Figures in sentences, and users' text in print."""

import re

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # After a line's end, LaTeX would take these for options.
    **{sign: f"{{{sign}}}" for sign in "[*"},
}


def counted(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'' if size == 1 else 's'}"


def legible(text: str) -> str:
    """With nothing that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def latex(text: str) -> str:
    """Text that LaTeX prints as it is. It would join hyphens into a dash."""
    escaped = text.translate(str.maketrans(_LATEX))
    return re.sub("--+", lambda hyphens: "-{}" * len(hyphens[0]), escaped)
