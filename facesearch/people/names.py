"""Names: how they are kept, matched and looked up."""

import difflib
import re
import unicodedata
from typing import TypeAlias

from sqlalchemy import Connection, select

from facesearch.errors import PersonError
from indexer import people, schema

Who: TypeAlias = int | str
"""A person's id or name. In text, `#7` is always an id."""

LONGEST = 200
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def tidy(name: str) -> str:
    """A name from a file or a folder, made fit to keep. It may come out empty."""
    return unicodedata.normalize("NFC", " ".join(_NOT_TEXT.sub(" ", name).split()))[:LONGEST]


def key_of(name: str) -> str:
    """Equal for names that differ only in case, Unicode form, spacing or underscores."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tidy(name)).casefold())
    visible = "".join(c for c in folded if unicodedata.category(c) != "Cf")
    return " ".join(visible.replace("_", " ").replace("’", "'").split())


def checked(name: str) -> str:
    """A name that the user typed."""
    if len(name) > LONGEST:
        raise PersonError(f"a name can have at most {LONGEST} characters")
    if not key_of(name):
        raise PersonError("a name cannot be empty")
    return tidy(name)


def person_called(connection: Connection, name: str) -> int:
    """The person with this tidy name, who is made if there is none."""
    person = people.person_with_key(connection, key_of(name))
    if person is None:
        (person,) = people.add_people(connection, 1)
        people.set_name(connection, person, name, key_of(name))
    return person


def resolve(connection: Connection, who: Who) -> int:
    table, text = schema.people, str(who).strip()
    number = re.fullmatch(r"(#?)([0-9]{1,18})", text)
    found = set()
    if number:
        found.add(connection.scalar(select(table.c.id).where(table.c.id == int(number[2]))))
    if isinstance(who, str) and not (number and number[1]):
        found.add(people.person_with_key(connection, key_of(text)))
    ids = sorted(person for person in found if person is not None)
    if len(ids) > 1:
        raise PersonError(f"{text} is both an id and a name; say #{ids[0]} or #{ids[1]}")
    if ids:
        return ids[0]
    rows = connection.execute(select(table.c.key, table.c.id, table.c.name).where(table.c.key > ""))
    known = {row.key: row for row in rows}
    if number:
        near = sorted(known, key=lambda key: abs(known[key].id - int(number[2])))
    else:
        near = [key for key in known if key_of(text) in key]
        near += difflib.get_close_matches(key_of(text), known, cutoff=0.3)
    hints = [f"{known[key].name} (#{known[key].id})" for key in list(dict.fromkeys(near))[:3]]
    hint = (
        f"nearest: {', '.join(hints)}" if hints else "`facesearch people list` shows who is known"
    )
    raise PersonError(f"no person {'has the id' if number else 'is called'} {text}; {hint}")
