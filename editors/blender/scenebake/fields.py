"""Fields as widgets, over the plain custom properties that store the changed ones.

Blender has no widget for a property that is not there. So each field on screen gets a `Widget` in
the window manager, which shows the stored value or the default, and stores what the artist changes.
"""

import math
from typing import Any

import bpy
from bpy import props

from . import documents, integers, program, properties
from .program import Json

BLANKS: Json = {"bool": False, "integer": 0, "float": 0.0, "object": None}
# More than a sidebar shows at once.
MOST_WIDGETS = 2048

# By each widget's name: the object or collection that it edits, and its field.
_subjects: dict[str, tuple[str, Json]] = {}
# Blender needs the items of a menu to stay alive.
_menus: dict[str, list[tuple[str, str, str]]] = {}
# By each widget's name, its place among the window manager's. The one that was shown last comes last.
_places: dict[str, int] = {}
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
    """The asset name of the prefab whose parameters an object's panel shows, or nothing."""
    return documents.prefab_of(owner)


def stated_default(field: Json) -> Any:
    """A field's default, or `None` if it has none or the add-on cannot work it out."""
    if field["widget"] == "integer" and field["default_text"]:
        # The text comes first, because the program's own reading of it is rounded above 53 bits.
        exact = integers.read(field["default_text"])
        if exact is not None:
            return exact
    return field["default"]


def default_of(field: Json) -> Any:
    """What a widget shows while nothing is stored."""
    if stated_default(field) is not None:
        return stated_default(field)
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
    owner[name] = integers.storable(value)
    properties.remember(name)


def store(owner: Any, field: Json, value: Any) -> None:
    name = field["property"]
    component = name.split(".")[0]
    # On a placement, a field's default may be a change of what the prefab has.
    is_patch = name[0].isupper() and prefab_of(owner)
    is_default = stated_default(field) is not None and is_same(value, stated_default(field)) and not is_patch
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
        put(owner, component, "")
    for field in form:
        is_needed = field["is_required"] and (field["needs"] or not prefab_of(owner))
        can_guess = field["widget"] not in ("object", "file", "prefab", "ron")
        if is_needed and can_guess and owner.get(field["property"], "") == "" and is_shown(owner, field, form):
            put(owner, field["property"], default_of(field))


def store_digits(owner: Any, field: Json, text: str) -> None:
    """Stores an integer that was typed. Any other text is stored as it is, and the bake reports it."""
    number = integers.read(text)
    store(owner, field, text if number is None else number)


def slot_of(field: Json, owner: Any = None) -> str:
    """The property of a `Widget` that shows a field. An integer gets a text box if its default or value is large."""
    if field["widget"] == "integer":
        shown = [default_of(field)] if owner is None else [default_of(field), value_of(owner, field)]
        return "integer" if all(map(integers.fits, shown)) else "digits"
    if field["length"]:
        return f"{field['widget']}{field['length']}"
    return "text" if field["widget"] in ("file", "prefab", "ron") else str(field["widget"])


def _edited(widget: Any, context: Any) -> None:
    if _is_showing or widget.name not in _subjects:
        return
    key, field = _subjects[widget.name]
    owner = owner_of(key)
    slot = slot_of(field, owner)
    value = getattr(widget, slot)
    if slot == "digits":
        store_digits(owner, field, value)
    else:
        store(owner, field, list(value) if field["length"] else value)
    # An edit of the window manager is no step of Blender's own.
    bpy.ops.ed.undo_push(message=field["property"])


def _choices(widget: Any, context: Any) -> list[tuple[str, str, str]]:
    return _menus.get(widget.name, [])


class Widget(bpy.types.PropertyGroup):
    bool: props.BoolProperty(update=_edited)
    integer: props.IntProperty(update=_edited)
    digits: props.StringProperty(update=_edited)
    float: props.FloatProperty(update=_edited)
    text: props.StringProperty(update=_edited)
    choice: props.EnumProperty(items=_choices, update=_edited)
    object: props.PointerProperty(type=bpy.types.Object, update=_edited)
    vector2: props.FloatVectorProperty(size=2, update=_edited)
    vector3: props.FloatVectorProperty(size=3, update=_edited)
    vector4: props.FloatVectorProperty(size=4, update=_edited)
    color3: props.FloatVectorProperty(size=3, subtype="COLOR", min=0, soft_max=1, update=_edited)
    color4: props.FloatVectorProperty(size=4, subtype="COLOR", min=0, soft_max=1, update=_edited)


def _widget_named(name: str) -> Any:
    widgets = bpy.context.window_manager.scenebake_widgets
    # All are made at once. A later one could move the others in memory, and Blender would crash on their buttons.
    while len(widgets) < MOST_WIDGETS:
        widgets.add()
    if name in _places:
        place = _places.pop(name)
    elif len(_places) < MOST_WIDGETS:
        place = len(_places)
    else:
        place = _places.pop(next(iter(_places)))
    _places[name] = place
    if widgets[place].name != name:
        widgets[place].name = name
    return widgets[place]


def widget_for(owner: Any, field: Json) -> Any:
    """The widget that shows a field, or `None` if no widget can show what is stored."""
    global _is_showing
    name = f"{key_of(owner)[0]}{field['property']}"
    _subjects[name] = (key_of(owner), field)
    _menus[name] = [(choice, choice, "") for choice in field["choices"]]
    widget, slot, value = _widget_named(name), slot_of(field, owner), value_of(owner, field)
    if slot == "digits":
        value = str(value)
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
    for widget in bpy.context.window_manager.scenebake_widgets:
        # Unlike an assignment, this does not count as an edit.
        widget.property_unset("object")
