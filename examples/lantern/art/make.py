"""Draws the game's tiles and sprites, and makes its sounds. It needs `oggenc`, from vorbis-tools.

usage: python3 art/make.py
"""

import math
import random
import struct
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path

ASSETS = Path(__file__).resolve().parents[1] / "assets"
SIDE, GAP, RATE = 16, 2, 22050
INK, SHADOW = "1b1f2a", "10201860"

# The colour of a pixel in hex, or nothing.
Painter = Callable[[int, int], str]


def noise(x: int, y: int, seed: int) -> float:
    return random.Random((seed * SIDE + y) * SIDE + x).random()


def speckled(base: str, light: str, dark: str, seed: int) -> Painter:
    return lambda x, y: light if noise(x, y, seed) > 0.93 else dark if noise(x, y, seed) < 0.07 else base


def over(*layers: Painter) -> Painter:
    """The first is on top."""
    return lambda x, y: next((colour for layer in layers if (colour := layer(x, y))), "")


def box(left: int, top: int, width: int, height: int, colour: str) -> Painter:
    return lambda x, y: colour if 0 <= x - left < width and 0 <= y - top < height else ""


def ball(centre: tuple[float, float], radii: tuple[float, float], shades: str, roughness: float = 0) -> Painter:
    """An ellipse that is lit from the top left. Its shades go from light to dark."""

    def paint(x: int, y: int) -> str:
        across, down = (x + 0.5 - centre[0]) / radii[0], (y + 0.5 - centre[1]) / radii[1]
        darkness = math.hypot(across + 0.4, down + 0.5) / 1.5 + roughness * (noise(x // 2, y // 2, 9) - 0.5)
        colours = shades.split()
        shade = max(0, min(len(colours) - 1, int(darkness * len(colours))))
        return colours[shade] if math.hypot(across, down) < 1 else ""

    return paint


def standing(*parts: Painter) -> Painter:
    """With an outline and a shadow."""
    body = over(*parts)

    def outline(x: int, y: int) -> str:
        return INK if body(x - 1, y) or body(x + 1, y) or body(x, y - 1) or body(x, y + 1) else ""

    return over(body, outline, ball((8, 14), (7, 2), SHADOW))


def water(frame: int, has_shore: bool) -> Painter:
    ripples = over(*(box((x + frame) % 13, y, 3, 1, "7fc4e0") for x, y in [(2, 6), (10, 9), (5, 13)]))
    shore = over(box(0, 0, 16, 2, "6b5238"), box(0, 2, 16, 1 + frame, "bfe8f0"))
    return over(*([shore] if has_shore else []), ripples, box(0, 0, 16, 16, "3f8fbf"))


def masonry(face: str, light: str, joint: str, height: int) -> Painter:
    def paint(x: int, y: int) -> str:
        is_joint = y % height == height - 1 or (x + 4 * (y // height % 2)) % 8 == 7
        return joint if is_joint else light if y % height == 0 or noise(x, y, 5) > 0.94 else face

    return paint


def hero(bob: int) -> Painter:
    eyes = over(box(6, 6 + bob, 1, 2, INK), box(9, 6 + bob, 1, 2, INK))
    hood = ball((8, 5.5 + bob), (5, 4.5), "f26d5b d9483b a8302e")
    cloak = ball((8, 11), (4.2, 3), "d9483b a8302e")
    feet = over(box(5, 13, 2, 2 - bob, "5a3b2a"), box(9, 13, 2, 1 + bob, "5a3b2a"))
    return standing(eyes, ball((8, 7 + bob), (3.3, 2.4), "ffe0bd"), hood, cloak, feet)


def slime(squash: int) -> Painter:
    """It is grey, so that a sprite's colour tints it."""
    eyes = over(box(5, 9 + squash, 1, 2, INK), box(10, 9 + squash, 1, 2, INK))
    return standing(eyes, ball((8, 9.5 + squash), (5.5 + squash, 5 - squash), "ffffff e0e0e0 b8b8b8 909090"))


def lantern(flame: int) -> Painter:
    frame = over(box(5, 3, 6, 2, "8a5a2b"), box(7, 1, 2, 2, "8a5a2b"), box(5, 12, 6, 2, "8a5a2b"))
    body = standing(frame, ball((8, 8.5), (1.5 + flame, 2.5), "ffffff"), box(5, 5, 6, 7, "ffd257"))
    return over(body, ball((8, 8), (7 + flame, 7 + flame), "ffe89a50"))


def slash(side: int) -> Painter:
    return lambda x, y: "ffffffd0" if 6.3 < math.hypot(x - 7.5, y - 7.5) < 7.5 and side * (x - y) > 2 else ""


GRASS = speckled("5ea650", "6fb85c", "54984a", 1)
TUFTS = [box(x + 2 * blade, y - blade, 1, 2 + blade, "3f7d3e") for x, y in [(3, 4), (10, 11)] for blade in (0, 1)]
BLOOMS = [ball((x, y), (1.6, 1.6), colour) for x, y, colour in [(4.5, 4.5, "fff4d6"), (11.5, 10.5, "f7a8c4")]]
TILES = [
    GRASS,
    over(*TUFTS, GRASS),
    over(box(4, 4, 1, 1, "f2b134"), box(11, 10, 1, 1, "f2b134"), *BLOOMS, GRASS),
    speckled("d2b37a", "e0c490", "b99960", 2),
    *(water(frame, has_shore) for has_shore in (False, True) for frame in (0, 1)),
    masonry("a9a69a", "b8b5a8", "949186", 8),
    masonry("646a7d", "838aa0", "3b3f50", 4),
    standing(ball((8, 7), (7, 6), "58a85a 3c8749 2b6a3f 1f4f36", 0.4), box(7, 12, 2, 3, "6b4a2f")),
    standing(ball((8, 10), (5.5, 4), "c9ccd4 9da2b0 73788a", 0.3)),
]
SPRITES = [
    *(hero(bob) for bob in (0, 1)),
    *(slime(squash) for squash in (0, 1)),
    over(box(0, 3, 16, 2, "3b3f50"), box(0, 11, 16, 2, "3b3f50"), lambda x, _: "8a5a2b" if x % 4 else "4f331c"),
    standing(
        ball((4.5, 4.5), (2, 2), "ff8a70 d9483b"),
        box(4, 11, 8, 3, "73788a"),
        lambda x, y: "c99a5b" if 5 < y < 12 and 0 <= x - y // 2 - 2 < 2 else "",
    ),
    standing(box(8, 4, 3, 2, "3c8749"), *(ball(at, (2.6, 2.6), "ff9ab0 e0456b a82a55") for at in [(6, 9), (10, 10)])),
    *(lantern(flame) for flame in (0, 1)),
    *(slash(side) for side in (1, -1)),
    over(*(over(box(x - 1, y, 3, 1, "fff4d6"), box(x, y - 1, 1, 3, "fff4d6")) for x, y in [(2, 3), (13, 5), (8, 1)])),
]


def write_sheet(name: str, cells: list[Painter]) -> None:
    def row(y: int) -> bytes:
        pixels = ("".join((cell(x, y) or "00000000").ljust(8, "f") for x in range(SIDE)) for cell in cells)
        return bytes.fromhex("00" + ("00000000" * GAP).join(pixels))

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", len(cells) * (SIDE + GAP) - GAP, SIDE, 8, 6, 0, 0, 0)
    pixels = zlib.compress(b"".join(row(y) for y in range(SIDE)))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    (ASSETS / f"art/{name}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_sweep(name: str, start: float, end: float, seconds: float) -> None:
    """A square wave that slides from one pitch to another, and fades."""
    count, phase, samples = round(seconds * RATE), 0.0, b""
    for place in range(count):
        phase += (start + (end - start) * place / count) / RATE
        samples += struct.pack("<h", round((4000 if phase % 1 < 0.5 else -4000) * (1 - place / count)))
    raw = ["--raw", "--raw-chan=1", f"--raw-rate={RATE}", "--serial=1"]
    subprocess.run(["oggenc", "--quiet", *raw, "-o", ASSETS / f"sounds/{name}.ogg", "-"], input=samples, check=True)


write_sheet("tiles", TILES)
write_sheet("sprites", SPRITES)
write_sweep("slash", 520, 120, 0.15)
write_sweep("pickup", 600, 1500, 0.3)
