"""Asks the `scenebake` program about the game that the .blend file belongs to."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import bpy

Json = dict[str, Any]

# The scene's property with the game's folder, if the file is not somewhere inside that.
GAME = "scenebake_game"

# What the program has answered, or why it could not, by the game and the question.
_answers: dict[tuple[str, ...], Any] = {}


class Failure(Exception):
    """Something that the artist has to mend."""


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__
    program: bpy.props.StringProperty(name="The scenebake program", subtype="FILE_PATH", default="scenebake")

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "program")


def game() -> Path:
    stated = bpy.context.scene.get(GAME)
    if stated:
        return Path(bpy.path.abspath(stated))
    for folder in Path(bpy.data.filepath).parents if bpy.data.filepath else []:
        if (folder / "Cargo.toml").is_file():
            return folder
    raise Failure("Save this file in the game's folder, or choose that folder")


def run(*arguments: str) -> "subprocess.CompletedProcess[str]":
    add_on = bpy.context.preferences.addons.get(__package__)
    name = add_on.preferences.program if add_on else "scenebake"
    # A Blender that was started from a desktop may not have Cargo's folder on its path.
    program = shutil.which(name) or str(Path.home() / ".cargo/bin" / name)
    try:
        return subprocess.run([program, *arguments], cwd=game(), capture_output=True, encoding="utf-8", check=False)
    except OSError as cause:
        raise Failure(f"Cannot run scenebake: {cause}") from cause


def diagnostics(output: str) -> list[Json]:
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def check() -> list[Json]:
    """The bake's errors and warnings."""
    done = run("check", "--message-format", "json")
    found = diagnostics(done.stderr)
    if done.returncode != 0 and not found:
        message = f"scenebake check failed with status {done.returncode}: {done.stderr.strip()}"
        found.append({"severity": "error", "message": message, "location": None})
    return found


def describe(*question: str) -> Any:
    key = (str(game()), *question)
    if key not in _answers:
        done = run("describe", "--json", *question)
        faults = [fault["message"] for fault in diagnostics(done.stderr)] or [done.stderr]
        _answers[key] = json.loads(done.stdout) if done.returncode == 0 else Failure(faults[-1])
    if isinstance(_answers[key], Failure):
        raise _answers[key]
    return _answers[key]


def forget() -> None:
    _answers.clear()
