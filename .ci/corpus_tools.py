"""Runs the tools on a copy of a corpus, and compares what they say with its dumps.

usage: corpus_tools.py PROGRAM CORPUS_DIR
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT = ["--assets", "assets", "--components", "components.rs"]


def targets(value: Any) -> Iterator[int]:
    """The objects that a dumped value refers to."""
    if isinstance(value, dict) and list(value) == ["object"]:
        yield value["object"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets(item)


def require(condition: bool, what: object) -> None:
    if not condition:
        sys.exit(f"corpus tools: {what}")


class Corpus:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.dumps = self.bake("original.pack")

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program, *words], cwd=self.folder, capture_output=True, text=True, check=False)

    def ask(self, *words: str) -> Any:
        result = self.run(*words)
        require(result.returncode == 0, f"{words}: {result.stderr}")
        return json.loads(result.stdout)

    def tool(self, *words: str) -> Any:
        return self.ask(*words, "--json", *PROJECT)

    def bake(self, pack: str) -> dict[str, list[Any]]:
        result = self.run("bake", "assets", "--components", "components.rs", "-o", pack)
        require(result.returncode == 0, result.stderr)
        return {name: self.ask("dump", pack, name)["objects"] for name in self.ask("dump", pack)["entries"]}

    def check_inspect(self) -> None:
        for entry in self.tool("inspect")["entries"]:
            for shown, details, dumped in zip(
                entry["objects"], entry["details"], self.dumps[entry["entry"]], strict=True
            ):
                linked: set[int] = set()
                values = [entry["values"][number] for number in entry["value_lists"][details["values"]]]
                for it in details.get("references", []):
                    if values[it["value"]]["component"] == "(properties)":
                        continue
                    linked.update(entry["target_lists"][it["list"]] if "list" in it else [it.get("object", -1)])
                agree = all(shown.get(key) == dumped[key] for key in ("name", "guid", "parent", "instantiator"))
                require(agree and linked - {-1} == set(targets(dumped["components"])), (entry["entry"], shown))

    def check_queries(self, entry: str, target: int) -> None:
        objects = self.dumps[entry]
        require([it["guid"] for it in self.tool("tree", entry)["objects"]] == [it["guid"] for it in objects], entry)
        mentions = self.tool("refs", entry, objects[target]["guid"])["mentions"]
        own = [it for it in mentions if it["entry"] == entry and it["kind"] == "reference"]
        require(bool(own), (entry, target))
        for mention in own:
            # A prefab's `Id` means nothing outside it.
            if mention["location"]["file"].startswith(f"assets/{entry}."):
                found = self.tool("find", entry, mention["text"], "--from", f"@{mention['holder']['index']}")
                require(target in [it["index"] for it in found["matches"]], (entry, mention))

    def check_renames(self, chosen: list[tuple[str, int]]) -> int:
        """Returns how many were accepted."""
        accepted = 0
        for number, (entry, target) in enumerate(chosen):
            subject = ("name", "name", "label")[number % 3]
            result = self.run("rename", subject, entry, f"@{target}", f"renamed {number}", *PROJECT)
            require(result.returncode == 0 or "SB0802" in result.stderr, result.stderr)
            accepted += result.returncode == 0
        placed = [it["instantiating"] for objects in self.dumps.values() for it in objects[1:] if it["instantiating"]]
        prefab = max(sorted(set(placed)), key=placed.count)
        self.tool("rename", "file", prefab, "moved/prefab")
        require(bool(self.tool("refs", "moved/prefab")["mentions"]), prefab)
        for name, objects in self.bake("renamed.pack").items():
            before = self.dumps[prefab if name == "moved/prefab" else name]
            require(list(targets(objects)) == list(targets(before)), f"a target changed in {name}")
        changed = {it["entry"] for it in self.ask("diff", "original.pack", "renamed.pack", "--json")["entries"]}
        require("moved/prefab" in changed and len(changed) < len(self.dumps), changed)
        return accepted


def main(program: Path, source: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        copy = Path(shutil.copytree(source, Path(work, "corpus"), copy_function=shutil.copyfile))
        for folder in [copy, *copy.rglob("*/")]:
            folder.chmod(0o755)
        corpus = Corpus(program, copy)
        references = [
            (entry, target)
            for entry, objects in corpus.dumps.items()
            for it in objects
            for target in targets(it["components"])
        ]
        chosen = random.Random(1).sample(references, min(30, len(references)))
        corpus.check_inspect()
        for reference in chosen:
            corpus.check_queries(*reference)
        accepted = corpus.check_renames(chosen)
        require(accepted > len(chosen) / 2, f"only {accepted} renames were accepted")
        print(f"{source.name}: the tools agree with the dumps, and {accepted} of {len(chosen)} renames were accepted")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
