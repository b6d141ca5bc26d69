"""The asset folder has the files that the .blend file exports now, and the files of others stay."""

import sys
from pathlib import Path

import bpy

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
sys.dont_write_bytecode = True

from support import add, asset, collection, export, new_game, ops, program, reopen, run_tests, save, top


def exported():
    return sorted(file.relative_to(asset("")).as_posix() for file in asset("").rglob("*.glb"))


def test_a_renamed_unmarked_or_deleted_document_leaves_no_file():
    new_game()
    for name in ("kit", "spare"):
        add(name, collection(name, is_prefab=True))
    reopen()
    asset("other.prefab.glb").write_bytes(asset("prefabs/kit.prefab.glb").read_bytes().replace(b"level.", b"other."))
    bpy.data.collections["kit"][export.PREFAB] = "props/better"
    bpy.data.collections.remove(bpy.data.collections["spare"])
    bpy.context.scene[export.LEVEL] = "cave"
    save()
    assert exported() == ["cave.scene.glb", "other.prefab.glb", "props/better.prefab.glb"]
    reopen()
    del bpy.data.collections["kit"][export.PREFAB], bpy.context.scene[export.LEVEL]
    save()
    assert exported() == ["other.prefab.glb"]


def test_a_copy_of_the_blend_file_does_not_delete_the_originals_level():
    new_game()
    save()
    bpy.ops.wm.save_as_mainfile(filepath=str(program.game() / "second.blend"))
    bpy.context.scene[export.LEVEL] = "levels/second"
    save("warning: `level.blend` also exports it")
    save()
    assert exported() == ["levels/Scene.scene.glb", "levels/second.scene.glb"]


def test_a_file_that_was_never_saved_deletes_its_old_exports():
    new_game()
    game = program.game()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene[program.GAME] = str(game)
    for name in ("first", "second"):
        bpy.context.scene[export.LEVEL] = name
        ops.export()
    assert exported() == ["second.scene.glb"]


def test_a_name_that_is_taken_or_no_path_is_an_error():
    new_game()
    kit = collection("kit", is_prefab=True)
    save()
    twin = kit.copy()
    save("error: `kit` and `kit.001` have the same asset name")
    bpy.data.collections.remove(twin)
    kit[export.PREFAB] = "../kit"
    save("error: `../kit` is not exported")
    assert exported() == ["levels/Scene.scene.glb", "prefabs/kit.prefab.glb"]
    assert not list(program.game().glob("*.glb"))


def test_a_file_that_cannot_be_written_is_listed_and_stops_no_other():
    new_game()
    add("floor", top())
    collection("kit", is_prefab=True)
    asset("prefabs").write_text("This is no folder.")
    save("error: `prefabs/kit.prefab.glb` was not exported")
    assert exported() == ["levels/Scene.scene.glb"]


run_tests(globals())
