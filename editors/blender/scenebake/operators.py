"""What the panels' buttons do."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from . import export, fields, program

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
    found = [it for it in bpy.data.collections if it.get(export.PREFAB) and (it == owner or owner in it.all_objects[:])]
    return found[0] if found else None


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
        field = next(it for it in program.describe(self.name.split(".")[0]) if it["property"] == self.name)
        prefab = prefab_around(owner)
        parameter = self.name.split(".")[-1].lower()
        if parameter in OBJECT_FIELDS or f"params.{parameter}" in prefab:
            parameter = self.name.lower().replace(".", "_") + ("_value" if "." not in self.name else "")
        default = fields.value_of(owner, field)
        if default is None or (default == "" and field["widget"] != "text"):
            default = "Required" if field["is_required"] else "None"
        fields.put(prefab, f"params.{parameter}", default)
        fields.remove(owner, self.name)
        fields.put(owner, self.name, f'Param("{parameter}")')


# A property with such a name is never an argument.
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
]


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


CLASSES = [AddComponent, PickAsset, PlacePrefab, Remove, Expose, Explain, Attach]
CLASSES += [MarkPrefab, MarkLevel, ChooseGame, Export, Show]
