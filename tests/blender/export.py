"""Builds and exports the tests' glTF documents and the sample game's cellar.

usage: blender --background --factory-startup --python-exit-code 1 --python tests/blender/export.py
"""

import math
from pathlib import Path

import bpy
from bpy.types import Collection, Mesh, Object

HERE = Path(__file__).resolve().parent
Point = tuple[float, float, float]


def start(**properties: str) -> None:
    """Empties the file. A scene's custom properties are the document's header."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    for name, value in properties.items():
        bpy.context.scene[name] = value


def triangle(name: str) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    return mesh


def add(
    title: str,
    at: Point = (0, 0, 0),
    mesh: Mesh | None = None,
    parent: Object | None = None,
    into: Collection | None = None,
    **properties: str | int,
) -> Object:
    """Adds an object. If its title is taken, Blender appends `.001`."""
    added = bpy.data.objects.new(title, mesh)
    added.location, added.parent = at, parent
    for name, value in properties.items():
        added[name] = value
    (into or bpy.context.scene.collection).objects.link(added)
    return added


def show_collection(empty: Object, collection: Collection) -> None:
    empty.instance_type, empty.instance_collection = "COLLECTION", collection


def export(path: Path, y_up: bool = True) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = "GLB" if path.suffix == ".glb" else "GLTF_SEPARATE"
    bpy.ops.export_scene.gltf(filepath=str(path), export_format=kind, export_extras=True, export_yup=y_up)


def hut() -> None:
    start(params='"power": 1.0')
    walls = add("hut", mesh=triangle("Walls"), components='Light(intensity: Param("power"))')
    add("door", (1, 0, 0), triangle("Door"), walls, id="door")
    add("lever", (0, 0, 2), parent=walls, components='[To("../door")] // its own door')
    export(HERE / "good/hut.prefab.gltf")


def village() -> None:
    start(extern_keys='"player"')
    add("hut", (1, 2, 3), prefab="hut", args='"power": 5', key="inn")
    turned = add("hut", (10, 0, 0), prefab='"hut"', overrides='Patch(at: Id("door"), tag: "locked")', active=0)
    turned.rotation_euler, turned.scale = (0, 0, math.radians(90)), (2, 2, 2)
    add("sign", components='To(Name("hut.001")), Many(Every("crown")), Maybe("G:player")', exporter_setting=3)

    tree = bpy.data.collections.new("Tree")
    trunk = add("trunk", mesh=triangle("Trunk"), into=tree, components='To("crown")')
    add("crown", (0, 0, 4), triangle("Crown"), trunk, tree)
    show_collection(add("tree", (5, 0, 0)), tree)
    show_collection(add("tree", (6, 0, 0)), tree)
    # Here the collection is only what the level's author sees.
    show_collection(add("stand-in", (7, 0, 0), name="shed", prefab="hut", children=""), tree)
    export(HERE / "good/village.scene.glb")


def mistakes() -> None:
    start()
    first, _ = add("crate"), add("crate")
    bpy.data.objects.remove(first, do_unlink=True)
    add("lever", components='Smoke,\n  To(Name("crate"))')
    add("lamp", Components="Light()")
    mesh = triangle("Rock")
    mesh["prefab"] = "rock"
    add("rock", mesh=mesh)
    export(HERE / "bad/mistakes.scene.glb")


def cellar() -> None:
    start(extern_keys='"player"')
    add("sniper", (8, 5, 0), prefab="prefabs/sniper")
    add("stairs", (1, 1, 0), triangle("Stairs"), components="Glyph('>'), Exit(to: \"scenes/yard\")")
    barrel = triangle("Barrel")
    for x, y in [(12, 1), (13, 1), (13, 2), (20, 4)]:
        add("barrel", (x, y, 0), barrel, components="Glyph('0')")
    # The game's map lies in x and y, as Blender's ground does.
    export(HERE.parents[1] / "assets/scenes/cellar.scene.glb", y_up=False)


for build in (hut, village, mistakes, cellar):
    build()
