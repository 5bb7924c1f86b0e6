"""Users' text as LaTeX that pdfTeX prints with no package."""

from __future__ import annotations

import re
import unicodedata

# The small letters, and those capitals that differ from Latin ones. Unicode writes LAMDA.
_GREEK = {
    letter: (name.title() if letter.isupper() else name.lower())
    for letter in "αβγδεζηθικλμνξπρσςτυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
} | {"ς": "varsigma"}
_SYMBOLS = {"±": "pm", "†": "dagger", "↑": "uparrow", "↓": "downarrow", "→": "rightarrow"}
_SYMBOLS |= {"≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty", "·": "cdot", "\xd7": "times"}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l"}
_LETTERS |= {"Ł": "L", "\u0131": "i", "\u2013": "textendash", "—": "textemdash"}
_LETTERS |= {"\u2018": "textquoteleft", "\u2019": "textquoteright"}
_LETTERS |= {"“": "textquotedblleft", "”": "textquotedblright"}
_LETTERS |= {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_LETTERS |= {"<": "textless", ">": "textgreater", "|": "textbar", "'": "textquotesingle"}
_SIGNS = {
    **{sign: f"$\\{name}$" for sign, name in (_GREEK | _SYMBOLS).items()},
    **{sign: f"\\{name}{{}}" for sign, name in _LETTERS.items()},
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # After a line's end, LaTeX would take these for options.
    **{sign: f"{{{sign}}}" for sign in "[*"},
}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvc", strict=True))


def latex(text: str) -> str:
    """What the standard fonts lack is shown by its number, as <U+4E2D>."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    # LaTeX would join hyphens into a dash.
    return re.sub("--+", lambda hyphens: "-{}" * len(hyphens[0]), escaped)


def _character(character: str) -> str:
    if character in _SIGNS or (character.isascii() and character.isprintable()):
        return _SIGNS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        place = unicodedata.decomposition(character).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(place, "")
        return f"{command}{{{latex(plain)}}}"
    return rf"\textless{{}}U+{ord(character):04X}\textgreater{{}}"


def as_code(text: str, format: str) -> str:
    """A name or an expression within a paragraph of LaTeX, or else of Markdown."""
    line = " ".join(text.splitlines())
    if format == "latex":
        return rf"\texttt{{{latex(line)}}}"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " if "`" in text else ""
    return f"{fence}{space}{line}{space}{fence}"
