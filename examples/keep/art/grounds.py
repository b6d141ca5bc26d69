"""The level: a keep on a floating island. It is made with the add-on's buttons and widgets, as an artist would."""

import math
import random

import addon_utils
import bpy
from bpy.types import Mesh, Object
from scenebake import fields, program
from shapes import ASSETS, Point, Shape, add, start, to_blender

STONES = ["8d8aa0", "7f7c95", "9b98ad"]
PAVING = ["a79c94", "998f8c", "b2a69a"]
GRASS = "5c9a58"


def place(prefab: str, x: float, z: float, y: float = 0, **properties: str) -> Object:
    """The object has the prefab's name, however Blender numbers its copies."""
    bpy.context.scene.cursor.location = to_blender((x, y, z))
    bpy.ops.scenebake.place_prefab(choice=prefab)
    placed = bpy.context.view_layer.objects.active
    for name, value in {"name": prefab.split("/")[-1], **properties}.items():
        placed[name] = value
    return placed


def edit(owner: Object, name: str, value: object) -> None:
    """Sets the widget of a component's field, or of a placed prefab's parameter."""
    question = [name.split(".")[0]] if name[0].isupper() else ["--prefab", fields.prefab_of(owner)]
    field = next(it for it in program.describe(*question) if it["property"] == name)
    setattr(fields.widget_for(owner, field), fields.slot_of(field), value)


def collider(at: Point, size: Point) -> None:
    solid = add("collider", None, at)
    for component, variant in [("RigidBody", "Static"), ("ColliderConstructor", "Cuboid")]:
        bpy.ops.scenebake.add_component(owner=fields.key_of(solid), choice=component)
        edit(solid, component, variant)
    for axis, length in zip("xyz", size, strict=True):
        edit(solid, f"ColliderConstructor.Cuboid.{axis}_length", length)


def wall_piece(courses: int) -> Mesh:
    """Two metres of wall along x, with battlements."""
    shape = Shape()
    for course in range(courses):
        bricks = [(-0.75, 0.5), (0, 1), (0.75, 0.5)] if course % 2 else [(-0.5, 1), (0.5, 1)]
        for x, width in bricks:
            size = (width - 0.03, 0.4, random.uniform(0.68, 0.76))
            shape.box(random.choice(STONES), (x, course * 0.4, 0), size, 0.05)
    for x in (-0.5, 0.5):
        shape.box("b0adc2", (x, courses * 0.4, 0), (0.55, 0.32, 0.7), 0.15)
    return shape.mesh("wall")


def wall(piece: Mesh, start_at: tuple[float, float], count: int, along_z: bool = False) -> None:
    x, z = start_at
    step_x, step_z = (0, 1) if along_z else (1, 0)
    for number in range(count):
        middle = 2 * number + 1
        turn = 90 * along_z + 180 * (number % 2)
        add("wall", piece, (x + step_x * middle, 0, z + step_z * middle), turn)
    size = (0.8, 4, 2 * count) if along_z else (2 * count, 4, 0.8)
    collider((x + step_x * count, 2, z + step_z * count), size)


def build_keep() -> None:
    high, low = wall_piece(3), wall_piece(1)
    wall(low, (-8, 6), 8)
    for x in (-8, 8):
        wall(high, (x, -10), 8, along_z=True)
    for z in (-3, -10):
        wall(high, (-8, z), 3)
        wall(high, (2, z), 3)
    for x in (-4, 4):
        wall(high, (x, -16), 3, along_z=True)
    wall(high, (-4, -16), 4)

    tower = Shape()
    for course in range(6):
        radius = random.uniform(1.02, 1.1)
        rings = [(0, radius), (0.44, radius), (0.5, radius - 0.06)]
        tower.lathe(STONES[course % 3], (0, course * 0.5, 0), rings)
    tower.lathe("3f5fa8", (0, 3, 0), [(0, 1.45), (0.7, 0.75), (2.1, 0)])
    mesh = tower.mesh("tower")
    for x, z in [(8, -3), (8, -10), (4, -16)]:
        add("tower", mesh, (x, 0, z))
        add("tower", mesh, (-x, 0, z)).scale.x = -1


def build_island() -> None:
    island = Shape().lathe("5d5068", (0, 0, -4), [(-9, 4), (-3, 12.5), (-0.5, 13.8)], 13, (1, 1.15))
    island.lathe(GRASS, (0, 0, -4), [(-0.5, 14.1), (0, 14)], 13, (1, 1.15))
    add("island", island.mesh("island"))
    collider((0, -0.5, -4), (30, 1, 34))

    paving = Shape()
    for row in range(-15, 6):
        for column in range(-7, 8):
            is_path = abs(column) <= 1 or row < -10 or (row in (1, -7) and abs(column) < 6)
            is_inside = row > -10 or abs(column) < 4
            if is_inside and random.random() < (0.96 if is_path else 0.1):
                side = random.uniform(0.8, 0.94)
                paving.box(random.choice(PAVING), (column, 0, row), (side, 0.04, side))
    paving.lathe("b0adc2", (0, 0, -13), [(0, 1.3), (0.1, 1.2)])
    add("paving", paving.mesh("paving"))

    tufts = Shape()
    for _ in range(150):
        x, z = random.choice((-1, 1)) * random.uniform(1.8, 7.3), random.uniform(-9.3, 5.3)
        color = random.choice(["78b860", "78b860", "4a8650", "f4e6a0"])
        tufts.lathe(color, (x, 0, z), [(0, 0.09), (random.uniform(0.12, 0.3), 0)], 3)
    add("tufts", tufts.mesh("tufts"))

    pine = Shape().lathe("6b4630", (0, 0, 0), [(0, 0.2), (0.7, 0.15)], 5)
    for tier, color in enumerate(["2f6b50", "3a7d58", "4a9060"]):
        pine.lathe(color, (0, 0.6 + tier * 0.75, 0), [(0, 1.15 - tier * 0.28), (1.3, 0)], 7)
    trunk = add("trunk", pine.mesh("pine"))
    collection = bpy.data.collections.new("pine")
    collection.objects.link(trunk)
    bpy.context.scene.collection.objects.unlink(trunk)
    bpy.ops.scenebake.mark_prefab(owner=fields.key_of(collection))
    bpy.ops.scenebake.export()
    for x, z in [(10, 3), (11.5, 0), (10.5, -6), (12.3, -4), (11, -9), (7, -13), (8.5, -15), (6, -16.5)]:
        for side in (-1, 1):
            tree = place("prefabs/pine", side * x, z + random.uniform(-0.7, 0.7))
            tree.rotation_euler.z = math.radians(random.uniform(0, 90))
            tree.scale = [random.uniform(0.8, 1.25)] * 3


def populate() -> None:
    place("prefabs/knight", 0, 3.5, id="knight", key="player")
    for gate, z, lever_x, lever_z in [("outer", -3, 5, 2.2), ("inner", -10, -5, -7)]:
        lever = place("prefabs/lever", lever_x, lever_z, id=f"{gate}_lever")
        edit(lever, "gate", place("prefabs/gate", 0, z, id=gate))
        for side in (-1, 1):
            place("prefabs/brazier", side * 2.9, z + 1.1)
            place("prefabs/banner", side * 1.6, z + 0.57, y=1.4)
    place("slimes/green", -5, -0.5, id="first_slime")
    place("slimes/green", 5.8, -1.2, id="second_slime")
    place("slimes/fire", 4.5, -6.5, id="fire_slime")
    place("slimes/giant", -3.5, -5.2, id="giant_slime")
    for x, y, depth in [(-6.5, 0.4, 4.3), (-5.6, 0.4, 4.5), (-6.1, 1.2, 4.4), (6.4, 0.4, 3.9)]:
        place("prefabs/crate", x, depth, y)
    place("prefabs/crystal", 0, -13, y=1.3, id="crystal")


def grounds() -> None:
    start()
    addon_utils.enable("scenebake", default_set=True)
    random.seed(7)
    bpy.context.scene.name = "grounds"
    bpy.context.scene[program.GAME] = str(ASSETS.parent)
    build_island()
    build_keep()
    populate()
    bpy.ops.scenebake.mark_level()
    bpy.ops.scenebake.export()
