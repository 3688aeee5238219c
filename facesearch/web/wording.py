"""Puts the library's messages, which speak of commands and ids, into the page's own words."""

import re

from facesearch.text import printable

_GONE = "This person has been merged with another or forgotten, perhaps in another tab."
_REWORDED = {
    r"^no person has the id": _GONE,
    r"^face \d+ is not one of": "That face is no longer this person's. It may have been moved in "
    "another tab.",
    r"^no face has that id": "That face is no longer in the library.",
    r"^the gallery .*(is empty|has no folders)": "The library is empty. Add a folder first.",
    r"^the gallery .* holds no faces": "No faces have been found in the library yet.",
    r"^another facesearch is changing": "Another facesearch is changing the library. Try again "
    "when it has finished.",
    r"database or disk is full": "The disk that holds the library is full, so nothing was changed. "
    "Free some space and try again.",
    r"readonly database": "The disk that holds the library is read-only, so nothing was changed.",
}
_ADVICE_TO_RUN_A_COMMAND = re.compile(r"; [^;]*`(facesearch|people) [^;]*$")
_UNNAMED = re.compile(r"(?<= )#\d+\b")


def clause(message: str) -> str:
    text = _ADVICE_TO_RUN_A_COMMAND.sub("", printable(message))
    return text.replace("; the status says why", "; Library says why")


def sentence(error: Exception) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    for pattern, reworded in _REWORDED.items():
        if re.search(pattern, message):
            return reworded
    text = clause(message).removeprefix("the photo: ")
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def edit(summary: str) -> str:
    """An edit's summary, which calls a person with no name by their id."""
    return _UNNAMED.sub("an unnamed person", summary)
