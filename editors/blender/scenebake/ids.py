"""Gives objects the ids by which a saved game knows them after a rename."""

import uuid
from typing import Any

import bpy

from . import documents

# For each id, what tells the object that had it first from its copies.
_owners: dict[str, int] = {}


def _identity(thing: Any) -> int:
    return int(getattr(thing, "session_uid", None) or thing.as_pointer())


def _original_first(thing: Any) -> tuple[bool, str]:
    return _owners.get(str(thing.get("id"))) != _identity(thing), thing.name


def give() -> None:
    """Gives each object an id. A copy has its original's, and gets a new one."""
    for document in documents.all_documents():
        taken = set()
        for thing in sorted(documents.contents_of(document.source).objects, key=_original_first):
            if not thing.library and ("id" not in thing or str(thing["id"]) in taken):
                thing["id"] = str(uuid.uuid4())
            taken.add(str(thing.get("id")))
    note_owners()


def note_owners() -> None:
    for thing in bpy.data.objects:
        if "id" in thing:
            _owners[str(thing["id"])] = _identity(thing)
