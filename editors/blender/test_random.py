"""Builds random hierarchies of parents, collections, instances and hidden objects, and compares the bake with Blender.

SEEDS chooses the levels: `SEEDS=7` builds one, and `SEEDS=0..500` many.
"""

import os
import random
import sys
from pathlib import Path

import bpy

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
sys.dont_write_bytecode = True

from support import add, baked_objects, collection, export, instance, link, new_game, reopen, run_tests, save, top


def point(dice):
    return [dice.uniform(-5, 5) for _ in range(3)]


def make_collections(dice):
    """Returns the scene's collection and five others. Each holds and instances only later ones, so none has a cycle."""
    made = [top()]
    for number in range(5):
        new = collection(f"collection{number}", offset=point(dice), is_prefab=dice.random() < 0.4)
        outer = dice.choice([None, *made])
        if outer:
            outer.children.link(new)
        made.append(new)
    return made


def depends_on_instance(thing):
    return thing is not None and (thing.instance_collection is not None or depends_on_instance(thing.parent))


def make_objects(dice, collections):
    made = []
    for number in range(16):
        name, home = f"object{number}", dice.choice([0, 0, *range(len(collections))])
        later = collections[home + 1 :]
        if later and dice.random() < 0.4:
            new = instance(name, dice.choice(later), collections[home])
        else:
            new = add(name, collections[home]) if dice.random() < 0.5 else link(name, None, collections[home])
        new.location, new.rotation_euler = point(dice), point(dice)
        new.scale = [dice.choice([-1, 0.5, 1, 1.5])] * 3
        # An instance depends on all that it shows, so one as a parent can close a cycle that Blender cannot evaluate.
        parents = [it for it in made if home == 0 or not depends_on_instance(it)]
        if parents and dice.random() < 0.5:
            new.parent = dice.choice(parents)
            if dice.random() < 0.5:
                new.matrix_parent_inverse = new.parent.matrix_basis.inverted()
        if home == 0 and not depends_on_instance(new) and dice.random() < 0.3:
            dice.choice(later).objects.link(new)
        made.append(new)
    return made


def shown_by_blender():
    """The name and the matrix of all that the viewport shows, but for the prefabs that are modelled in the scene."""
    in_level = set()
    pending = [top()]
    while pending:
        current = pending.pop()
        in_level.update(it.name for it in current.objects)
        pending.extend(it for it in current.children if export.PREFAB not in it)

    shown = []
    for found in bpy.context.evaluated_depsgraph_get().object_instances:
        if (found.parent if found.is_instance else found.object).name in in_level:
            shown.append((found.object.name, found.matrix_world.copy()))
    return shown


def hide_some(dice, collections, objects):
    for thing in objects:
        thing.hide_viewport, thing.hide_render = dice.random() < 0.25, dice.random() < 0.25
        if thing.name in bpy.context.view_layer.objects and dice.random() < 0.25:
            thing.hide_set(True)
    for inner in collections[1:]:
        inner.hide_viewport = dice.random() < 0.25
    for layer in bpy.context.view_layer.layer_collection.children:
        layer.exclude = dice.random() < 0.25


def distance(one, other):
    return max(abs(number) for row in one - other for number in row)


def check_level(seed):
    dice = random.Random(seed)
    new_game()
    collections = make_collections(dice)
    objects = make_objects(dice, collections)
    shown = shown_by_blender()
    hide_some(dice, collections, objects)
    # Blender works out no transforms for what is hidden when a file opens.
    reopen()
    save()

    # A prefab inside a collection has a root, which is no object in Blender.
    unmatched = [found for found in baked_objects() if found["name"].startswith("object")]
    for name, place in shown:
        same = [it for it in unmatched if it["name"] == name and distance(it["world"], place) < 5e-3]
        assert same, f"seed {seed}: the bake has no {name} at {place.translation}"
        unmatched.remove(same[0])
    assert not unmatched, f"seed {seed}: Blender does not show {[it['path'] for it in unmatched]}"


def test_each_baked_object_is_where_blender_shows_it():
    first, _, end = os.environ.get("SEEDS", "0..12").partition("..")
    for seed in range(int(first), int(end or int(first) + 1)):
        print("seed", seed)
        check_level(seed)


run_tests(globals())
