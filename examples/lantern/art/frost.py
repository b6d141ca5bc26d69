"""Draws the frost mod's pictures: python3 frost.py TILES.png SPRITES.png MOD_FOLDER"""

import struct
import sys
import zlib
from pathlib import Path

Pixel = tuple[int, ...]
Picture = list[list[Pixel]]
CELL, STEP = 16, 18  # As in the game's `art/sheet`.
ICE: dict[str, Pixel] = {"#": (38, 62, 110, 255), "o": (240, 252, 255, 255)}
SPIKES = ["    #    ", " # #o# # ", "#o##o##o#", "#ooooooo#"]


def read(path: Path) -> Picture:
    """Reads a PNG like the game's: 8-bit RGBA, with unfiltered rows."""
    data, packed, at = path.read_bytes(), b"", 8
    width, height = struct.unpack_from(">II", data, 16)
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT":
            packed += data[at + 8 : at + 8 + size]
        at += size + 12
    raw, stride = zlib.decompress(packed), 1 + 4 * width
    if data[24:29] != b"\x08\x06\0\0\0" or any(raw[::stride]):
        sys.exit(f"{path}: expected 8-bit RGBA with unfiltered rows")
    rows = [raw[y * stride + 1 : (y + 1) * stride] for y in range(height)]
    return [list(struct.iter_unpack("4B", row)) for row in rows]


def write(path: Path, picture: Picture) -> None:
    """Writes a PNG uncompressed, so that its bytes do not depend on zlib's version."""
    raw = b"".join(b"\0" + b"".join(map(bytes, row)) for row in picture)
    stored = b"\x78\x01\x01" + struct.pack("<HH", len(raw), len(raw) ^ 0xFFFF) + raw
    header = struct.pack(">II5B", len(picture[0]), len(picture), 8, 6, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + stored + zlib.adler32(raw).to_bytes(4, "big"), b"IEND"):
        data += (len(chunk) - 4).to_bytes(4, "big") + chunk + zlib.crc32(chunk).to_bytes(4, "big")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def wintry(pixel: Pixel) -> Pixel:
    """Turns greens to snow, and cools the rest."""
    r, g, b, a = pixel
    if g > r and g > b:
        return min(g * 3 // 2 - 15, 240), min(g * 3 // 2, 248), min(g * 3 // 2 + 20, 255), a
    return r * 7 // 8, g, min(b + 35, 255), a


def frostling(sprites: Picture) -> Picture:
    """The slime's two frames, in blue, under spikes of ice."""
    frames = [row[2 * STEP : 3 * STEP + CELL] for row in sprites]
    picture: Picture = [[(r * 3 // 8, g * 5 // 8, b, a) for r, g, b, a in row] for row in frames]
    for left in (0, STEP):
        top = next(y for y, row in enumerate(picture) if row[left + CELL // 2][3])
        for y, line in enumerate(SPIKES, max(top - 3, 0)):
            for x, mark in enumerate(line, left + 4):
                picture[y][x] = ICE.get(mark, picture[y][x])
    return picture


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    tiles, sprites, mod = map(Path, sys.argv[1:])
    write(mod / "replace/art/tiles.png", [[wintry(pixel) for pixel in row] for row in read(tiles)])
    write(mod / "frostling.png", frostling(read(sprites)))


if __name__ == "__main__":
    main()
