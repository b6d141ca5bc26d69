"""The knight, the slime and the props, each a model that prefabs place."""

import math

import bpy
from bpy.types import Object
from shapes import ASSETS, Point, Shape, add, export, start, to_blender

STEEL, DARK_STEEL, GOLD = "c9d3e0", "4a5268", "f2b84b"
CLOTH, WOOD, STONE, BLACK = "d23f4f", "8a5a3a", "8d8aa0", "16141f"

# Each bone with its parent and its joint. All point up, so their axes are the model's.
BONES: dict[str, tuple[str | None, Point]] = {
    "hips": (None, (0, 0.5, 0)),
    "chest": ("hips", (0, 0.6, 0)),
    "head": ("chest", (0, 1.05, 0)),
    "left_arm": ("chest", (0.36, 1.0, 0)),
    "right_arm": ("chest", (-0.36, 1.0, 0)),
    "right_hand": ("right_arm", (-0.38, 0.58, 0)),
    "left_leg": ("hips", (0.14, 0.5, 0)),
    "right_leg": ("hips", (-0.14, 0.5, 0)),
}

# For each clip, how many frames it has, and some bones' angles about x at even steps.
CLIPS: dict[str, tuple[int, dict[str, list[float]]]] = {
    "0 idle": (48, {"chest": [0, 4, 0], "head": [0, -5, 0], "right_arm": [-35, -42, -35]}),
    "1 run": (
        14,
        {
            "chest": [10, 10, 10],
            "left_leg": [45, -45, 45],
            "right_leg": [-45, 45, -45],
            "left_arm": [-40, 40, -40],
            "right_arm": [-15, -60, -15],
        },
    ),
    "2 swing": (9, {"chest": [0, -12, 20, 0], "right_arm": [-40, -165, 5, -35]}),
}


def add_limb(body: Shape, bone: str) -> None:
    x = BONES[bone][1][0]
    if bone == "hips":
        body.lathe(CLOTH, (0, 0.4, 0), [(0, 0.34), (0.2, 0.28)], stretch=(1, 0.8))
        body.lathe(GOLD, (0, 0.6, 0), [(0, 0.29), (0.07, 0.29)], stretch=(1, 0.8))
    elif bone == "chest":
        rings = [(0, 0.27), (0.28, 0.34), (0.42, 0.2)]
        body.lathe(STEEL, (0, 0.66, 0), rings, stretch=(1, 0.8))
        body.box(CLOTH, (0, 0.3, -0.29), (0.56, 0.74, 0.05), 0.3)
    elif bone == "head":
        body.lathe(STEEL, (0, 1.06, 0), [(0, 0.27), (0.3, 0.29), (0.48, 0.14)])
        body.box(BLACK, (0, 1.24, 0.2), (0.34, 0.08, 0.15))
        body.lathe(CLOTH, (0, 1.5, -0.06), [(0, 0.1), (0.16, 0.24), (0.3, 0.08)], 6, (0.4, 1))
    elif bone.endswith("arm"):
        body.lathe(GOLD, (x, 0.9, 0), [(0, 0.16), (0.1, 0.15), (0.17, 0.06)], 6)
        body.box(DARK_STEEL, (x * 1.05, 0.52, 0), (0.15, 0.4, 0.15))
    elif bone.endswith("leg"):
        body.box(DARK_STEEL, (x, 0.1, 0), (0.17, 0.4, 0.18))
        body.box(STEEL, (x, 0, 0.04), (0.2, 0.15, 0.3), 0.2)


def animate(rig: Object) -> None:
    rig.animation_data_create()
    for name, (frames, angles) in CLIPS.items():
        rig.animation_data.action = action = bpy.data.actions.new(name)
        for bone in rig.pose.bones:
            bone.rotation_mode = "XYZ"
            steps = angles.get(bone.name, [0, 0])
            for step, degrees in enumerate(steps):
                bone.rotation_euler.x = math.radians(degrees)
                bone.keyframe_insert("rotation_euler", frame=frames * step / (len(steps) - 1))
        track = rig.animation_data.nla_tracks.new()
        track.name = name
        track.strips.new(name, 0, action)
    rig.animation_data.action = None


def knight() -> None:
    start()
    rig = add("rig", bpy.data.armatures.new("rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, (x, y, z)) in BONES.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = to_blender((x, y, z)), to_blender((x, y + 0.1, z))
        if parent:
            bone.parent = rig.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")

    body = Shape()
    groups = {}
    for name in BONES:
        first = len(body.points)
        add_limb(body, name)
        groups[name] = list(range(first, len(body.points)))
    armor = add("armor", body.mesh("armor"), parent=rig)
    for name, points in groups.items():
        armor.vertex_groups.new(name=name).add(points, 1, "REPLACE")
    armor.modifiers.new("skin", "ARMATURE").object = rig
    animate(rig)
    export("models/knight.glb")


def sword() -> None:
    start()
    shape = Shape().box(WOOD, (0, -0.14, 0), (0.06, 0.26, 0.06))
    shape.box(GOLD, (0, 0.12, 0), (0.34, 0.06, 0.09))
    shape.lathe("eef4ff", (0, 0.18, 0), [(0, 0.11), (0.7, 0.11), (0.9, 0)], 4, (1, 0.35))
    add("sword", shape.mesh("sword"))
    export("models/sword.glb")


def slime() -> None:
    start()
    rings = [(0, 0.38), (0.14, 0.5), (0.38, 0.47), (0.6, 0.31), (0.72, 0.1)]
    jelly = add("jelly", Shape().lathe("6fd46a", (0, 0, 0), rings, 10).mesh("jelly"))
    eyes = Shape()
    for x in (-0.17, 0.17):
        eyes.lathe("ffffff", (x, 0.32, 0.37), [(0, 0.05), (0.11, 0.11), (0.23, 0.05)], 6)
        eyes.box(BLACK, (x, 0.39, 0.45), (0.08, 0.12, 0.06))
    add("eyes", eyes.mesh("eyes"), parent=jelly)
    export("models/slime.glb")


def lever() -> None:
    start()
    base = Shape().box(STONE, (0, 0, 0), (0.8, 0.3, 0.6), 0.15)
    add("base", base.box(DARK_STEEL, (0, 0.3, 0), (0.5, 0.1, 0.25), 0.2).mesh("base"))
    stick = Shape().box(WOOD, (0, 0, 0), (0.08, 0.8, 0.08))
    handle = add("handle", stick.mesh("handle"), (0, 0.3, 0))
    knob = Shape().lathe(GOLD, (0, 0, 0), [(0, 0.06), (0.12, 0.15), (0.24, 0.06)], 6)
    add("knob", knob.mesh("knob"), (0, 0.75, 0), parent=handle)
    export("models/lever.glb")


def gate() -> None:
    start()
    posts = Shape()
    for x in (-1.6, 1.6):
        posts.box(STONE, (x, 0, 0), (0.8, 2.2, 1.1))
        posts.box("b0adc2", (x, 2.2, 0), (1, 0.25, 1.3), 0.2)
    add("posts", posts.mesh("posts"))
    bars = Shape()
    for step in range(-2, 3):
        bars.lathe(DARK_STEEL, (step * 0.48, 0, 0), [(0, 0.07), (1.7, 0.07), (2, 0)], 4)
    for y in (0.4, 1.3):
        bars.box(GOLD, (0, y, 0), (2.4, 0.1, 0.13))
    add("bars", bars.mesh("bars"))
    export("models/gate.glb")


def brazier() -> None:
    start()
    stand = Shape().lathe(STONE, (0, 0, 0), [(0, 0.32), (0.15, 0.16), (0.7, 0.14)], 6)
    stand.lathe(DARK_STEEL, (0, 0.7, 0), [(0, 0.16), (0.25, 0.38)], 6)
    add("stand", stand.mesh("stand"))
    flame = Shape().lathe(GOLD, (0, 0, 0), [(0, 0.18), (0.15, 0.25), (0.6, 0)], 5)
    add("flame", flame.mesh("flame"), (0, 0.95, 0))
    add("light", bpy.data.lights.new("light", "POINT"), (0, 1.9, 0))
    export("models/brazier.glb")


def crystal() -> None:
    start()
    gem = Shape().lathe("7fe8ff", (0, 0, 0), [(-0.6, 0), (0, 0.4), (0.6, 0)], 5)
    add("gem", gem.mesh("gem"))
    export("models/crystal.glb")


def banner() -> None:
    """A texture: a gold diamond on red."""
    width, height = 32, 48
    pixels: list[float] = []
    for y in range(height):
        for x in range(width):
            distance = abs(x - 15.5) + abs(y - 26) * 0.7
            is_gold = 6 < distance < 10 or distance < 2.5 or 3 <= y < 6
            color = bytes.fromhex((GOLD if is_gold else CLOTH) + "ff")
            pixels += [channel / 255 for channel in color]
    image = bpy.data.images.new("banner", width, height)
    image.pixels = pixels
    image.filepath_raw = str(ASSETS / "textures/banner.png")
    image.file_format = "PNG"
    image.save()
