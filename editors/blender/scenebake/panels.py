"""The panels in the 3D view's sidebar."""

import textwrap
from typing import Any

import bpy

from . import export, fields, integers, program
from .operators import prefab_around
from .program import Json

MOST_PROBLEMS = 20


def button(layout: Any, name: str, text: str = "", icon: str = "NONE", /, **arguments: Any) -> None:
    operator = layout.operator(f"scenebake.{name}", text=text, icon=icon, emboss=name not in ("explain", "show"))
    for argument, value in arguments.items():
        setattr(operator, "text" if argument == "tip" else argument, value)


def draw_field(layout: Any, owner: Any, field: Json) -> None:
    key, name = fields.key_of(owner), field["property"]
    split = layout.split(factor=0.35, align=True)
    default = f"Default: {field['default_text']}" if field["default_text"] else ""
    tip = "\n".join(filter(None, [field["docs"], field["type"], default]))
    button(split, "explain", name.split(".", 1)[-1], tip=tip)
    row = split.row(align=True)
    stored = owner.get(name, "")
    parameter = fields.parameter_in(stored)
    widget = None if parameter else fields.widget_for(owner, field)
    if widget:
        row.alert = field["is_required"] and stored == "" and field["widget"] != "text" and not fields.prefab_of(owner)
        value = row.row(align=True)
        value.active = stored != "" or field["is_required"]
        value.prop(widget, fields.slot_of(field, owner), text="")
    else:
        row.label(text=f"parameter {parameter}" if parameter else str(stored), icon="DRIVER")
    if field["widget"] in ("file", "prefab") and widget:
        button(row, "pick_asset", "", "FILEBROWSER", owner=key, name=name, listing=f"{field['widget']}s")
    if widget and fields.slot_of(field, owner) == "integer" and integers.is_wide(field["type"]):
        button(row, "type_integer", "", "GREASEPENCIL", owner=key, name=name)
    if name[0].isupper() and not parameter and prefab_around(owner):
        button(row, "expose", "", "DRIVER", owner=key, name=name)
    if stored != "":
        button(row, "remove", "", "LOOP_BACK", owner=key, name=name)


def draw_form(layout: Any, owner: Any, *question: str) -> None:
    try:
        form = program.describe(*question)
    except program.Failure as failure:
        layout.label(text=str(failure), icon="ERROR")
        return
    for field in form:
        if fields.is_shown(owner, field, form):
            draw_field(layout, owner, field)


def draw_attach(layout: Any, owner: Any) -> None:
    key, mode = fields.key_of(owner), str(owner.get("attach", ""))
    row = layout.row(align=True)
    row.label(text="Members")
    for choice in ("Children", "Detached"):
        button(row, "attach", choice, "CHECKMARK" if mode == choice else "NONE", owner=key, mode=choice)
    if mode:
        button(row, "remove", "", "LOOP_BACK", owner=key, name="attach")
    collection = getattr(owner, "instance_collection", owner)
    for member in collection.all_objects if collection else []:
        name = member.get("name", member.name)
        if not member.parent:
            icon = "CHECKMARK" if f'"{name}"' in mode else "NONE"
            button(layout, "attach", f"Carried by {name}", icon, owner=key, mode="CarriedBy", member=name)


def draw_components(layout: Any, owner: Any) -> None:
    key = fields.key_of(owner)
    known = program.describe()["components"]
    for component in fields.components(owner):
        box = layout.box().column(align=True)
        row = box.row()
        row.label(text=component, icon="PROPERTIES")
        button(row, "remove", "", "X", owner=key, name=component)
        if known.get(component):
            about = box.row()
            about.active = False
            about.label(text=known[component].splitlines()[0])
        draw_form(box, owner, component)
    button(layout, "add_component", "Add Component", "ADD", owner=key)


class Sidebar(bpy.types.Panel):
    """A panel that says what is wrong if the game cannot be asked."""

    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "scenebake"

    def fill(self, layout: Any, context: Any) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        try:
            self.fill(self.layout, context)
        except program.Failure as failure:
            self.layout.label(text=str(failure), icon="ERROR")
            button(self.layout, "choose_game", "Choose the Game's Folder")


class LevelPanel(Sidebar):
    bl_idname, bl_label = "SCENEBAKE_PT_level", "Level"

    def fill(self, layout: Any, context: Any) -> None:
        program.describe()
        if export.LEVEL in context.scene:
            layout.prop(context.scene, f'["{export.LEVEL}"]', text="Asset")
        else:
            button(layout, "mark_level", "Mark as Level")
        row = layout.row()
        button(row, "place_prefab", "Place Prefab", "OUTLINER_OB_GROUP_INSTANCE")
        button(row, "export", "Export", "EXPORT")
        for problem in export.problems[:MOST_PROBLEMS]:
            location = problem["location"] or {}
            node = location.get("node") or ""
            place = node or location.get("file")
            text = f"{place}: {problem['message']}" if place else problem["message"]
            box = layout.box().column(align=True)
            box.alert = problem["severity"] == "error"
            for line in textwrap.wrap(text, max(20, context.region.width // 7)):
                button(box, "show", line, node=node, tip="\n".join([text, *problem.get("hints", [])]))
        if len(export.problems) > MOST_PROBLEMS:
            layout.label(text=f"There are {len(export.problems) - MOST_PROBLEMS} more problems")


class ObjectPanel(Sidebar):
    bl_idname, bl_label = "SCENEBAKE_PT_object", "Object"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None

    def fill(self, layout: Any, context: Any) -> None:
        prefab = fields.prefab_of(context.object)
        if prefab:
            box = layout.box().column(align=True)
            box.label(text=prefab, icon="OUTLINER_OB_GROUP_INSTANCE")
            draw_form(box, context.object, "--prefab", prefab)
            draw_attach(box, context.object)
        draw_components(layout, context.object)


class CollectionPanel(Sidebar):
    bl_idname, bl_label = "SCENEBAKE_PT_collection", "Collection"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.collection != context.scene.collection)

    def fill(self, layout: Any, context: Any) -> None:
        collection = context.collection
        if export.PREFAB not in collection:
            button(layout, "mark_prefab", f"Mark {collection.name} as Prefab", owner=fields.key_of(collection))
            return
        layout.prop(collection, f'["{export.PREFAB}"]', text="Asset")
        names = collection.keys()
        for name in names:
            if name.startswith("params."):
                layout.prop(collection, f'["{name}"]', text=name.removeprefix("params."))
        draw_attach(layout, collection)
        draw_components(layout, collection)


CLASSES = [LevelPanel, ObjectPanel, CollectionPanel]
