"""Applies a mesh's modifiers to each of its shape keys. Blender's exporter keeps only one or the other."""

from array import array
from typing import Any

import bmesh
import bpy


def are_at_risk(thing: Any) -> bool:
    return bool(thing.type == "MESH" and thing.data.shape_keys and thing.modifiers)


def apply_modifiers(copy: Any) -> bool:
    """Changes a scratch object and its mesh. Returns false if its keys end up with different numbers of vertices."""
    # The exporter turns an armature modifier into a skin.
    armatures = [modifier for modifier in copy.modifiers if modifier.type == "ARMATURE" and modifier.show_viewport]
    for modifier in armatures:
        modifier.show_viewport = False
    copy.show_only_shape_key = True
    keys = copy.data.shape_keys.key_blocks
    shapes = [_positions(_evaluated(copy, number).data) for number in range(len(keys))]
    basis = _evaluated(copy, 0)
    do_keys_match = len({len(shape) for shape in shapes}) == 1
    if do_keys_match:
        _replace_geometry(copy, basis)
        for key, shape in zip(keys, shapes, strict=True):
            key.data.foreach_set("co", shape)
        for modifier in list(copy.modifiers):
            if modifier.type != "ARMATURE":
                copy.modifiers.remove(modifier)
    copy.show_only_shape_key = False
    for modifier in armatures:
        modifier.show_viewport = True
    return do_keys_match


def _evaluated(copy: Any, key: int) -> Any:
    copy.active_shape_key_index = key
    copy.update_tag(refresh={"DATA"})
    return copy.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _positions(mesh: Any) -> "array[float]":
    positions = array("f", [0.0]) * (3 * len(mesh.vertices))
    mesh.vertices.foreach_get("co", positions)
    return positions


def _replace_geometry(copy: Any, evaluated: Any) -> None:
    """Goes through a BMesh, because that keeps the mesh's keys with their names, values and animations."""
    materials = [material and material.original for material in evaluated.data.materials]
    geometry = bmesh.new()
    try:
        geometry.from_object(copy, bpy.context.evaluated_depsgraph_get())
        geometry.to_mesh(copy.data)
    finally:
        geometry.free()
    # A modifier can add materials.
    for material in materials[len(copy.data.materials) :]:
        copy.data.materials.append(material)
