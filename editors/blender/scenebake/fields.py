"""Fields as widgets, over the plain custom properties that store the changed ones.

Blender has no widget for a property that is not there. So each field on screen gets a `Widget` in
the window manager, which shows the stored value or the default, and stores what the artist changes.
"""

import math
from typing import Any

import bpy
from bpy import props

from . import program
from .program import Json

BLANKS: Json = {"bool": False, "integer": 0, "float": 0.0, "object": None}

# By each widget's name: the object or collection that it edits, and its field.
_subjects: dict[str, tuple[str, Json]] = {}
# Blender needs the items of a menu to stay alive.
_menus: dict[str, list[tuple[str, str, str]]] = {}
_is_showing = False


def key_of(owner: Any) -> str:
    """A name by which an operator finds an object or a collection again, also after an undo."""
    return ("C" if isinstance(owner, bpy.types.Collection) else "O") + str(owner.name)


def owner_of(key: str) -> Any:
    return (bpy.data.collections if key[0] == "C" else bpy.data.objects)[key[1:]]


def components(owner: Any) -> list[str]:
    names = owner.keys()
    return sorted({name.split(".")[0] for name in names if name[:1].isupper()})


def prefab_of(owner: Any) -> str:
    """The asset name of what an object places, or nothing."""
    collection = owner.instance_collection if getattr(owner, "instance_type", "") == "COLLECTION" else None
    return str((collection and collection.get("scenebake_prefab")) or owner.get("prefab", ""))


def default_of(field: Json) -> Any:
    if field["default"] is not None:
        return field["default"]
    if field["length"]:
        return [1.0 if field["widget"] == "color" else 0.0] * field["length"]
    return field["choices"][0] if field["choices"] else BLANKS.get(field["widget"], "")


def parameter_in(value: Any) -> str:
    """The name of the parameter that a stored value stands for, or nothing."""
    is_parameter = isinstance(value, str) and value.startswith('Param("') and value.endswith('")')
    return value[7:-2] if is_parameter else ""


def value_of(owner: Any, field: Json) -> Any:
    value = owner.get(field["property"])
    if value is None or (value == "" and field["widget"] != "text"):
        return default_of(field)
    return value.to_list() if hasattr(value, "to_list") else value


def is_shown(owner: Any, field: Json, form: list[Json]) -> bool:
    """Whether each enum around a field has the variant that the field is in."""
    enums = [other for other in form if other["property"] in field["needs"] and other["choices"]]
    return all(value_of(owner, enum) == field["needs"][enum["property"]] for enum in enums)


def is_same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6)
    return bool(one == other)


def remove(owner: Any, name: str) -> None:
    """Removes a property with all below it."""
    for other in list(owner.keys()):
        if other == name or other.startswith(f"{name}."):
            del owner[other]


def put(owner: Any, name: str, value: Any) -> None:
    if len(name.encode()) > 63:
        raise program.Failure(f"Blender cannot store a name as long as {name}")
    # A property would keep its old type.
    owner.pop(name, None)
    owner[name] = value


def store(owner: Any, field: Json, value: Any) -> None:
    name = field["property"]
    component = name.split(".")[0]
    # On a placement, a field's default may be a change of what the prefab has.
    is_patch = name[0].isupper() and prefab_of(owner)
    is_default = field["default"] is not None and is_same(value, field["default"]) and not is_patch
    remove(owner, name)
    is_empty = value is None or (value == "" and field["widget"] != "text")
    if not is_empty and (not is_default or field["choices"] or field["is_required"]):
        put(owner, name, value)
    if component[0].isupper():
        complete(owner, component)


def complete(owner: Any, component: str) -> None:
    """Marks a component as there, and stores the fields that it cannot do without."""
    form = program.describe(component)
    if component not in owner:
        owner[component] = ""
    for field in form:
        is_needed = field["is_required"] and (field["needs"] or not prefab_of(owner))
        can_guess = field["widget"] not in ("object", "file", "prefab", "ron")
        if is_needed and can_guess and owner.get(field["property"], "") == "" and is_shown(owner, field, form):
            put(owner, field["property"], default_of(field))


def slot_of(field: Json) -> str:
    """The property of a `Widget` that shows a field."""
    if field["length"]:
        return f"{field['widget']}{field['length']}"
    return "text" if field["widget"] in ("file", "prefab", "ron") else str(field["widget"])


def _edited(widget: Any, context: Any) -> None:
    if _is_showing or widget.name not in _subjects:
        return
    key, field = _subjects[widget.name]
    value = getattr(widget, slot_of(field))
    store(owner_of(key), field, list(value) if field["length"] else value)
    # An edit of the window manager is no step of Blender's own.
    bpy.ops.ed.undo_push(message=field["property"])


def _choices(widget: Any, context: Any) -> list[tuple[str, str, str]]:
    return _menus.get(widget.name, [])


class Widget(bpy.types.PropertyGroup):
    bool: props.BoolProperty(update=_edited)
    integer: props.IntProperty(update=_edited)
    float: props.FloatProperty(update=_edited)
    text: props.StringProperty(update=_edited)
    choice: props.EnumProperty(items=_choices, update=_edited)
    object: props.PointerProperty(type=bpy.types.Object, update=_edited)
    vector2: props.FloatVectorProperty(size=2, update=_edited)
    vector3: props.FloatVectorProperty(size=3, update=_edited)
    vector4: props.FloatVectorProperty(size=4, update=_edited)
    color3: props.FloatVectorProperty(size=3, subtype="COLOR", min=0, soft_max=1, update=_edited)
    color4: props.FloatVectorProperty(size=4, subtype="COLOR", min=0, soft_max=1, update=_edited)


def widget_for(owner: Any, field: Json) -> Any:
    """The widget that shows a field, or `None` if no widget can show what is stored."""
    global _is_showing
    widgets = bpy.context.window_manager.scenebake_widgets
    name = f"{key_of(owner)[0]}{field['property']}"
    if name not in widgets:
        widgets.add().name = name
    _subjects[name] = (key_of(owner), field)
    _menus[name] = [(choice, choice, "") for choice in field["choices"]]
    widget, slot, value = widgets[name], slot_of(field), value_of(owner, field)
    shown = getattr(widget, slot)
    _is_showing = True
    try:
        if not is_same(list(shown) if field["length"] else shown, value):
            setattr(widget, slot, value)
    except (TypeError, ValueError):
        return None
    finally:
        _is_showing = False
    return widget


def release() -> None:
    """Lets go of the objects that the widgets show."""
    bpy.context.window_manager.scenebake_widgets.clear()
