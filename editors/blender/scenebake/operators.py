"""What the panels' buttons do."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from . import documents, export, fields, program
from .program import Json
from .properties import OBJECT_FIELDS

# Blender needs the items of a menu to stay alive.
_items: list[tuple[str, str, str]] = []


def _menu(listing: str) -> list[tuple[str, str, str]]:
    try:
        names = program.describe()[listing]
    except program.Failure:
        names = []
    _items[:] = [(name, name, names[name] if isinstance(names, dict) else "") for name in names]
    return _items


def _components(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    return _menu("components")


def _prefabs(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    return _menu("prefabs")


def _assets(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    return _menu(operator.listing)


def prefab_around(owner: Any) -> Any:
    """The prefab collection that something is or is in, if any."""
    for collection in bpy.data.collections:
        # An object of a prefab inside a prefab belongs to the inner one.
        if collection.get(export.PREFAB) and (
            collection == owner or owner in documents.contents_of(collection).objects
        ):
            return collection
    return None


def field_of(owner: Any, name: str) -> Json:
    """The field of a component, or the parameter of the placed prefab, that a property stores."""
    question = [name.split(".")[0]] if name[0].isupper() else ["--prefab", fields.prefab_of(owner)]
    form: list[Json] = program.describe(*question)
    for field in form:
        if field["property"] == name:
            return field
    raise program.Failure(f"The game has no field {name}")


class Action(bpy.types.Operator):
    """An operator whose failures are told to the artist."""

    bl_options = {"REGISTER", "UNDO", "INTERNAL"}  # noqa: RUF012

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            self.act(context)
        except program.Failure as failure:
            self.report({"ERROR"}, str(failure))
            return {"CANCELLED"}
        for area in context.screen.areas if context.screen else []:
            area.tag_redraw()
        return {"FINISHED"}


class Search(Action):
    """An action that first asks for its `choice`, from a list that narrows as one types."""

    bl_property = "choice"

    def invoke(self, context: Any, event: Any) -> set[str]:
        # The game's code may have changed.
        program.forget()
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}


class AddComponent(Search):
    """Add one of the game's components, or of Bevy's"""

    bl_idname, bl_label = "scenebake.add_component", "Add Component"
    owner: StringProperty()
    choice: EnumProperty(items=_components)

    def act(self, context: Any) -> None:
        fields.complete(fields.owner_of(self.owner), self.choice)


class PickAsset(Search):
    """Choose among the game's assets"""

    bl_idname, bl_label = "scenebake.pick_asset", "Choose"
    owner: StringProperty()
    name: StringProperty()
    listing: StringProperty(default="files")
    choice: EnumProperty(items=_assets)

    def act(self, context: Any) -> None:
        fields.put(fields.owner_of(self.owner), self.name, self.choice)


class PlacePrefab(Search):
    """Place one of the game's prefabs at the 3D cursor"""

    bl_idname, bl_label = "scenebake.place_prefab", "Place Prefab"
    choice: EnumProperty(items=_prefabs)

    def act(self, context: Any) -> None:
        placement = bpy.data.objects.new(self.choice.split("/")[-1], None)
        placement.location = context.scene.cursor.location
        own = [it for it in bpy.data.collections if it.get(export.PREFAB) == self.choice]
        if own:
            placement.instance_type, placement.instance_collection = "COLLECTION", own[0]
        else:
            placement["prefab"] = self.choice
        context.collection.objects.link(placement)
        select(context, placement)


class Remove(Action):
    """Remove this, or go back to its default"""

    bl_idname, bl_label = "scenebake.remove", "Remove"
    owner: StringProperty()
    name: StringProperty()

    def act(self, context: Any) -> None:
        owner = fields.owner_of(self.owner)
        parameter = fields.parameter_in(owner.get(self.name))
        fields.remove(owner, self.name)
        prefab = prefab_around(owner)
        if parameter and prefab:
            users = [prefab, *prefab.all_objects]
            if all(fields.parameter_in(value) != parameter for user in users for value in user.values()):
                prefab.pop(f"params.{parameter}", None)
        if "." in self.name and self.name[0].isupper():
            fields.complete(owner, self.name.split(".")[0])


class Expose(Action):
    """Make this field a parameter of the prefab, which each instance can set"""

    bl_idname, bl_label = "scenebake.expose", "Make a Parameter"
    owner: StringProperty()
    name: StringProperty()

    def act(self, context: Any) -> None:
        owner = fields.owner_of(self.owner)
        field = field_of(owner, self.name)
        prefab = prefab_around(owner)
        parameter = self.name.split(".")[-1].lower()
        if parameter in OBJECT_FIELDS or f"params.{parameter}" in prefab:
            parameter = self.name.lower().replace(".", "_") + ("_value" if "." not in self.name else "")
        fields.put(prefab, f"params.{parameter}", self.default_for(owner, field))
        fields.remove(owner, self.name)
        fields.put(owner, self.name, f'Param("{parameter}")')

    def default_for(self, owner: Any, field: Json) -> Any:
        """The parameter's default, which is the value that the field has now."""
        value = fields.value_of(owner, field)
        if owner.get(self.name, "") != "" or fields.stated_default(field) is not None:
            return value
        if field["type"].startswith("Option<") and field["default_text"] in (None, "None"):
            return "None"
        if field["is_required"]:
            return "Required" if value is None or (value == "" and field["widget"] != "text") else value
        # The widget shows a blank in place of a default that only Rust can work out.
        if field["default_text"] or value is None or value == "":
            raise program.Failure(f"Give {self.name} a value first. The add-on cannot work out its default")
        self.report({"WARNING"}, f"The parameter's default is {value}. Check that the field's default is the same")
        return value


class TypeInteger(Action):
    """Type a number that is too large for the slider"""

    bl_idname, bl_label = "scenebake.type_integer", "Type a Number"
    owner: StringProperty(options={"HIDDEN"})
    name: StringProperty(options={"HIDDEN"})
    digits: StringProperty(name="Number")

    def invoke(self, context: Any, event: Any) -> set[str]:
        owner = fields.owner_of(self.owner)
        self.digits = str(fields.value_of(owner, field_of(owner, self.name)))
        return set(context.window_manager.invoke_props_dialog(self))

    def act(self, context: Any) -> None:
        owner = fields.owner_of(self.owner)
        fields.store_digits(owner, field_of(owner, self.name), self.digits)


class Explain(Action):
    """A field's label, whose tooltip is the field's doc comment."""

    bl_idname, bl_label = "scenebake.explain", ""
    bl_options = {"INTERNAL"}  # noqa: RUF012
    text: StringProperty()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return str(properties.text)

    def act(self, context: Any) -> None:
        self.report({"INFO"}, self.text)


class Attach(Action):
    """Choose where the instance's members end up"""

    bl_idname, bl_label = "scenebake.attach", "Attach"
    owner: StringProperty()
    mode: EnumProperty(
        items=[
            ("Children", "Children", "The members stay under the instance"),
            ("Detached", "Detached", "The members go to the top level"),
            ("CarriedBy", "Carried By", "The members go to the top level, and the instance under one of them"),
        ]
    )
    member: StringProperty()

    def act(self, context: Any) -> None:
        carrier = self.member.replace("\\", "\\\\").replace('"', '\\"')
        mode = f'CarriedBy(Name("{carrier}"))' if self.mode == "CarriedBy" else self.mode
        fields.owner_of(self.owner)["attach"] = mode


class MarkPrefab(Action):
    """Export this collection as a prefab, and its instances as placements of that"""

    bl_idname, bl_label = "scenebake.mark_prefab", "Mark as Prefab"
    owner: StringProperty()

    def act(self, context: Any) -> None:
        collection = fields.owner_of(self.owner)
        collection[export.PREFAB] = f"prefabs/{collection.name}"
        collection.use_fake_user = True


class MarkLevel(Action):
    """Export this scene whenever the file is saved"""

    bl_idname, bl_label = "scenebake.mark_level", "Mark as Level"

    def act(self, context: Any) -> None:
        context.scene[export.LEVEL] = f"levels/{context.scene.name}"


class ChooseGame(Action):
    """Choose the folder with the game's Cargo.toml"""

    bl_idname, bl_label = "scenebake.choose_game", "Choose the Game's Folder"
    directory: StringProperty(subtype="DIR_PATH")

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Any) -> None:
        context.scene[program.GAME] = bpy.path.relpath(self.directory) if bpy.data.filepath else self.directory


class Export(Action):
    """Export the levels and the prefabs now, and check them"""

    bl_idname, bl_label = "scenebake.export", "Export"

    def act(self, context: Any) -> None:
        self.report({"INFO"}, f"{len(export.export_all())} files changed, {len(export.problems)} problems")


class Show(Explain):
    """A problem, which selects its object."""

    bl_idname = "scenebake.show"
    node: StringProperty()

    def act(self, context: Any) -> None:
        if self.node in context.view_layer.objects:
            select(context, context.view_layer.objects[self.node])
            return
        # It is in a prefab that the scene only has instances of.
        prefab = prefab_around(bpy.data.objects.get(self.node) or bpy.data.collections.get(self.node))
        instances = [it for it in context.view_layer.objects if prefab and it.instance_collection == prefab]
        if instances:
            select(context, instances[0])
        self.report({"INFO"}, self.text)


def select(context: Any, thing: Any) -> None:
    for other in context.selected_objects:
        other.select_set(False)
    thing.select_set(True)
    context.view_layer.objects.active = thing


CLASSES = [AddComponent, PickAsset, PlacePrefab, Remove, Expose, TypeInteger, Explain, Attach]
CLASSES += [MarkPrefab, MarkLevel, ChooseGame, Export, Show]
