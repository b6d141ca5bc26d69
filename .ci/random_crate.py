"""Adds random modules with components to a game, and a prefab that has each component.

Usage: random_crate.py SEED CASES GAME. The game's `add_pack` then compares what the compiler has
scanned with what the derives describe.
"""

import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

NAMES = ["Alpha", "Beta", "Gamma", "Vec3", "String"]
LEAVES = ["u8", "i32", "f32", "f64", "bool", "char", "::scenebake::glam::DVec2"]
CONDITIONS = [
    'feature = "one"',
    'feature = "two"',
    "unix",
    "windows",
    'all(feature = "one", target_pointer_width = "64")',
    'any(test, not(feature = "two"))',
]
VALUE = "#[derive(::scenebake::SceneValue)]"


@dataclass
class Module:
    """What a generated module gives to later ones."""

    path: str
    # For each name that others can import, the module that has defined it.
    exports: dict[str, str] = field(default_factory=dict)


def some_type(rng: random.Random, usable: list[str], depth: int = 0) -> str:
    """A type made of the names that are in scope."""
    if depth > 1 or rng.random() < 0.55:
        return rng.choice(usable if usable and rng.random() < 0.8 else LEAVES)
    inner = some_type(rng, usable, depth + 1)
    length = rng.choice(["2", "N as usize", "(N as usize) << 1", "{ 7 % 4 }"])
    forms = [f"Option<{inner}>", f"Vec<{inner}>", f"[{inner}; {length}]", f"({inner}, u16)"]
    return rng.choice(forms)


def definition(rng: random.Random, name: str, visibility: str, usable: list[str]) -> str:
    """An item that gives a name to a type. `usable` are paths into earlier modules."""
    inner = some_type(rng, usable)
    condition = rng.choice(CONDITIONS)
    forms = [
        f"{visibility} type {name} = {inner};",
        f"{visibility} type {name}<T = {inner}> = Vec<T>;",
        f"{VALUE} {visibility} struct {name} {{ a: {inner}, #[cfg({condition})] b: u8 }}",
        f"{VALUE} {visibility} struct {name}<T = {inner}, U = T> {{ a: T, b: U }}",
        f"{VALUE} {visibility} enum {name} {{ A({inner}), #[cfg({condition})] B }}",
        f"{visibility} use {rng.choice(usable or LEAVES)} as {name};",
    ]
    return rng.choice(forms)


def module_text(rng: random.Random, module: Module, earlier: list[Module], component: str) -> str:
    """The items of a module, whose exports are filled in."""
    lines = [f"const N: u8 = {rng.randint(1, 3)};"]
    paths = [f"{other.path}::{name}" for other in earlier for name in other.exports]

    brought: dict[str, set[str]] = {}
    passed_on = set()
    for source in rng.sample(earlier, rng.randint(0, len(earlier))):
        is_public = rng.random() < 0.6
        lines.append(f"{'pub ' if is_public else ''}use {source.path}::*;")
        for name, origin in source.exports.items():
            brought.setdefault(name, set()).add(origin)
            if is_public:
                passed_on.add(name)

    # Where two globs disagree, the module has a name of its own.
    own = set(rng.sample(NAMES, rng.randint(1, 2)))
    own |= {name for name, origins in brought.items() if len(origins) > 1}
    module.exports = {name: min(brought[name]) for name in sorted(passed_on - own)}
    for name in sorted(own):
        visibility = rng.choice(["pub(super)", "pub(super)", ""])
        if visibility:
            module.exports[name] = module.path
        condition = rng.choice(CONDITIONS)
        twins = rng.choice([[""], [f"#[cfg({condition})]", f"#[cfg(not({condition}))]"]])
        lines += [f"{twin} {definition(rng, name, visibility, paths)}" for twin in twins]
        lines.append(rng.choice(["", f"fn {name}() {{}}"]) if " use " not in str(lines) else "")

    usable = sorted(own | set(brought))
    fields = ", ".join(f"f{number}: Option<{some_type(rng, usable)}>" for number in range(3))
    derive = "derive(::scenebake::SceneComponent)"
    attribute = rng.choice([derive, f"cfg_attr(not(test), {derive})"])
    lines.append(f"#[{attribute}] struct {component} {{ {fields} }}")
    return "\n".join(lines)


def main() -> None:
    """Writes the source and the prefab."""
    rng = random.Random(int(sys.argv[1]))
    game = Path(sys.argv[3])
    source = "#![allow(warnings)]\n"
    components = []
    for case in range(int(sys.argv[2])):
        earlier: list[Module] = []
        source += f"mod case{case} {{\n"
        for number in range(rng.randint(2, 4)):
            start = rng.choice(["super", f"crate::cases::case{case}"])
            module = Module(f"{start}::m{number}")
            components.append(f"Case{case}In{number}")
            text = module_text(rng, module, earlier, components[-1])
            source += f"mod m{number} {{\n{text}\n}}\n"
            earlier.append(module)
        source += "}\n"
    (game / "src/cases.rs").write_text(source)
    with (game / "src/main.rs").open("a") as root:
        root.write("mod cases;\n")
    prefab = f"Prefab(root: Object(components: [{', '.join(components)}]))"
    (game / "assets/cases.prefab.ron").write_text(prefab)


if __name__ == "__main__":
    main()
