"""What the add-on's tests share. They use the installed add-on, or else the source folder beside this file."""

import atexit
import json
import shutil
import struct
import sys
import tempfile
import traceback
from pathlib import Path

import addon_utils
import bpy
from mathutils import Matrix, Quaternion

HERE = Path(__file__).resolve().parent
LEVEL = "levels/Scene.scene.glb"
TO_GLTF = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))


def load_add_on():
    if (HERE / "scenebake").is_dir():
        return addon_utils.enable("scenebake", default_set=True)
    if not bpy.app.binary_path:
        # As a Python module, Blender starts with the factory's preferences.
        bpy.ops.wm.read_userpref()
    (name,) = [it.module for it in bpy.context.preferences.addons if it.module.endswith("scenebake")]
    return sys.modules[name]


add_on = load_add_on()
export, fields, program = add_on.export, add_on.fields, add_on.program
ops = bpy.ops.scenebake
work = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, work)


def new_game(rust=""):
    """Starts an empty level in a new copy of the game, which also has the components in `rust`."""
    game = Path(tempfile.mkdtemp(dir=work), "game")
    shutil.copytree(HERE.parent / "game", game)
    with (game / "src/lib.rs").open("a") as source:
        source.write(rust)
    if bpy.app.background:
        bpy.ops.wm.read_homefile(use_empty=True)
    bpy.data.batch_remove(bpy.data.objects)
    bpy.ops.wm.save_as_mainfile(filepath=str(game / "level.blend"))
    ops.mark_level()


def top():
    return bpy.context.scene.collection


def thing(name):
    return bpy.data.objects[name]


def add(name, into, at=(0, 0, 0), parent=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0, 0.5, 0), (0, 0, 1)], [], [(0, 1, 3), (1, 2, 3), (2, 0, 3)])
    return link(name, mesh, into, at, parent)


def link(name, data, into, at=(0, 0, 0), parent=None):
    new = bpy.data.objects.new(name, data)
    new.location, new.parent = at, parent
    into.objects.link(new)
    return new


def instance(name, of, into, at=(0, 0, 0)):
    new = link(name, None, into, at)
    new.instance_type, new.instance_collection = "COLLECTION", of
    return new


def collection(name, inside=None, offset=(0, 0, 0), is_prefab=False):
    new = bpy.data.collections.new(name)
    new.instance_offset, new.use_fake_user = offset, True
    if inside:
        inside.children.link(new)
    if is_prefab:
        ops.mark_prefab(owner=fields.key_of(new))
    return new


def edit(owner, name, value):
    """Does what the artist does to a field's widget."""
    field = add_on.operators.field_of(owner, name)
    setattr(fields.widget_for(owner, field), fields.slot_of(field, owner), value)


def save(*expected):
    """Saves the file, and asserts that the panel lists just the problems with these words, such as "error: twice"."""
    bpy.ops.wm.save_mainfile()
    assert len(export.problems) == len(expected), export.problems
    for wanted, problem in zip(expected, export.problems, strict=True):
        severity, words = wanted.split(": ", 1)
        assert problem["severity"] == severity and words in problem["message"], export.problems


def reopen():
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)


def matrix(position, rotation, scale):
    x, y, z, w = rotation
    return Matrix.LocRotScale(position, Quaternion((w, x, y, z)), scale)


def baked_objects(entry="levels/Scene"):
    """The objects of the bake. Each also has its `path`, and its `world` matrix in Blender's axes."""
    done = program.run("bake")
    assert done.returncode == 0, done.stderr
    objects = json.loads(program.run("dump", "game.pack", entry).stdout)["objects"]
    for found in objects:
        local = TO_GLTF.transposed() @ matrix(found["position"], found["rotation"], found["scale"]) @ TO_GLTF
        parent = None if found["parent"] is None else objects[found["parent"]]
        found["world"] = parent["world"] @ local if parent else local
        found["path"] = f"{parent['path']}/{found['name']}" if parent else found["name"]
    return objects


def baked(entry="levels/Scene"):
    return {found["path"]: found for found in baked_objects(entry)}


def places(entry="levels/Scene"):
    return {path: rounded(found["world"].translation) for path, found in baked(entry).items()}


def rounded(numbers):
    return tuple(round(number, 3) for number in numbers)


def component(found, name):
    return next(it["value"] for it in found["components"] if it["type"] == name)


def asset(name):
    return program.game() / "assets" / name


class Glb:
    """An exported file, for what the pack leaves to the game's glTF loader."""

    def __init__(self, name=LEVEL):
        data = asset(name).read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def numbers_of(self, name):
        return [number for number, node in enumerate(self.json["nodes"]) if node["name"] == name]

    def vectors(self, number):
        accessor = self.json["accessors"][number]
        if "bufferView" in accessor:
            return self.read(accessor, "3f", accessor["count"])
        vectors = [(0, 0, 0)] * accessor["count"]
        if sparse := accessor.get("sparse"):
            kind = {5121: "B", 5123: "H", 5125: "I"}[sparse["indices"]["componentType"]]
            values = self.read(sparse["values"], "3f", sparse["count"])
            for (index,), value in zip(self.read(sparse["indices"], kind, sparse["count"]), values, strict=True):
                vectors[index] = value
        return vectors

    def read(self, part, layout, count):
        start = self.json["bufferViews"][part["bufferView"]].get("byteOffset", 0) + part.get("byteOffset", 0)
        data = self.binary[start : start + count * struct.calcsize(layout)]
        return [rounded(item) for item in struct.iter_unpack(f"<{layout}", data)]

    def samplers(self, node, path):
        found = []
        for animation in self.json["animations"]:
            for channel in animation["channels"]:
                if channel["target"] == {"node": node, "path": path}:
                    found.append(animation["samplers"][channel["sampler"]])
        return found


def run_tests(tests):
    """Runs each function whose name starts with `test_`, and exits with 1 if any has failed."""
    failures = 0
    for name, test in list(tests.items()):
        if name.startswith("test_"):
            try:
                test()
            except Exception:  # noqa: BLE001 - One run lists every failure.
                failures += 1
                print(f"FAILED {name}\n{traceback.format_exc()}")
    if failures:
        sys.exit(1)
    print("blender: all passed")
