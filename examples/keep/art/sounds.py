"""Makes the game's sounds, and writes them into `assets/sounds`. It needs `oggenc`, from vorbis-tools.

usage: python3 art/sounds.py
"""

import math
import random
import struct
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

RATE = 22050
FOLDER = Path(__file__).resolve().parents[1] / "assets/sounds"


def write(name: str, samples: Iterable[float]) -> None:
    data = b"".join(struct.pack("<h", round(32767 * sample)) for sample in samples)
    raw = ["--raw", "--raw-chan=1", f"--raw-rate={RATE}", "--serial=1", "--quality=0"]
    subprocess.run(["oggenc", "--quiet", *raw, "-o", str(FOLDER / f"{name}.ogg"), "-"], input=data, check=True)


def notes(pitches: list[float], seconds: float) -> Iterator[float]:
    """Plucks each pitch in turn."""
    count = round(seconds * RATE)
    for pitch in pitches:
        for place in range(count):
            yield 0.35 * math.sin(math.tau * pitch * place / RATE) * (1 - place / count) ** 2


def gust(seconds: float, brightness: float, loudness: float) -> Iterator[float]:
    """Noise that swells and fades."""
    count, level, noise = round(seconds * RATE), 0.0, random.Random(1)
    for place in range(count):
        level += brightness * (noise.uniform(-1, 1) - level)
        yield loudness * level * math.sin(math.pi * place / count)


FOLDER.mkdir(exist_ok=True)
write("swing", gust(0.25, 0.3, 0.6))
write("wind", gust(5, 0.02, 1))
write("lever", notes([110, 82], 0.15))
write("pickup", notes([660, 880, 1320], 0.1))
