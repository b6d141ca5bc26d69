"""Each object is exported once, where Blender shows it, with its animations, skins and shape keys."""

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
    export,
    instance,
    link,
    new_game,
    ops,
    places,
    reopen,
    run_tests,
    save,
    thing,
    top,
)


def slide(owner, start, end):
    """Animates an object from frame 1 to frame 25."""
    for frame, place in ((1, start), (25, end)):
        owner.location = place
        owner.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)


def rig(name, into, at):
    """An armature with one bone, which points up for one metre."""
    armature = link(name, bpy.data.armatures.new(name), top(), at)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.new("spine").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    if into != top():
        top().objects.unlink(armature)
        into.objects.link(armature)
    return armature


def skin(body, armature):
    body.vertex_groups.new(name="spine").add(range(4), 1, "REPLACE")
    body.modifiers.new("skin", "ARMATURE").object = armature


def add_smile(face):
    face.shape_key_add(name="Basis")
    smile = face.shape_key_add(name="smile")
    smile.data[3].co.z += 2
    return smile


def test_a_hidden_object_keeps_its_place_its_modifiers_and_its_switches():
    new_game()
    trigger = add("trigger", top(), (5, 0, 0))
    trigger.modifiers.new("row", "ARRAY").count = 3
    add("inner", top(), (0, 1, 0), trigger).hide_render = True
    trigger.hide_viewport = True
    blinker = add("blinker", top(), (0, 0, 7))
    blinker.hide_viewport = True
    blinker.keyframe_insert("hide_viewport", frame=1)
    add("shelved", collection("shelf", top()), (0, 3, 0))
    bpy.context.view_layer.layer_collection.children["shelf"].exclude = True
    reopen()
    save()
    assert places() == {"trigger": (5, 0, 0), "trigger/inner": (5, 1, 0), "blinker": (0, 0, 7), "shelved": (0, 3, 0)}
    file = Glb()
    mesh = file.json["meshes"][file.json["nodes"][file.numbers_of("trigger")[0]]["mesh"]]
    assert max(file.vectors(mesh["primitives"][0]["attributes"]["POSITION"]))[0] == 2.5
    assert thing("trigger").hide_viewport


def test_an_object_whose_parent_is_in_another_file_stays_where_it_is():
    new_game()
    lamps = collection("lamps", top(), (4, 0, 0), is_prefab=True)
    wall = add("wall", top(), (4, 1, 0))
    lamp = add("lamp", lamps, (0, 0, 2), wall)
    add("moth", top(), (0, 0, 1), lamp)
    hat = add("hat", lamps, parent=rig("statue", top(), (6, 0, 0)))
    hat.parent_type, hat.parent_bone = "BONE", "spine"
    save()
    assert places("prefabs/lamps") == {"lamps": (0, 0, 0), "lamps/lamp": (0, 1, 2), "lamps/hat": (2, 0, 1)}
    assert places() == {"wall": (4, 1, 0), "moth": (4, 1, 3), "statue": (6, 0, 0), "statue/spine": (6, 0, 0)}
    slide(wall, (4, 1, 0), (9, 1, 0))
    save("warning: `lamp` does not follow the animation of `wall`", "warning: `moth` does not follow")


def test_a_parent_bone_that_is_gone_loses_no_object():
    new_game()
    statue = rig("statue", top(), (6, 0, 0))
    add("once", top(), (0, 1, 0), statue).parent_bone = "spine"
    lost = add("lost", top(), (0, 2, 0), statue)
    lost.parent_type, lost.parent_bone = "BONE", "tail"
    save()
    assert places()["statue/once"] == (6, 1, 0) and places()["lost"] == (6, 2, 0), places()


def test_a_placement_in_an_instanced_collection_keeps_its_prefab_and_arguments():
    new_game()
    turret = collection("turret", is_prefab=True)
    add("base", turret, (0, 0, 1))
    turret["Team"] = "Red"
    room = collection("room", offset=(10, 0, 0))
    instance("gun", turret, room, (11, 0, 0))
    tower = link("tower", None, room, (12, 0, 0))
    tower["prefab"], tower["range"], tower["id"] = "tower", 3, "shared"
    floor = collection("floor")
    instance("room", room, floor, (0, 5, 0))
    instance("lower", floor, top())
    instance("upper", floor, top(), (0, 0, 4))
    save()
    for name, height in (("lower", 0), ("upper", 4)):
        assert places()[f"{name}/room/gun/base"] == (1, 5, height + 1)
        assert component(baked()[f"{name}/room/gun"], "Team") == component(baked("prefabs/turret")["turret"], "Team")
        assert component(baked()[f"{name}/room/tower"], "Aim")["range"] == 3


def test_a_reference_in_an_instance_finds_that_instances_copy():
    new_game()
    room = collection("room")
    gun, muzzle = add("gun", room), add("muzzle", room)
    ops.add_component(owner="Ogun", choice="Aim")
    edit(gun, "Aim.muzzle", muzzle)
    for name in ("east", "west"):
        instance(name, room, top())
    save()
    objects = baked()
    for name in ("east", "west"):
        assert list(objects)[component(objects[f"{name}/gun"], "Aim")["muzzle"]["object"]] == f"{name}/muzzle"


def test_a_prefab_inside_a_prefab_is_placed():
    new_game()
    car = collection("car", top(), (10, 0, 0), is_prefab=True)
    wheels = collection("wheels", collection("parts", car), (11, 2, 3), is_prefab=True)
    add("wheel", wheels, (12, 2, 3))
    ops.add_component(owner="Owheel", choice="Health")
    ops.expose(owner="Owheel", name="Health.hp")
    instance("taxi", car, top(), (0, 0, 1))
    save()
    assert places() == {"taxi": (0, 0, 1), "taxi/wheels": (1, 2, 4), "taxi/wheels/wheel": (2, 2, 4)}
    assert baked()["taxi/wheels"]["instantiating"] == "prefabs/wheels" and wheels["params.hp"] == 100
    collection("spares", car, is_prefab=True).objects.link(thing("wheel"))
    thing("wheel")["Health.hp"] = 1
    del wheels["params.hp"]
    save("warning: `wheel` is twice in `car`")


def test_keys_are_measured_from_the_instance_offset():
    new_game()
    lift = collection("lift", top(), (100, 20, 3), is_prefab=True)
    shaft = collection("shaft", offset=(100, 20, 3))
    platform = add("platform", lift)
    shaft.objects.link(platform)
    slide(platform, (101, 20, 3), (101, 22, 6))
    for name in ("east", "west"):
        instance(name, shaft, top(), (7, 7, 7))
    save()
    for file, copies in ((Glb("prefabs/lift.prefab.glb"), 1), (Glb(), 2)):
        assert len(file.numbers_of("platform")) == copies
        for node in file.numbers_of("platform"):
            (sampler,) = file.samplers(node, "translation")
            keys = file.vectors(sampler["output"])
            assert (keys[0], keys[-1]) == ((1, 0, 0), (1, 3, -2)), keys


def test_an_export_leaves_the_file_as_it_was_at_any_frame():
    new_game()
    lift = add("lift", top())
    slide(lift, (0, 0, 0), (0, 0, 8))
    add("follower", top()).constraints.new("COPY_LOCATION").target = lift
    add_smile(lift)
    lift.modifiers.new("triangles", "TRIANGULATE")
    save()
    bpy.context.scene.frame_set(25)
    before = [len(kind) for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes, bpy.data.shape_keys)]
    assert export.export_all() == [] and export.problems == []
    assert [len(kind) for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes, bpy.data.shape_keys)] == before
    assert lift.location.z == 8 and len(lift.modifiers) == 1


def test_an_export_in_edit_mode_has_the_edits():
    # As a Python module, Blender has `bmesh` only once `bpy` is loaded.
    import bmesh

    new_game()
    rock = bpy.context.view_layer.objects.active = add("rock", top())
    bpy.ops.object.mode_set(mode="EDIT")
    for vertex in bmesh.from_edit_mesh(rock.data).verts:
        vertex.co.x += 10
    ops.export()
    assert export.problems == []
    file = Glb()
    assert max(file.vectors(file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"]))[0] == 10.5
    assert rock.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")


def test_a_collection_from_another_blend_file_keeps_its_placements():
    new_game()
    turret, room = collection("turret", is_prefab=True), collection("room")
    add("base", turret, (0, 0, 1))
    instance("gun", turret, room, (2, 0, 0)).hide_viewport = True
    del bpy.context.scene[export.LEVEL]
    save()
    library = bpy.data.filepath
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(library).with_name("second.blend")))
    ops.mark_level()
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.collections = ["room"]
    instance("hall", linked.collections[0], top(), (0, 3, 0))
    save()
    assert places() == {"hall": (0, 3, 0), "hall/gun": (2, 3, 0), "hall/gun/base": (2, 3, 1)}


def test_each_instance_has_a_skin_of_its_own_bones():
    new_game()
    guard = collection("guard")
    armature = rig("bones", guard, (1, 0, 0))
    skin(add("body", guard, parent=armature), armature)
    for name in ("east", "west"):
        instance(name, guard, top())
    save()
    file = Glb()
    skins = [file.json["skins"][file.json["nodes"][body]["skin"]] for body in file.numbers_of("body")]
    assert [it["joints"] for it in skins] == [[spine] for spine in file.numbers_of("spine")]
    assert [it["name"] for it in skins] == ["bones", "bones"]
    skin(add("cloak", top()), armature)
    save("warning: `cloak` is exported without its skin")


def test_shape_keys_go_through_the_modifiers():
    new_game()
    armature = rig("bones", top(), (0, 0, 0))
    face = add("face", top(), parent=armature)
    face.data.uv_layers.new()
    smile = add_smile(face)
    for frame, value in ((1, 0), (25, 1)):
        smile.value = value
        smile.keyframe_insert("value", frame=frame)
    row = face.modifiers.new("row", "ARRAY")
    row.use_relative_offset, row.use_constant_offset, row.constant_offset_displace = False, True, (5, 0, 0)
    skin(face, armature)
    save()
    file = Glb()
    (mesh,) = file.json["meshes"]
    (primitive,) = mesh["primitives"]
    assert mesh["name"] == "face" and mesh["extras"]["targetNames"] == ["smile"]
    assert {"JOINTS_0", "TEXCOORD_0"} <= set(primitive["attributes"])
    vertices, steps = (file.vectors(it["POSITION"]) for it in (primitive["attributes"], primitive["targets"][0]))
    moved = {(vertex, step) for vertex, step in zip(vertices, steps, strict=True) if any(step)}
    assert moved == {((0, 1, 0), (0, 2, 0)), ((5, 1, 0), (0, 2, 0))}, moved
    assert file.samplers(file.numbers_of("face")[0], "weights")


def test_shape_keys_that_cannot_be_kept_are_an_error():
    new_game()
    face = add("face", top())
    add_smile(face).data[0].co = (0.5, -0.5, 0)
    face.modifiers.new("weld", "WELD")
    save("error: The shape keys of `face` are not exported")


def test_instances_on_vertices_are_exported():
    new_game()
    field = add("field", top(), (10, 0, 0))
    field.instance_type = "VERTS"
    add("tuft", top(), parent=field)
    save()
    file = Glb()
    found = sorted(tuple(file.json["nodes"][tuft]["translation"]) for tuft in file.numbers_of("tuft"))
    assert found == [(-0.5, 0, 0.5), (0, 0, -0.5), (0, 1, 0), (0.5, 0, 0.5)], found


def test_instances_of_geometry_nodes_are_reported():
    new_game()
    link("sign", bpy.data.curves.new("sign", "FONT"), top()).data.body = "exit"
    bpy.context.view_layer.objects.active = add("field", top())
    bpy.ops.node.new_geometry_nodes_modifier()
    tree = thing("field").modifiers[0].node_group
    instancer = tree.nodes.new("GeometryNodeGeometryToInstance")
    tree.links.new(tree.nodes["Group Input"].outputs[0], instancer.inputs[0])
    tree.links.new(instancer.outputs[0], tree.nodes["Group Output"].inputs[0])
    save("warning: geometry nodes or particles make on `field`")


def test_particles_are_reported_and_cost_no_child():
    new_game()
    field = add("field", top())
    add("fence", top(), (1, 0, 0), field)
    settings = field.modifiers.new("grass", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 3, "OBJECT"
    settings.instance_object = add("tuft", top())
    save("warning: geometry nodes or particles make on `field`")
    assert places() == {"field": (0, 0, 0), "field/fence": (1, 0, 0), "tuft": (0, 0, 0)}


def test_shear_and_a_background_scene_are_reported():
    new_game()
    table = add("table", top())
    table.scale = (4, 1, 1)
    bpy.context.view_layer.update()
    cup = add("cup", top(), parent=table)
    cup.matrix_parent_inverse, cup.rotation_euler.z = table.matrix_world.inverted(), 0.7
    link("light", bpy.data.lights.new("light", "SPOT"), top(), (0, 0, 3))
    bpy.context.scene.background_set = bpy.data.scenes.new("hills")
    save("warning: background scene `hills`", "warning: `cup` is not exported as Blender shows it")


run_tests(globals())
