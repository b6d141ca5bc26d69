"""Exports the levels and the prefabs of a .blend file, and has the game's assets checked."""

import traceback
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import documents, fields, files, ids, losses, nodes, program, properties
from .documents import LEVEL, PREFAB, Document
from .program import Json
from .report import Report
from .stage import staged

__all__ = ["HANDLERS", "LEVEL", "PREFAB", "export_all", "problems"]

# The properties of a scene or a collection that are fields of the document itself.
HEADER = ("id", "params", "properties", "mixin", "layers", "extern_keys", "resources")

# Those of the last export.
problems: list[Json] = []
# A save must still delete the old files when the last level or prefab is gone.
_had_documents = False


def export_all() -> list[Path]:
    """Writes the files whose contents have changed, and returns them. A running game reloads just those."""
    global _had_documents
    program.forget()
    ids.give()
    assets = program.game() / program.describe()["assets"]
    report = Report()
    marked = documents.all_documents()
    usable = documents.with_usable_names(marked, report)
    # A name that was mistyped must not cost the file that has the right one.
    if len(usable) == len(marked):
        files.delete_old(assets, {assets / document.file for document in usable}, report)
        _had_documents = bool(marked)

    written = []
    for document in documents.innermost_first(usable):
        try:
            if files.write(assets, document.file, *_build(document, report)):
                written.append(assets / document.file)
        except Exception as failure:  # noqa: BLE001 - Whatever stops one file is listed, and the others are exported.
            report.error(f"`{document.file}` was not exported: {_describe(failure)}")
    program.forget()
    # The panel has room for only so many.
    problems[:] = sorted(report.problems() + program.check(), key=lambda problem: problem["severity"] != "error")
    return written


def _describe(failure: Exception) -> str:
    if isinstance(failure, program.Failure):
        return str(failure)
    traceback.print_exception(failure)
    # A failure of Blender's exporter has a whole traceback as its text. The panel gets just the cause.
    lines = [line for line in str(failure).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1] if lines else type(failure).__name__


def _build(document: Document, report: Report) -> tuple[Json, bytes]:
    """The JSON and the other chunks of a document's file."""
    with staged(document.source, report) as stage:
        losses.report_before_export(stage, document.source)
        shown = losses.places(stage)
        gltf, chunks = stage.export()
        losses.report_after_export(stage, gltf, shown)
        tops = nodes.assemble(gltf, stage, document.source)
    _drop_foreign_data_properties(gltf, report)
    _write_scene(gltf, document, tops, report)
    return gltf, chunks


def _drop_foreign_data_properties(gltf: Json, report: Report) -> None:
    """The bake also looks for components on meshes, materials, cameras and lights."""
    lights = gltf.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights", [])
    for item in [*gltf.get("meshes", []), *gltf.get("materials", []), *gltf.get("cameras", []), *lights]:
        if "extras" in item:
            item["extras"] = properties.without_foreign(item["extras"], "", "", report)


def _write_scene(gltf: Json, document: Document, tops: list[int], report: Report) -> None:
    """Adds the properties of the scene or the collection, and a prefab's root."""
    source = document.source
    header: Json = {"scenebake_add_on": 1}
    on_root: Json = {}
    for name, value in source.items():
        if name.split(".")[0] in HEADER:
            header[name] = properties.plain(value)
        elif not name.startswith("scenebake_") and name != "cycles":
            on_root[name] = properties.plain(value)
    on_root = properties.without_foreign(on_root, source.name, documents.prefab_of(source), report)

    scene = {"name": source.name, "extras": header, "nodes": tops}
    if document.is_prefab:
        gltf["nodes"].append({"name": source.name, "extras": on_root} | ({"children": tops} if tops else {}))
        scene["nodes"] = [len(gltf["nodes"]) - 1]
    else:
        for name, value in on_root.items():
            if name[:1].isupper() or "::" in name or name in ("components", "skein", "bevy_components"):
                header[name] = value
    # glTF allows no empty lists.
    if not scene["nodes"]:
        del scene["nodes"], gltf["nodes"]
    gltf["scene"], gltf["scenes"] = 0, [scene]


@persistent
def _before_saving(*_: Any) -> None:
    fields.release()
    ids.give()


@persistent
def _after_saving(*_: Any) -> None:
    try:
        if _had_documents or documents.all_documents():
            export_all()
    except Exception as failure:  # noqa: BLE001 - Blender would only print it, where no artist looks.
        problems[:] = [{"severity": "error", "message": f"The export failed: {_describe(failure)}", "location": None}]


@persistent
def _after_loading(*_: Any) -> None:
    global _had_documents
    _had_documents = bool(documents.all_documents())
    program.forget()
    files.forget()
    problems.clear()
    ids.note_owners()


HANDLERS = [
    (bpy.app.handlers.save_pre, _before_saving),
    (bpy.app.handlers.save_post, _after_saving),
    (bpy.app.handlers.load_post, _after_loading),
]
