"""Low-poly meshes and objects, in Bevy's axes: y is up, and z points at the camera."""

import math
from pathlib import Path

import bpy
from bpy.types import Material, Mesh, Object

ASSETS = Path(__file__).resolve().parent.parent / "assets"
Point = tuple[float, float, float]


def to_blender(point: Point) -> Point:
    x, y, z = point
    return (x, -z, y)


def start() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)


def export(file: str) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(ASSETS / file),
        export_extras=True,
        export_lights=True,
        export_texcoords=False,
    )


def paint(color: str) -> Material:
    """The material of a colour, which is given as hex in sRGB."""
    if color in bpy.data.materials:
        return bpy.data.materials[color]
    linear = [(channel / 255) ** 2.2 for channel in bytes.fromhex(color)]
    material = bpy.data.materials.new(color)
    material.use_nodes = True
    material.use_backface_culling = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*linear, 1)
    inputs["Roughness"].default_value = 0.85
    return material


class Shape:
    """A mesh that is being put together."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.faces: list[list[int]] = []
        self.materials: list[Material] = []

    def lathe(
        self,
        color: str,
        at: Point,
        rings: list[tuple[float, float]],
        sides: int = 8,
        stretch: tuple[float, float] = (1, 1),
    ) -> "Shape":
        """Adds a solid through rings, each a height and a radius, from the bottom up."""
        first = len(self.points)
        for height, radius in rings:
            for side in range(sides):
                angle = (side + 0.5) * math.tau / sides
                x = at[0] + math.sin(angle) * radius * stretch[0]
                z = at[2] + math.cos(angle) * radius * stretch[1]
                self.points.append(to_blender((x, at[1] + height, z)))

        top = len(self.points) - sides
        faces = [[first + side for side in reversed(range(sides))]]
        faces.append([top + side for side in range(sides)])
        for ring in range(first, top, sides):
            for side in range(sides):
                this, following = ring + side, ring + (side + 1) % sides
                faces.append([this, following, following + sides, this + sides])
        self.faces += faces
        self.materials += [paint(color)] * len(faces)
        return self

    def box(self, color: str, at: Point, size: Point, bevel: float = 0) -> "Shape":
        """Adds a box that stands on `at`. A bevel is that share of its top."""
        width, height, depth = size
        corner = math.sqrt(0.5)
        rings = [(0, corner), (height, corner)]
        if bevel:
            edge = min(size) * 0.2
            rings[1:] = [(height - edge, corner), (height, corner * (1 - bevel))]
        return self.lathe(color, at, rings, 4, (width, depth))

    def mesh(self, name: str) -> Mesh:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(self.points, [], self.faces)
        for face, material in zip(mesh.polygons, self.materials, strict=True):
            if material.name not in mesh.materials:
                mesh.materials.append(material)
            face.material_index = mesh.materials.find(material.name)
        return mesh


def add(
    title: str,
    data: object = None,
    at: Point = (0, 0, 0),
    turn: float = 0,
    parent: Object | None = None,
    **properties: str,
) -> Object:
    """Adds an object, turned about y by degrees, with custom properties for scenebake."""
    new = bpy.data.objects.new(title, data)
    new.location = to_blender(at)
    new.rotation_euler.z = math.radians(turn)
    new.parent = parent
    for name, value in properties.items():
        new[name] = value
    bpy.context.scene.collection.objects.link(new)
    return new
