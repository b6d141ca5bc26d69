"""Writes the exported files, and deletes those that the .blend file no longer exports.

Each exported file lists the .blend files that export it. A list inside the .blend file would not do:
Save As would copy it, and the copy would then delete the files of the original.
"""

import os
from pathlib import Path

import bpy

from . import glb
from .program import Json
from .report import Report

SOURCES = "scenebake_sources"

# What was exported while the .blend file had no name to put in that list.
_written_unsaved: set[Path] = set()


def write(assets: Path, name: str, gltf: Json, chunks: bytes) -> bool:
    """Returns whether the file has changed. An unchanged one is left alone, so that a game does not reload it."""
    file = assets / name
    sources = _other_sources(assets, file)
    if bpy.data.filepath:
        sources.append(_own_name(assets))
    else:
        _written_unsaved.add(file)
    _set_sources(gltf, sources)
    data = glb.pack(gltf, chunks)
    if file.exists() and file.read_bytes() == data:
        return False
    _replace(file, data)
    return True


def delete_old(assets: Path, wanted: set[Path], report: Report) -> None:
    """Deletes the files of this .blend file's levels and prefabs that were renamed, unmarked or deleted."""
    for file in sorted([*assets.rglob("*.prefab.glb"), *assets.rglob("*.scene.glb")]):
        if file in wanted or not _is_own(assets, file):
            continue
        _written_unsaved.discard(file)
        others = _other_sources(assets, file)
        if not others:
            file.unlink()
            continue
        with file.open("rb") as stream:
            gltf, chunks = glb.read_json(stream), stream.read()
        _set_sources(gltf, others)
        _replace(file, glb.pack(gltf, chunks))
        report.warn(f"`{file.name}` is not deleted, because `{Path(others[0]).name}` also exports it")


def forget() -> None:
    _written_unsaved.clear()


def _is_own(assets: Path, file: Path) -> bool:
    if file in _written_unsaved:
        return True
    return bool(bpy.data.filepath) and _own_name(assets) in _sources(file)


def _own_name(assets: Path) -> str:
    """The path of the .blend file from the asset folder, which is the same in each clone of the game."""
    try:
        return Path(os.path.relpath(Path(bpy.data.filepath).resolve(), assets.resolve())).as_posix()
    except ValueError:
        # On Windows, no relative path leads to another drive.
        return Path(bpy.data.filepath).as_posix()


def _sources(file: Path) -> list[str]:
    try:
        with file.open("rb") as stream:
            return [str(source) for source in glb.read_json(stream)["asset"]["extras"][SOURCES]]
    except (OSError, ValueError, KeyError, TypeError):
        # The file is new or another tool's. If it is damaged, the bake says so.
        return []


def _other_sources(assets: Path, file: Path) -> list[str]:
    own = _own_name(assets) if bpy.data.filepath else ""
    return [source for source in _sources(file) if source != own and (assets / source).exists()]


def _set_sources(gltf: Json, sources: list[str]) -> None:
    if sources:
        gltf["asset"].setdefault("extras", {})[SOURCES] = sorted(sources)


def _replace(file: Path, data: bytes) -> None:
    """Writes by a rename, so that a running game never reads half a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    staged = file.with_name(f".{file.name}.tmp")
    staged.write_bytes(data)
    os.replace(staged, file)
