"""Compares where scenebake puts each object of real levels, and its fields, with a reading that shares none of its code.

usage: levels_check.py PROGRAM LEVELS_DIR
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

COMPONENTS = """
#[derive(SceneComponent)] struct Text(Vec<Option<String>>);
#[derive(SceneComponent)] struct Number(Vec<Option<f64>>);
#[derive(SceneComponent)] struct Flag(Vec<Option<bool>>);
#[derive(SceneComponent)] struct Texts(Vec<Vec<String>>);
#[derive(SceneComponent)] struct Points(Vec<Vec<[f32; 2]>>);
#[derive(SceneComponent)] struct Link(Vec<Option<ObjectHandle>>);
"""
TILED_KINDS = {"string": "Text", "int": "Number", "float": "Number", "bool": "Flag", "object": "Link"}
LDTK_KINDS = {"Int": "Number", "Float": "Number", "Bool": "Flag", "EntityRef": "Link", "Array<Point>": "Points"}
ALIGNMENTS = {"left": 0.0, "top": 0.0, "right": 1.0, "bottom": 1.0}


@dataclass
class Expected:
    """An object as the editor shows it. Its centre is `x + iy` in pixels, with y down."""

    scene: str
    # Its GUID in LDtk, and its name in Tiled.
    key: str
    prefab: str
    centre: complex
    # By the name of the component that takes such values, and then by the field's.
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_ldtk(file: Path) -> list[Expected]:
    project, found = json.loads(file.read_text()), []
    for level in project["levels"]:
        if level.get("externalRelPath"):
            level = json.loads((file.parent / level["externalRelPath"]).read_text())
        corner = 0 if project["worldLayout"].startswith("Linear") else complex(level["worldX"], level["worldY"])
        for layer in level["layerInstances"]:
            offset = complex(layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"])
            for entity in layer["entityInstances"]:
                pivot, size = entity["__pivot"], (entity["width"], entity["height"])
                centre = complex(*(entity["px"][axis] + (0.5 - pivot[axis]) * size[axis] for axis in (0, 1)))
                new = Expected(level["identifier"], entity["iid"], entity["__identifier"], corner + offset + centre)
                for stated in entity["fieldInstances"]:
                    kind, value = stated["__type"], stated["__value"]
                    if kind == "EntityRef":
                        value = value and value["entityIid"]
                    elif kind == "Array<Point>":
                        ways = [
                            complex(cell["cx"] + 0.5, cell["cy"] + 0.5) * layer["__gridSize"] - centre for cell in value
                        ]
                        value = [[way.real, -way.imag] for way in ways]
                    component = LDTK_KINDS.get(kind, "Texts" if kind.startswith("Array") else "Text")
                    new.fields.setdefault(component, {})[stated["__identifier"]] = value
                found.append(new)
    return found


def number(element: xml.Element, name: str) -> float:
    return float(element.get(name, 0))


def with_template(element: xml.Element, folder: Path) -> xml.Element:
    if "template" not in element.attrib:
        return element
    merged = xml.parse(folder / element.attrib["template"]).find("object")
    assert merged is not None
    merged.attrib.update(element.attrib)
    merged.extend(element)
    return merged


def anchor_of_tile(element: xml.Element, whole: xml.Element, folder: Path) -> complex:
    """Which point of a tile object is at its place, from 0 to 1."""
    gid = int(element.attrib["gid"]) & 0x0FFFFFFF
    tile_set = [it for it in whole.findall("tileset") if int(it.attrib["firstgid"]) <= gid][-1]
    if "source" in tile_set.attrib:
        tile_set = xml.parse(folder / tile_set.attrib["source"]).getroot()
    alignment = tile_set.get("objectalignment", "bottom" if whole.get("orientation") == "isometric" else "bottomleft")
    x, y = (
        next((ALIGNMENTS[it] for it in words if it in alignment), 0.5)
        for words in (("left", "right"), ("top", "bottom"))
    )
    return complex(x, y)


def centre_of(element: xml.Element, whole: xml.Element, folder: Path) -> complex:
    def projected(point: complex) -> complex:
        if whole.get("orientation") != "isometric":
            return point
        width, height = number(whole, "tilewidth"), number(whole, "tileheight")
        return (
            complex(
                (point.real - point.imag + number(whole, "height") * height) * width / height, point.real + point.imag
            )
            / 2
        )

    place = complex(number(element, "x"), number(element, "y"))
    width, height = number(element, "width"), number(element, "height")
    if "gid" in element.attrib:
        anchor = anchor_of_tile(element, whole, folder)
        way = complex((0.5 - anchor.real) * width, (0.5 - anchor.imag) * height)
    else:
        corners = [0, complex(width, height)]
        for shape in [*element.findall("polygon"), *element.findall("polyline")]:
            corners = [complex(*map(float, pair.split(","))) for pair in shape.attrib["points"].split()]
        ways = [projected(place + corner) - projected(place) for corner in corners]
        xs, ys = [it.real for it in ways], [it.imag for it in ways]
        way = complex(min(xs) + max(xs), min(ys) + max(ys)) / 2
    turn = math.radians(number(element, "rotation"))
    return projected(place) + way * complex(math.cos(turn), math.sin(turn))


def read_tiled(file: Path) -> list[Expected]:
    """Also gives each object a name and a type of its own, so that it can be found and has a prefab for its fields."""
    tree, found = xml.parse(file), []
    whole = tree.getroot()
    pending = [(whole, 0j)]
    for group, offset in pending:
        for layer in [*group.findall("group"), *group.findall("objectgroup")]:
            pending.append((layer, offset + complex(number(layer, "offsetx"), number(layer, "offsety"))))
        for written in group.findall("object"):
            name = "o" + written.attrib["id"]
            element = with_template(written, file.parent)
            new = Expected(file.stem, name, name, offset + centre_of(element, whole, file.parent))
            for stated in element.findall("properties/property"):
                kind, text = stated.get("type", "string"), stated.get("value", "")
                if kind in TILED_KINDS and stated.attrib["name"].isidentifier():
                    for others in new.fields.values():
                        others.pop(stated.attrib["name"], None)
                    value = text if kind == "string" else "o" + text if kind == "object" else json.loads(text)
                    new.fields.setdefault(TILED_KINDS[kind], {})[stated.attrib["name"]] = value
            written.attrib.pop("class", None)
            written.attrib.update(name=name, type=name)
            found.append(new)
    tree.write(file)
    return found


def write_prefab(folder: Path, expected: Expected) -> None:
    names = [name for values in expected.fields.values() for name in values]
    parameters = ", ".join(f'"{name}": Required' for name in names)
    uses = {kind: ", ".join(f'Param("{name}")' for name in values) for kind, values in expected.fields.items()}
    components = ", ".join(f"{kind}([{listed}])" for kind, listed in uses.items())
    text = f"Prefab(params: {{{parameters}}}, root: (components: [{components}]))"
    (folder / f"{expected.prefab}.prefab.ron").write_text(text)


def place_of(objects: list[Any], row: int | None) -> complex:
    """Levels and layers are only moved."""
    if row is None:
        return 0
    x, y, _ = objects[row]["position"]
    return complex(x, -y) + place_of(objects, objects[row]["parent"])


def compare(expected: Expected, objects: list[Any], by: str) -> None:
    (row,) = [row for row, it in enumerate(objects) if it[by] == expected.key]
    assert abs(place_of(objects, row) - expected.centre) < 0.02, (expected, place_of(objects, row))
    baked = {component["type"]: component["value"] for component in objects[row]["components"]}
    for kind, values in expected.fields.items():
        got = baked[kind]
        if kind == "Link":
            got = [
                link and (objects[link["ref"]][by] if "ref" in link else link["late"].removeprefix("G:link-"))
                for link in got
            ]
        assert got == list(values.values()), (expected, got)


def check(program: str, assets: Path, file: Path) -> list[Expected]:
    is_ldtk = file.suffix == ".ldtk"
    found = read_ldtk(file) if is_ldtk else read_tiled(file)
    for old in assets.glob("*.ron"):
        old.unlink()
    for expected in found:
        write_prefab(assets, expected)
    (assets / "all.levels.ron").write_text(f'Levels(files: ["{file.relative_to(assets)}"])')
    pack, rust = assets.parent / "all.pack", assets.parent / "components.rs"
    command: list[str | Path] = [program, "bake", assets, "--components", rust, "-o", pack]
    baked = subprocess.run(command, check=False, capture_output=True, text=True)
    assert baked.returncode == 0, baked.stderr
    for scene in {expected.scene for expected in found}:
        objects = json.loads(subprocess.check_output([program, "dump", pack, f"all/{scene}"]))["objects"]
        for expected in (it for it in found if it.scene == scene):
            compare(expected, objects, "guid" if is_ldtk else "name")
    return found


def main(program: str, levels: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        assets = Path(shutil.copytree(levels, Path(work, "assets"), copy_function=shutil.copyfile))
        for folder in [assets, *filter(Path.is_dir, assets.rglob("*"))]:
            folder.chmod(0o755)
        Path(work, "components.rs").write_text(COMPONENTS)
        found = [
            it
            for ending in ("ldtk", "tmx")
            for file in sorted(assets.rglob(f"*.{ending}"))
            for it in check(program, assets, file)
        ]
    fields = sum(len(values) for it in found for values in it.fields.values())
    links = sum(bool(link) for it in found for link in it.fields.get("Link", {}).values())
    assert found and fields and links
    print(f"levels: {len(found)} objects agree, with {fields} fields of which {links} are references")


if __name__ == "__main__":
    main(*sys.argv[1:])
