"""Decides which files a .blend file exports, and which objects belong in each."""

from dataclasses import dataclass
from typing import Any

import bpy

from .report import Report

# The properties with the asset names of a scene and of a collection.
LEVEL, PREFAB = "scenebake_level", "scenebake_prefab"


@dataclass
class Document:
    """One file to export. Its source is a scene for a level, and a collection for a prefab."""

    name: str
    source: Any

    @property
    def is_prefab(self) -> bool:
        return isinstance(self.source, bpy.types.Collection)

    @property
    def file(self) -> str:
        return f"{self.name}.prefab.glb" if self.is_prefab else f"{self.name}.scene.glb"


@dataclass
class Contents:
    """What a scene or a collection adds to a file."""

    objects: list[Any]
    # The prefab collections inside a collection. Blender shows them in each instance, so they are placed.
    prefabs: list[Any]


def prefab_of(owner: Any) -> str:
    """The asset name of what an object places, or nothing."""
    collection = _instanced(owner)
    stated = (collection and collection.get(PREFAB)) or owner.get("prefab", "")
    if isinstance(stated, bpy.types.ID):
        return str(stated.get(PREFAB) or stated.name)
    return str(stated)


def copied_collection(thing: Any) -> Any:
    """The collection whose objects an instance gets copies of. A placement of a prefab has none."""
    return None if prefab_of(thing) else _instanced(thing)


def _instanced(owner: Any) -> Any:
    return owner.instance_collection if getattr(owner, "instance_type", "") == "COLLECTION" else None


def contents_of(source: Any) -> Contents:
    is_scene = isinstance(source, bpy.types.Scene)
    objects: dict[Any, None] = {}
    prefabs: dict[Any, None] = {}
    _collect(source.collection if is_scene else source, objects, prefabs)
    if is_scene:
        # A scene is where the artist models a prefab. Only instances place it in the level.
        return Contents(list(objects), [])

    # Blender shows an object once, however many of the inner collections it is linked to.
    for prefab in list(prefabs):
        for thing in prefab.all_objects:
            objects.pop(thing, None)
        for inner in prefab.children_recursive:
            prefabs.pop(inner, None)
    return Contents(list(objects), list(prefabs))


def _collect(collection: Any, objects: dict[Any, None], prefabs: dict[Any, None]) -> None:
    objects.update(dict.fromkeys(collection.objects))
    for child in collection.children:
        if child.get(PREFAB):
            prefabs[child] = None
        else:
            _collect(child, objects, prefabs)


def reachable_from(source: Any) -> dict[Any, Contents]:
    """The contents of a scene or a collection, and of each collection that it has copies of at any depth."""
    found = {}
    pending = [source]
    while pending:
        current = pending.pop()
        if current in found:
            continue
        found[current] = contents_of(current)
        for thing in found[current].objects:
            if copied_collection(thing):
                pending.append(copied_collection(thing))
    return found


def all_documents() -> list[Document]:
    found = []
    for collection in bpy.data.collections:
        if collection.get(PREFAB) and not collection.library:
            found.append(Document(str(collection[PREFAB]), collection))
    for scene in bpy.data.scenes:
        if scene.get(LEVEL) and not scene.library:
            found.append(Document(str(scene[LEVEL]), scene))
    return found


def with_usable_names(documents: list[Document], report: Report) -> list[Document]:
    """Leaves out, with an error, each document that would overwrite another or leave the asset folder."""
    # Some file systems do not tell capitals from small letters.
    namesakes: dict[str, list[Document]] = {}
    for document in documents:
        namesakes.setdefault(document.file.lower(), []).append(document)

    usable = []
    for first, *others in namesakes.values():
        steps = first.name.split("/")
        if others:
            sources = " and ".join(f"`{it.source.name}`" for it in [first, *others])
            report.error(f"{sources} have the same asset name, `{first.name}`, and are not exported. Rename one")
        elif "\\" in first.name or ":" in first.name or any(not step or step.startswith(".") for step in steps):
            report.error(f"`{first.name}` is not exported, because an asset name must be a path such as `levels/cave`")
        else:
            usable.append(first)
    return usable


def innermost_first(documents: list[Document]) -> list[Document]:
    """Puts each prefab before the documents that place it, whose export asks for its parameters."""
    unvisited = {document.file: document for document in documents}
    ordered = []

    def visit(file: str) -> None:
        document = unvisited.pop(file, None)
        if document is None:
            return
        for contents in reachable_from(document.source).values():
            for thing in contents.objects:
                visit(f"{prefab_of(thing)}.prefab.glb")
            for prefab in contents.prefabs:
                visit(f"{prefab[PREFAB]}.prefab.glb")
        ordered.append(document)

    for document in documents:
        visit(document.file)
    return ordered
