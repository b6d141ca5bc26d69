"""Blender as scenebake's level editor. The `scenebake` program does the thinking."""

import bpy

from . import export, fields, operators, panels, program

# For Blenders before 4.2, which know no extensions.
bl_info = {
    "name": "scenebake",
    "description": "Edit a Rust game's components, prefabs and levels",
    "blender": (3, 4, 0),
    "version": (0, 1, 0),
    "category": "Import-Export",
}

CLASSES = [program.Preferences, fields.Widget, *operators.CLASSES, *panels.CLASSES]


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.WindowManager.scenebake_widgets = bpy.props.CollectionProperty(type=fields.Widget)
    for handlers, handler in export.HANDLERS:
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in export.HANDLERS:
        handlers.remove(handler)
    del bpy.types.WindowManager.scenebake_widgets
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
