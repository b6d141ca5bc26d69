"""Exports the levels and the prefabs of a .blend file, and has the game's assets checked."""

import json
import os
import struct
import tempfile
import uuid
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import fields, program
from .program import Json

# The properties with the asset names of a scene and of a collection.
LEVEL, PREFAB = "scenebake_level", "scenebake_prefab"

# Those of the last export.
problems: list[Json] = []
# For each id, what tells the object that had it first from its copies.
_owners: dict[str, int] = {}


def _identity(thing: Any) -> int:
    return int(getattr(thing, "session_uid", None) or thing.as_pointer())


def _objects_of(collection: Any) -> list[Any]:
    """All that are in a collection, but for those of the prefabs that are kept there."""
    found = dict.fromkeys(collection.objects)
    for child in collection.children:
        if not child.get(PREFAB):
            found.update(dict.fromkeys(_objects_of(child)))
    return list(found)


def documents() -> list[tuple[str, Any, list[Any]]]:
    """Each file to export, with its scene or collection and its objects."""
    levels = [(f"{it[LEVEL]}.scene.glb", it, _objects_of(it.collection)) for it in bpy.data.scenes if it.get(LEVEL)]
    own = [it for it in bpy.data.collections if it.get(PREFAB) and not it.library]
    return [(f"{it[PREFAB]}.prefab.glb", it, _objects_of(it)) for it in own] + levels


def give_ids() -> None:
    """Gives each object an id. A copy has its original's, and gets a new one."""
    for _, _, objects in documents():
        taken = set()
        for thing in sorted(objects, key=lambda it: (_owners.get(str(it.get("id"))) != _identity(it), it.name)):
            if not thing.library and ("id" not in thing or thing["id"] in taken):
                thing["id"] = str(uuid.uuid4())
            taken.add(thing.get("id"))
    _note_owners()


def _note_owners() -> None:
    _owners.update({str(thing["id"]): _identity(thing) for thing in bpy.data.objects if "id" in thing})


def _export_objects(objects: list[Any], settings: Any) -> tuple[Json, bytes]:
    """The JSON and the other chunks of a .glb file that has just some objects."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown = window.scene
    # A placement is exported as its empty alone, which is where Blender shows the collection's offset.
    placements = [it for it in objects if it.instance_type == "COLLECTION" and fields.prefab_of(it)]
    scene = bpy.data.scenes.new("scenebake")
    try:
        scene.render.fps, scene.frame_current = settings.render.fps, settings.frame_current
        for thing in objects:
            scene.collection.objects.link(thing)
        for placement in placements:
            placement.instance_type = "NONE"
        window.scene = scene
        with tempfile.TemporaryDirectory() as folder, bpy.context.temp_override(window=window):
            file = Path(folder, "export.glb")
            wanted = {"export_extras": True, "export_lights": True, "export_cameras": True, "export_apply": True}
            bpy.ops.export_scene.gltf(filepath=str(file), use_active_scene=True, **wanted)
            data = file.read_bytes()
    finally:
        window.scene = shown
        for placement in placements:
            placement.instance_type = "COLLECTION"
        bpy.data.scenes.remove(scene)
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[20 + length :]


def _plain(value: Any) -> Any:
    """A custom property as Blender's exporter writes it."""
    if isinstance(value, bpy.types.ID):
        return {"name": value.name, "type": type(value).__name__}
    if hasattr(value, "items"):
        return {name: _plain(inner) for name, inner in value.items()}
    return value.to_list() if hasattr(value, "to_list") else value


def _finish_nodes(gltf: Json, numbers: list[int], objects: Json, is_copy: bool) -> None:
    for number in numbers:
        node = gltf["nodes"][number]
        thing = None if is_copy else objects.get(node.get("name", ""))
        if thing and fields.prefab_of(thing):
            node.setdefault("extras", {})["prefab"] = fields.prefab_of(thing)
        if is_copy:
            node.get("extras", {}).pop("id", None)
        for child in node.get("children", []):
            # An instance of a collection that is no prefab has copies of that collection's objects.
            original = objects.get(gltf["nodes"][child].get("name", ""))
            is_instanced = bool(thing and thing.instance_collection and not (original and original.parent == thing))
            _finish_nodes(gltf, [child], objects, is_copy or is_instanced)


def _document(source: Any, objects: list[Any]) -> bytes:
    is_prefab = isinstance(source, bpy.types.Collection)
    gltf, chunks = _export_objects(objects, bpy.context.scene if is_prefab else source)
    scene = gltf["scenes"][gltf.get("scene", 0)]
    nodes, tops = gltf.setdefault("nodes", []), scene.get("nodes", [])
    _finish_nodes(gltf, tops, {thing.name: thing for thing in objects}, False)

    stated = {name: _plain(value) for name, value in source.items() if not name.startswith("scenebake_")}
    is_header = {name: name.split(".")[0] in ("id", "params", "properties", "layers", "extern_keys") for name in stated}
    on_root = {name: value for name, value in stated.items() if not is_header[name] and name != "cycles"}
    scene["name"] = source.name
    scene["extras"] = {"scenebake_add_on": 1} | {name: value for name, value in stated.items() if is_header[name]}
    if is_prefab:
        # The root is the collection's offset, in glTF's axes.
        x, y, z = source.instance_offset
        for top in tops if (x, y, z) != (0, 0, 0) else []:
            place = nodes[top].get("translation", [0, 0, 0])
            nodes[top]["translation"] = [place[0] - x, place[1] - z, place[2] + y]
        nodes.append({"name": source.name, "extras": on_root} | ({"children": tops} if tops else {}))
        scene["nodes"] = [len(nodes) - 1]
    else:
        scene["extras"] |= {name: value for name, value in on_root.items() if name[:1].isupper()}

    text = json.dumps(gltf, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(chunks), len(text), b"JSON") + text + chunks


def export_all() -> list[Path]:
    """Writes the files whose contents have changed, and returns them. A running game reloads just those."""
    program.forget()
    give_ids()
    assets = program.game() / program.describe()["assets"]
    written = []
    for name, source, objects in documents():
        file, data = assets / name, _document(source, objects)
        if not file.exists() or file.read_bytes() != data:
            file.parent.mkdir(parents=True, exist_ok=True)
            staged = file.with_name(f".{file.name}.tmp")
            staged.write_bytes(data)
            os.replace(staged, file)
            written.append(file)
    program.forget()
    problems[:] = program.diagnostics(program.run("check", "--message-format", "json").stderr)
    return written


@persistent
def _before_saving(*_: Any) -> None:
    fields.release()
    give_ids()


@persistent
def _after_saving(*_: Any) -> None:
    try:
        if documents():
            export_all()
    except (program.Failure, OSError, RuntimeError) as failure:
        problems[:] = [{"severity": "error", "message": f"Nothing was exported: {failure}", "location": None}]


@persistent
def _after_loading(*_: Any) -> None:
    program.forget()
    problems.clear()
    _note_owners()


HANDLERS = [
    (bpy.app.handlers.save_pre, _before_saving),
    (bpy.app.handlers.save_post, _after_saving),
    (bpy.app.handlers.load_post, _after_loading),
]
