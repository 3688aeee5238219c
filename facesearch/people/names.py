"""Looks people up by what the user typed."""

import difflib
import re
from numbers import Integral

from facesearch.checks import check_type
from facesearch.errors import PersonError
from facesearch.indexer import people
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit
from facesearch.text import LONGEST_NAME, name_key, tidy_name

type Who = int | str
"""A person's id or name. In text, `#7` is always an id."""


def checked(name: str) -> str:
    """A name that the user typed."""
    check_type("a name", name, str, "text")
    if len(name) > LONGEST_NAME:
        raise PersonError(f"a name can have at most {LONGEST_NAME} characters")
    if not name_key(name):
        raise PersonError("a name cannot be empty")
    return tidy_name(name)


def person_called(changes: Edit, name: str) -> int:
    """The person with this tidy name, who is made if there is none."""
    person = people.person_with_key(changes.connection, name_key(name))
    if person is None:
        (person,) = changes.add_people(1)
        changes.set_name(person, name, name_key(name))
    return person


def resolve(connection: Connection, who: Who) -> int:
    check_type("a person", who, str | Integral, "a name or an id")
    if len(text := str(who).strip()) > LONGEST_NAME:
        raise PersonError(f"a name can have at most {LONGEST_NAME} characters")
    number = re.fullmatch(r"(#?)([0-9]{1,18})", text)
    found: set[int | None] = set()
    if number and people.is_person(connection, int(number[2])):
        found.add(int(number[2]))
    if isinstance(who, str) and not (number and number[1]):
        found.add(people.person_with_key(connection, name_key(text)))
    ids = sorted(person for person in found if person is not None)
    if len(ids) > 1:
        raise PersonError(f"{text} is both an id and a name; say #{ids[0]} or #{ids[1]}")
    if ids:
        return ids[0]
    known = people.named(connection)
    if number:
        near = sorted(known, key=lambda key: abs(known[key][0] - int(number[2])))
    else:
        near = [key for key in known if name_key(text) in key]
        near += difflib.get_close_matches(name_key(text), known, cutoff=0.3)
    hints = [f"{known[key][1]} (#{known[key][0]})" for key in list(dict.fromkeys(near))[:3]]
    hint = (
        f"nearest: {', '.join(hints)}" if hints else "`facesearch people list` shows who is known"
    )
    raise PersonError(f"no person {'has the id' if number else 'is called'} {text}; {hint}")
