"""Runs Blender's glTF exporter on a scratch scene that holds copies of the objects.

The exporter follows parents and not collections, skips hidden objects when it updates transforms, and
treats instances differently in each version. So it only gets what it handles well: visible objects
without collection instances, in one tree for each scene or collection. Each copy stands where its
original does, so constraints and modifiers give the same result. The artist's objects are not changed.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from . import documents, glb, properties, shape_keys
from .documents import Contents
from .program import Json
from .report import Report


@dataclass
class Group:
    """The copies of one scene's or collection's objects."""

    contents: Contents
    # The empty above them all. It stands at the instance offset, so the exporter takes that off places and keys alike.
    anchor: Any
    copies: dict[Any, Any] = field(default_factory=dict)


class Stage:
    """The scratch scene, and all else that has to be deleted after the export."""

    def __init__(self, scene: Any, report: Report) -> None:
        self.scene = scene
        self.report = report
        self.groups: dict[Any, Group] = {}
        # By the name of each copy, which is also the name of its node.
        self.originals: dict[str, Any] = {}
        # By the name of each mesh that was made here, the name of the artist's mesh.
        self.mesh_names: dict[str, str] = {}
        self.objects: list[Any] = []
        self._snapshots: dict[Any, Any] = {}

    def fill(self, source: Any) -> None:
        for thing in bpy.data.objects:
            if thing.mode == "EDIT":
                thing.update_from_editmode()
        for current, contents in documents.reachable_from(source).items():
            anchor = self._link(bpy.data.objects.new("scenebake", None))
            anchor.location = getattr(current, "instance_offset", (0, 0, 0))
            self.groups[current] = Group(contents, anchor)
            self._copy_objects(self.groups[current])
        self._hang_on_anchors()
        for group in self.groups.values():
            for original, copy in group.copies.items():
                self._keep_shape_keys(original, copy)
                self._retarget(original, copy, group)
        bpy.context.view_layer.update()

    def export(self) -> tuple[Json, bytes]:
        """The JSON and the other chunks of the scratch scene's .glb file."""
        self._switch_off_particles()
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "export.glb")
            wanted = {"export_extras": True, "export_lights": True, "export_cameras": True, "export_apply": True}
            bpy.ops.export_scene.gltf(filepath=str(file), use_active_scene=True, **wanted)
            with file.open("rb") as stream:
                return glb.read_json(stream), stream.read()

    def _switch_off_particles(self) -> None:
        """The exporter would put the particles in place of the emitter's children, and give them all one id."""
        for group in self.groups.values():
            for copy in group.copies.values():
                for modifier in copy.modifiers:
                    if modifier.type == "PARTICLE_SYSTEM":
                        modifier.show_viewport = False
        bpy.context.view_layer.update()

    def _link(self, thing: Any) -> Any:
        # The exporter orders siblings by name, so the numbers keep the order in which the copies are made.
        thing.name = f"~scenebake {len(self.objects):07}"
        self.objects.append(thing)
        self.scene.collection.objects.link(thing)
        return thing

    def _copy_mesh(self, mesh: Any) -> Any:
        copy = mesh.copy()
        self.mesh_names[copy.name] = mesh.name
        return copy

    def _snapshot_of(self, mesh: Any) -> Any:
        """The exporter cannot read a mesh that is in edit mode. The objects that share one share its snapshot."""
        if mesh not in self._snapshots:
            self._snapshots[mesh] = self._copy_mesh(mesh)
        return self._snapshots[mesh]

    def _copy_objects(self, group: Group) -> None:
        members = set(group.contents.objects)
        tops = [thing for thing in group.contents.objects if not _has_parent_among(thing, members)]
        below = sorted(members.difference(tops), key=lambda thing: thing.name_full)
        for original in tops + below:
            copy = self._link(original.copy())
            if original.type == "MESH" and original.data.is_editmode:
                copy.data = self._snapshot_of(original.data)
            _show(copy)
            if copy.instance_type == "COLLECTION":
                copy.instance_type = "NONE"
            properties.make_exportable(copy)
            group.copies[original] = copy
            self.originals[copy.name] = original
        for original in below:
            # Blender keeps the bone's name when the type changes, and the exporter of 3.4 then drops the object.
            if original.parent_type != "BONE":
                group.copies[original].parent_bone = ""
            _set_parent(group.copies[original], group.copies[original.parent], original.matrix_parent_inverse)

    def _hang_on_anchors(self) -> None:
        """Parents the top objects to their anchors. One whose parent is left behind stays where it is."""
        tops = []
        for group in self.groups.values():
            for original, copy in group.copies.items():
                if copy.parent == original.parent:
                    tops.append((copy, group.anchor, self._probe(original) if original.parent else None))
        bpy.context.view_layer.update()

        for copy, anchor, probe in tops:
            parent_space = probe.matrix_world if probe else Matrix.Identity(4)
            copy.parent_type, copy.parent_bone = "OBJECT", ""
            _set_parent(copy, anchor, Matrix.Translation(-anchor.location) @ parent_space)
        for _, _, probe in tops:
            if probe:
                self.scene.collection.objects.unlink(probe)

    def _probe(self, original: Any) -> Any:
        """An empty that is parented as an object is. Blender then works out what a bone or a vertex adds."""
        probe = self._link(bpy.data.objects.new("scenebake", None))
        probe.parent = original.parent
        probe.parent_type, probe.parent_bone = original.parent_type, original.parent_bone
        probe.parent_vertices = original.parent_vertices
        probe.matrix_parent_inverse = original.matrix_parent_inverse
        return probe

    def _keep_shape_keys(self, original: Any, copy: Any) -> None:
        if not shape_keys.are_at_risk(copy):
            return
        copy.data = self._copy_mesh(original.data)
        if not shape_keys.apply_modifiers(copy):
            self.report.error(
                f"The shape keys of `{original.name}` are not exported, because its modifiers give them different "
                "numbers of vertices. Apply or remove those modifiers",
                original.name,
            )

    def _retarget(self, original: Any, copy: Any, group: Group) -> None:
        """Makes a copy follow the other copies, because those are what the exporter plays each action on."""
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE" and modifier.object in group.copies:
                modifier.object = group.copies[modifier.object]
            elif modifier.type == "ARMATURE" and modifier.object:
                self.report.warn(
                    f"`{original.name}` is exported without its skin, because the armature `{modifier.object.name}` "
                    "is not exported with it. Put both in one collection",
                    original.name,
                )
                modifier.object = None

        constraints = list(copy.constraints)
        for bone in copy.pose.bones if copy.pose else []:
            constraints.extend(bone.constraints)
        for constraint in constraints:
            for name in ("target", "pole_target"):
                if getattr(constraint, name, None) in group.copies:
                    setattr(constraint, name, group.copies[getattr(constraint, name)])

        _retarget_drivers(copy, group)
        if copy.type == "MESH" and copy.data != original.data and copy.data.shape_keys:
            _retarget_drivers(copy.data.shape_keys, group)


def _show(copy: Any) -> None:
    copy.hide_viewport = False
    if copy.animation_data:
        # Keys or a driver could hide it again. A new driver overrules both, and leaves the shared action alone.
        copy.driver_remove("hide_viewport")
        copy.driver_add("hide_viewport").driver.expression = "0"


def _retarget_drivers(owner: Any, group: Group) -> None:
    for curve in owner.animation_data.drivers if owner.animation_data else []:
        for variable in curve.driver.variables:
            for target in variable.targets:
                if target.id in group.copies:
                    target.id = group.copies[target.id]


def _has_parent_among(thing: Any, members: set[Any]) -> bool:
    if thing.parent not in members:
        return False
    # The exporter drops an object whose bone has been deleted.
    return thing.parent_type != "BONE" or thing.parent_bone in getattr(thing.parent.data, "bones", [])


def _set_parent(child: Any, parent: Any, inverse: Matrix) -> None:
    kind = child.parent_type
    child.parent = parent
    child.parent_type = kind
    # This comes last, because Blender resets it with each change of the parent, its type or its bone.
    child.matrix_parent_inverse = inverse


@contextmanager
def staged(source: Any, report: Report) -> Iterator[Stage]:
    """Shows a scratch scene with the objects of a scene or a collection, for the length of a `with` block."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown, shown_layer = window.scene, window.view_layer
    timing = source if isinstance(source, bpy.types.Scene) else shown
    stage = Stage(bpy.data.scenes.new("scenebake"), report)
    try:
        stage.scene.render.fps, stage.scene.render.fps_base = timing.render.fps, timing.render.fps_base
        stage.scene.frame_start, stage.scene.frame_end = timing.frame_start, timing.frame_end
        # The exporter takes its rest pose from frame 0, so the timeline's cursor does not change a file.
        stage.scene.frame_current = 0
        window.scene = stage.scene
        with bpy.context.temp_override(window=window):
            stage.fill(source)
            yield stage
    finally:
        # Materials, shape keys and the targets of constraints are shared with the artist's scene.
        stage.scene.frame_set(shown.frame_current, subframe=shown.frame_subframe)
        window.scene, window.view_layer = shown, shown_layer
        bpy.data.scenes.remove(stage.scene)
        bpy.data.batch_remove(stage.objects)
        # In Blender 3.4, removing these in a batch would leave their shape keys behind.
        for name in stage.mesh_names:
            bpy.data.meshes.remove(bpy.data.meshes[name, None])
