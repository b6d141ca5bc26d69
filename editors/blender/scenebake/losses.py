"""Reports what Blender shows and the exported file lacks."""

from typing import Any

import bpy
from mathutils import Matrix, Quaternion

from . import documents
from .program import Json
from .stage import Group, Stage

# Turns Blender's axes, where z is up, into glTF's, where y is.
TO_GLTF = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))
# As a share of the size of the numbers. It is well above the rounding of single precision.
TOLERANCE = 1e-3


def report_before_export(stage: Stage, source: Any) -> None:
    if getattr(source, "background_set", None):
        stage.report.warn(f"The background scene `{source.background_set.name}` is not exported with `{source.name}`")
    _report_generated_instances(stage)
    for owner, group in stage.groups.items():
        _report_moving_parents(stage, owner, group)
        _report_shared_objects(stage, owner, group)


def _report_generated_instances(stage: Stage) -> None:
    generators: dict[str, None] = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if not instance.is_instance or instance.parent.instance_type != "NONE":
            continue
        # Blender also lists the mesh of a curve or a text as an instance, and that is exported.
        if instance.parent.type == "MESH" or instance.object.original != instance.parent.original:
            generators[instance.parent.name] = None
    for name in generators:
        original = stage.originals[name]
        stage.report.warn(
            f"The instances that geometry nodes or particles make on `{original.name}` are not exported. "
            "Realize them, or use Object > Apply > Make Instances Real",
            original.name,
        )


def _report_moving_parents(stage: Stage, owner: Any, group: Group) -> None:
    for original, copy in group.copies.items():
        ancestor = original.parent if copy.parent == group.anchor else None
        while ancestor and not _is_animated(ancestor):
            ancestor = ancestor.parent
        if ancestor:
            stage.report.warn(
                f"`{original.name}` does not follow the animation of `{ancestor.name}`, "
                f"because a parent between them is not exported with `{owner.name}`",
                original.name,
            )


def _is_animated(thing: Any) -> bool:
    return bool(thing.animation_data and (thing.animation_data.action or thing.animation_data.nla_tracks))


def _report_shared_objects(stage: Stage, owner: Any, group: Group) -> None:
    first_prefabs: dict[Any, Any] = {}
    for prefab in group.contents.prefabs:
        for thing in prefab.all_objects:
            first = first_prefabs.setdefault(thing, prefab)
            if first != prefab:
                stage.report.warn(
                    f"`{thing.name}` is twice in `{owner.name}`, because it is in both of the prefabs "
                    f"`{first[documents.PREFAB]}` and `{prefab[documents.PREFAB]}`",
                    thing.name,
                )


def places(stage: Stage) -> dict[str, Matrix]:
    """Where Blender has each copy, in glTF's axes. The exporter's sampling of animations would disturb this."""
    found = {}
    for group in stage.groups.values():
        for copy in group.copies.values():
            found[copy.name] = TO_GLTF @ copy.matrix_world @ TO_GLTF.transposed()
    return found


def report_after_export(stage: Stage, gltf: Json, shown: dict[str, Matrix]) -> None:
    exported = {node.get("name") for node in gltf["nodes"]}
    for name, original in stage.originals.items():
        if name not in exported:
            stage.report.error(f"Blender's glTF exporter has left out `{original.name}`", original.name)

    pending = [(top, Matrix.Identity(4)) for top in gltf["scenes"][gltf.get("scene", 0)]["nodes"]]
    while pending:
        number, parent_place = pending.pop()
        node = gltf["nodes"][number]
        place = parent_place @ _matrix_of(node)
        original = stage.originals.get(node.get("name", ""))
        if original is not None and not _is_placed_right(original, node, place, shown[node["name"]]):
            stage.report.warn(
                f"`{original.name}` is not exported as Blender shows it, because glTF cannot store a sheared "
                "transform or undo a scale of 0. Apply the scale of its parents",
                original.name,
            )
        elif original is None or original.instance_type not in ("VERTS", "FACES"):
            for child in node.get("children", []):
                # Bones are exported in their rest pose, so what hangs on them is elsewhere on purpose.
                if gltf["nodes"][child].get("name") in stage.originals:
                    pending.append((child, place))


def _matrix_of(node: Json) -> Matrix:
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    return Matrix.LocRotScale(node.get("translation"), Quaternion((w, x, y, z)), node.get("scale"))


def _is_placed_right(original: Any, node: Json, place: Matrix, shown: Matrix) -> bool:
    if "skin" in node:
        # Its joints place a skinned mesh.
        return True
    # The exporter turns lights and cameras, which look along another axis in glTF.
    columns = [3] if original.type in ("LIGHT", "CAMERA") else [0, 1, 2, 3]
    for column in columns:
        wanted, got = shown.col[column].xyz, place.col[column].xyz
        if (wanted - got).length > TOLERANCE * max(1.0, wanted.length):
            return False
    return True
