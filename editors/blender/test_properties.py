"""Properties reach the bake with their values, and those of other tools do not stop it."""

import sys
from pathlib import Path

import bpy

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
sys.dont_write_bytecode = True

from support import (
    Glb,
    add,
    baked,
    collection,
    component,
    edit,
    fields,
    instance,
    link,
    new_game,
    ops,
    program,
    run_tests,
    save,
    top,
)

NUMBERS = """
#[derive(SceneComponent)]
#[bake(alias = "Mask")]
struct Layers {
    #[bake(default = 4294967295)] mask: u32,
    #[bake(default = u64::MAX)] seed: u64,
    #[bake(default = 0xFF_u32)] low: u32,
    #[bake(default = 1 << 40)] high: i64,
    #[bake(default = 5)] count: u32,
    #[bake(default = FAR)] reach: f32,
    limit: Option<u32>,
}
"""


def test_integers_keep_their_whole_range():
    new_game(NUMBERS)
    box = add("box", top())
    ops.add_component(owner="Obox", choice="Layers")
    edit(box, "Layers.mask", "4294967294")
    edit(box, "Layers.seed", "18446744073709551614")
    edit(box, "Layers.high", "-9000000000")
    ops.type_integer(owner="Obox", name="Layers.count", digits="0x80000000")
    edit(box, "Layers.count", "2147483649")
    save()
    wanted = {"mask": 2**32 - 2, "seed": 2**64 - 2, "high": -9000000000, "count": 2**31 + 1}
    assert component(baked()["box"], "Layers") == wanted
    edit(box, "Layers.mask", "4294967296")
    save("error: u32")


def test_a_parameter_starts_with_its_fields_default():
    new_game(NUMBERS)
    boxes = collection("boxes", is_prefab=True)
    add("box", boxes)
    ops.add_component(owner="Obox", choice="Layers")
    wanted = {"mask": 2**32 - 1, "seed": 2**64 - 1, "low": 255, "high": 2**40, "limit": None}
    for name in wanted:
        ops.expose(owner="Obox", name=f"Layers.{name}")
    placed = instance("placed", boxes, top())
    save()
    assert component(baked()["placed/box"], "Layers") == wanted
    edit(placed, "mask", "3000000000")
    save()
    assert component(baked()["placed/box"], "Layers")["mask"] == 3000000000

    try:
        ops.expose(owner="Obox", name="Layers.reach")
    except RuntimeError as refusal:
        assert "a value first" in str(refusal)
    assert "params.reach" not in boxes


def test_another_tools_property_is_left_out_with_one_warning():
    new_game()
    kit = collection("kit", is_prefab=True)
    crate, light = add("crate", kit), link("light", bpy.data.lights.new("light", "POINT"), top())
    crate.data.materials.append(bpy.data.materials.new("wood"))
    placed = instance("placed", kit, top())
    for owner in (crate, crate.data, crate.data.materials[0], light.data, kit, placed, bpy.context.scene):
        owner["MaxHandle"] = 12
    placed["exporter.version"], crate["Health.hp"] = "", 7
    save("warning: `MaxHandle`", "warning: `MaxHandle`", "warning: `exporter`")
    assert component(baked()["placed/crate"], "Health") == {"hp": 7}


def test_a_property_that_is_meant_for_the_game_must_fit_it():
    new_game(NUMBERS)
    crate = add("crate", top())
    crate["Mask.count"] = 9
    bpy.ops.wm.save_mainfile()
    assert component(baked()["crate"], "Layers") == {"count": 9}
    del crate["Mask.count"]

    crate["Helth.hp"] = 7
    save("error: Helth")
    del crate["Helth.hp"]
    tower = link("tower", None, top())
    tower["prefab"], tower["rang"] = "tower", 3
    save("error: rang")
    del tower["rang"]

    ops.add_component(owner="Ocrate", choice="Team")
    source = program.game() / "src/lib.rs"
    source.write_text(source.read_text().replace("enum Team", "enum Side"))
    (program.game() / "assets/yard.scene.ron").unlink()
    save("error: Team")
    assert fields.components(crate) == ["Team"]


def test_a_property_of_any_type_is_exported():
    new_game()
    kit = collection("kit", is_prefab=True)
    crate = add("crate", kit)
    for owner in (kit, crate, crate.data, bpy.context.scene):
        owner["groups"] = [{"tag": 1, "inner": [{"who": crate, "sizes": [1.0, 2.0]}]}]
        owner["blob"] = b"\x01\xff"
    kit["far"] = float("inf")
    crate["Aim.muzzle"], crate["Aim.range"] = crate, float("inf")
    save()
    assert component(baked("prefabs/kit")["kit/crate"], "Aim")["range"] == "inf"
    for node in Glb("prefabs/kit.prefab.glb").json["nodes"]:
        inner = [{"who": {"name": "crate", "type": "Object"}, "sizes": [1.0, 2.0]}]
        assert node["extras"]["groups"] == [{"tag": 1, "inner": inner}] and node["extras"]["blob"] == [1, 255]


def test_a_scenes_own_fields_and_components_are_exported():
    new_game()
    bpy.context.scene["game::Health"] = "(hp: 4)"
    bpy.context.scene["resources"] = "[]"
    save()
    assert component(baked()["Scene"], "Health") == {"hp": 4}
    assert "resources" in Glb().json["scenes"][0]["extras"]


run_tests(globals())
