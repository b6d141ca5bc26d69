"""Turns custom properties into JSON, and tells the game's from those of other tools."""

import difflib
import math
from typing import Any

import bpy

from . import program
from .program import Json
from .report import Report

# A property with such a name is a field of the object, and never an argument.
OBJECT_FIELDS = [
    "id",
    "name",
    "key",
    "tag",
    "layer",
    "active",
    "persistent",
    "part",
    "position",
    "rotation",
    "scale",
    "components",
    "add_components",
    "remove_components",
    "children",
    "prefab",
    "mixins",
    "args",
    "overrides",
    "attach",
    "at",
    "before",
    "with",
    "params",
    "extern_keys",
]

# What Blender, Skein and Blenvy store. The bake reads or ignores these by itself.
KNOWN_TOOLS = ["_RNA_UI", "cycles", "cycles_visibility", "skein", "bevy_components", "components_meta"]

# The scene's property with the names of the components and the arguments that the panels have stored.
OWN_NAMES = "scenebake_names"


def plain(value: Any) -> Any:
    """A custom property as JSON, with data-blocks as Blender's exporter writes them."""
    if isinstance(value, bpy.types.ID):
        return {"name": value.name, "type": type(value).__name__}
    if hasattr(value, "items"):
        return {name: plain(inner) for name, inner in value.items()}
    if isinstance(value, list | bytes) or hasattr(value, "to_list"):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        # JSON has no such numbers, but the bake reads them from a text.
        return "NaN" if math.isnan(value) else str(value)
    return value


def make_exportable(copy: Any) -> None:
    """Takes the properties off a scratch object that the exporter could drop, fail on or get wrong.

    Numbers stay, because a driver may read them. A data-block goes, because one that named the original names the copy.
    """
    for name, value in list(copy.items()):
        if name not in KNOWN_TOOLS and not isinstance(value, str) and not _is_finite(value):
            del copy[name]


def _is_finite(value: Any) -> bool:
    if hasattr(value, "to_list"):
        return all(map(math.isfinite, value))
    return isinstance(value, int | float) and math.isfinite(value)


def complete(extras: Json, original: Any) -> Json:
    """A node's exported properties, with those that `make_exportable` has taken away."""
    whole = dict(extras)
    for name, value in original.items():
        if name not in whole and not name.startswith(("cycles", "_RNA_UI", "gltf2_", "glTF2")):
            whole[name] = plain(value)
    return whole


def remember(name: str) -> None:
    """Notes that a property is meant for the game, so that it is an error if the game stops knowing it."""
    scene = bpy.context.scene
    if OWN_NAMES not in scene:
        scene[OWN_NAMES] = {}
    scene[OWN_NAMES][name.split(".")[0]] = 1


def _is_remembered(head: str) -> bool:
    return any(head in scene.get(OWN_NAMES, {}) for scene in bpy.data.scenes)


def without_foreign(extras: Json, node: str, prefab: str, report: Report) -> Json:
    """Leaves out, with a warning, the properties of other tools, which the bake would refuse in the add-on's files.

    `node` is the name of the object that has the properties, if one does, and `prefab` is what it places.
    """
    by_head: dict[str, list[str]] = {}
    for name in extras:
        by_head.setdefault(name.split(".")[0], []).append(name)

    kept = dict(extras)
    for head, names in by_head.items():
        if head in OBJECT_FIELDS or head in KNOWN_TOOLS or not (prefab or _type_name(head)):
            continue
        # The panels store a component as an empty text, with its changed fields beside it.
        has_own_shape = extras.get(head) == "" and len(names) > 1
        if has_own_shape or _is_remembered(head) or _is_for_the_game(head, prefab):
            continue
        for name in names:
            del kept[name]
        kinds = "component or parameter" if prefab else "component"
        report.warn(f"The property `{head}` is not exported, because it names no {kinds}", node)
    return kept


def _type_name(head: str) -> str:
    """The component that the bake would take a property for, such as `Health` for `game::Health`, or nothing."""
    name = head.split("<")[0].split("::")[-1]
    return name if name.isidentifier() and name[0].isupper() else ""


def _is_for_the_game(head: str, prefab: str) -> bool:
    """Whether a name is that of a component or a parameter, or so near to one that it is likely a typing mistake."""
    component = _type_name(head)
    if component and (_is_near(component, list(program.describe()["components"])) or _is_alias(component)):
        return True
    if not prefab:
        return False
    try:
        form = program.describe("--prefab", prefab.strip().strip('"'))
    except program.Failure:
        # The prefab is missing or has an error, which the bake reports.
        return True
    return _is_near(head, [field["property"].split(".")[0] for field in form])


def _is_near(name: str, known: list[str]) -> bool:
    return name in known or bool(difflib.get_close_matches(name, known, cutoff=0.8))


def _is_alias(name: str) -> bool:
    """The list of components lacks their former names, but the program describes those."""
    try:
        program.describe(name)
    except program.Failure:
        return False
    return True
