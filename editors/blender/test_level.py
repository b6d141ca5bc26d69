"""Builds a level through the add-on's operators and widgets, and compares the bake with what Blender shows.

Run it, as each test here, with a Python that has `bpy` or in Blender, with `scenebake` on the path.
With SCREENSHOTS set to a folder and a real window, it puts a picture of the panels there.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import bpy

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
sys.dont_write_bytecode = True

from support import add, add_on, component, edit, export, new_game, ops, program, save, thing, work


def build():
    top = bpy.context.scene.collection
    hero = add("hero", top, (1, 2, 0))
    for name in ("Health", "Team", "Torch"):
        ops.add_component(owner="Ohero", choice=name)
    edit(hero, "Team", "Blue")
    edit(hero, "Health.hp", 7)
    edit(hero, "Torch.is_lit", False)
    edit(hero, "Torch.is_lit", True)
    edit(hero, "Torch.color", (0.25, 0.5, 1))
    assert sorted(hero.keys()) == ["Health", "Health.hp", "Team", "Torch", "Torch.color"], hero.keys()

    turret = bpy.data.collections.new("turret")
    top.children.link(turret)
    turret.instance_offset = (100, 5, 1)
    base = add("base", turret, (100, 5, 1))
    muzzle = add("muzzle", turret, (0, 1, 2), base)
    ops.mark_prefab(owner="Cturret")
    ops.add_component(owner="Obase", choice="Aim")
    edit(base, "Aim.muzzle", muzzle)
    ops.expose(owner="Obase", name="Aim.range")
    ops.expose(owner="Obase", name="Aim.target")
    save()

    for name, prefab, at in [("west", "prefabs/turret", (-4, 0, 0)), ("east", "prefabs/turret", (4, 1, 0))]:
        ops.place_prefab(choice=prefab)
        placed = bpy.context.view_layer.objects.active
        placed.name, placed.location, placed.rotation_euler.z = name, at, at[0]
        edit(placed, "target", hero)
    edit(thing("east"), "range", 35)
    ops.attach(owner="Owest", mode="Detached")
    ops.place_prefab(choice="tower")
    edit(thing("tower"), "range", 3)


def check():
    """Returns the baked objects, once each is where Blender shows it and finds what was picked."""
    save()
    assert program.run("bake").returncode == 0
    objects = json.loads(program.run("dump", "game.pack", "levels/Scene").stdout)["objects"]
    details = json.loads(program.run("inspect", "--json", "levels/Scene").stdout)["entries"][0]["details"]
    baked = {}
    for index, found in enumerate(objects):
        placement = objects[found["instantiator"]]["name"] if found.get("instantiator") is not None else None
        baked[placement, found["name"]] = found | {"index": index, "at": details[index]["position"]}

    seen = 0
    for shown in bpy.context.evaluated_depsgraph_get().object_instances:
        if shown.is_instance or shown.object.name not in bpy.data.collections["turret"].objects:
            x, y, z = shown.matrix_world.translation
            at = baked[shown.parent.name if shown.is_instance else None, shown.object.name]["at"]
            assert max(abs(one - other) for one, other in zip(at, (x, z, -y), strict=True)) < 1e-4, shown.object.name
            seen += 1
    assert seen == len(objects) - 3, "only the tower's three members are not in Blender"

    holder = next(it for it in bpy.data.collections["turret"].objects if "Aim" in it)
    for placed in [it for it in bpy.data.objects if it.instance_collection]:
        aim = component(baked[placed.name, holder.name], "Aim")
        assert aim["muzzle"] == {"object": baked[placed.name, holder["Aim.muzzle"].name]["index"]}
        assert aim["target"] == {"object": baked[None, placed["target"].name]["index"]}
        assert aim["range"] == placed.get("range", 20)
    return baked


def duplicate(name):
    for other in bpy.context.view_layer.objects:
        other.select_set(other.name == name)
    bpy.context.view_layer.objects.active = thing(name)
    bpy.ops.object.duplicate()
    return bpy.context.view_layer.objects.active


def main():
    new_game("#[derive(SceneComponent)] struct Layers { #[bake(default = u32::MAX)] mask: u32, count: u32 }")
    build()
    first = check()
    assert component(first[None, "hero"], "Torch") == {"color": [0.25, 0.5, 1.0]}
    assert component(first[None, "tower"], "Aim")["range"] == 3
    assert first["west", "base"]["parent"] is None and first["east", "base"]["parent"] is not None
    assert export.export_all() == []

    thing("hero").name, thing("muzzle").name = "knight", "barrel"
    duplicate("east").name = "a copy"
    thing("a copy").location.y += 3
    duplicate("knight").name = "squire"
    thing("squire").location.x -= 3
    edit(thing("a copy"), "target", thing("squire"))
    later = check()
    for old, new in [((None, "hero"), (None, "knight")), (("east", "muzzle"), ("east", "barrel"))]:
        assert first[old]["guid"] == later[new]["guid"]
    assert len({found["guid"] for found in later.values()}) == len(later)

    assert all(widget.object is None for widget in bpy.context.window_manager.scenebake_widgets)
    edit(thing("knight"), "Health.hp", 8)
    edit(thing("knight"), "Health.hp", 9)
    if bpy.app.background:
        bpy.ops.ed.undo()
        assert thing("knight")["Health.hp"] == 8
    assert [file.name for file in export.export_all()] == ["Scene.scene.glb"]

    ops.add_component(owner="Osquire", choice="Aim")
    export.export_all()
    (problem,) = export.problems
    assert problem["severity"] == "error" and "muzzle" in problem["message"], problem
    ops.show(node=problem["location"]["node"])
    assert bpy.context.view_layer.objects.active.name == "squire"
    print("blender: all passed")


def photograph():
    """Shows the panels in a real window, where a fault in drawing them fails the test."""
    area = next(it for it in bpy.context.window_manager.windows[0].screen.areas if it.type == "VIEW_3D")
    area.spaces.active.show_region_ui = True
    area.spaces.active.region_3d.view_distance = 14
    bpy.context.preferences.view.show_splash = False
    drawn = []
    for panel in add_on.panels.CLASSES:
        # Blender cannot be told which tab to show.
        bpy.utils.unregister_class(panel)
        panel.bl_category = "Item"
        panel.fill = lambda self, *rest, fill=panel.fill: drawn.append(fill(self, *rest) or self.bl_label)
        bpy.utils.register_class(panel)
    ops.show(node="east")
    ops.add_component(owner="Oeast", choice="Torch")
    ops.add_component(owner="Oeast", choice="Team")
    # With this many fields, a list of widgets that grew during the drawing would move in memory.
    ops.add_component(owner="Oeast", choice="Layers")

    def finish():
        if os.environ.get("SCREENSHOTS"):
            bpy.ops.screen.screenshot(filepath=os.path.join(os.environ["SCREENSHOTS"], "blender.png"))
        shutil.rmtree(work)
        os._exit(0 if {"Level", "Object"} <= set(drawn) else 1)

    bpy.app.timers.register(finish, first_interval=4)


main()
if not bpy.app.background:
    photograph()
