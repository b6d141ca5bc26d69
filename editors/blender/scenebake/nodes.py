"""Builds a document's tree of nodes from the export of the scratch scene.

That export has each collection's objects once, under an anchor. The document has them once for each
instance, with the artist's names, and with the skins and the animations of each copy.
"""

from typing import Any

from . import documents, properties
from .program import Failure, Json
from .stage import Stage

# For one instance of a collection: by the number of each exported node, the number of its node in the document.
Renumbering = dict[int, int]


def assemble(gltf: Json, stage: Stage, source: Any) -> list[int]:
    """Replaces the nodes, the skins and the animations of `gltf`. Returns the numbers of the top nodes."""
    tree = _Tree(gltf, stage)
    tops = tree.add_contents(source, is_copy=False)
    gltf["nodes"] = tree.nodes
    _renumber_skins(gltf, tree.instances)
    _renumber_animations(gltf, tree.instances)
    _restore_names(gltf, stage)
    return tops


class _Tree:
    def __init__(self, gltf: Json, stage: Stage) -> None:
        self.stage = stage
        self.exported: list[Json] = gltf["nodes"]
        self.by_name = {node.get("name"): node for node in self.exported}
        self.nodes: list[Json] = []
        self.instances: list[Renumbering] = []
        # The collections that are being added, from the outermost one.
        self.open: list[Any] = []

    def add_contents(self, source: Any, is_copy: bool) -> list[int]:
        if source in self.open:
            raise Failure(f"the collection `{source.name}` has an instance of itself")
        self.open.append(source)
        group = self.stage.groups[source]
        renumbering: Renumbering = {}
        self.instances.append(renumbering)
        added = []
        for number in self.by_name[group.anchor.name].get("children", []):
            added.append(self._add_node(number, renumbering, is_copy))
        for prefab in group.contents.prefabs:
            added.append(self._add_inner_prefab(prefab, source))
        self.open.pop()
        return added

    def _add_node(self, number: int, renumbering: Renumbering, is_copy: bool) -> int:
        node = dict(self.exported[number])
        added = renumbering[number] = len(self.nodes)
        self.nodes.append(node)
        # A bone has no original.
        original = self.stage.originals.get(node.get("name", ""))
        self._set_extras(node, original, is_copy)

        repeats_children = original is not None and original.instance_type in ("VERTS", "FACES")
        children = []
        for child in node.pop("children", []):
            children.append(self._add_node(child, renumbering, is_copy or repeats_children))
        if original is not None and documents.copied_collection(original):
            children += self.add_contents(documents.copied_collection(original), is_copy=True)
        if children:
            node["children"] = children
        return added

    def _set_extras(self, node: Json, original: Any, is_copy: bool) -> None:
        extras = dict(node.pop("extras", {}))
        prefab = ""
        if original is not None:
            extras = properties.complete(extras, original)
            prefab = documents.prefab_of(original)
        if prefab:
            extras["prefab"] = prefab
        if is_copy:
            # Ids are unique. A copy gets its GUID from its instance and its name.
            extras.pop("id", None)
        extras = properties.without_foreign(extras, getattr(original, "name", ""), prefab, self.stage.report)
        if extras:
            node["extras"] = extras

    def _add_inner_prefab(self, prefab: Any, outer: Any) -> int:
        x, y, z = prefab.instance_offset - outer.instance_offset
        # glTF's y is Blender's z.
        self.nodes.append(
            {"name": prefab.name, "translation": [x, z, -y], "extras": {"prefab": str(prefab[documents.PREFAB])}}
        )
        return len(self.nodes) - 1


def _renumber_skins(gltf: Json, instances: list[Renumbering]) -> None:
    """Gives each instance skins of its own, whose joints are that instance's bones."""
    exported = gltf.pop("skins", [])
    for renumbering in instances:
        own: dict[int, int] = {}
        for number in renumbering.values():
            node = gltf["nodes"][number]
            if "skin" not in node:
                continue
            if node["skin"] not in own:
                skin = dict(exported[node["skin"]])
                skin["joints"] = [renumbering[joint] for joint in skin["joints"]]
                if "skeleton" in skin:
                    skin["skeleton"] = renumbering[skin["skeleton"]]
                own[node["skin"]] = len(gltf.setdefault("skins", []))
                gltf["skins"].append(skin)
            node["skin"] = own[node["skin"]]


def _renumber_animations(gltf: Json, instances: list[Renumbering]) -> None:
    """Gives each copy of an animated node a channel. The copies share their keys."""
    copies: dict[int, list[int]] = {}
    for renumbering in instances:
        for exported, added in renumbering.items():
            copies.setdefault(exported, []).append(added)

    for animation in gltf.pop("animations", []):
        channels = []
        for channel in animation["channels"]:
            for added in copies.get(channel["target"]["node"], []):
                channels.append(channel | {"target": channel["target"] | {"node": added}})
        if channels:
            gltf.setdefault("animations", []).append(animation | {"channels": channels})


def _restore_names(gltf: Json, stage: Stage) -> None:
    # The exporter names a skin, and an animation without an action, after its object.
    for kind in ("nodes", "skins", "animations"):
        for item in gltf.get(kind, []):
            if item.get("name") in stage.originals:
                item["name"] = stage.originals[item["name"]].name
    for mesh in gltf.get("meshes", []):
        if mesh.get("name") in stage.mesh_names:
            mesh["name"] = stage.mesh_names[mesh["name"]]
