"""The container of a .glb file: a header, a chunk of JSON, and the chunks with the geometry."""

import json
import struct
from typing import BinaryIO

from .program import Json

# The magic word, the version, the file's length, and the length and the type of the first chunk.
HEADER = struct.Struct("<4sIII4s")


def read_json(file: BinaryIO) -> Json:
    """Reads up to the end of the JSON. Raises `ValueError` for a file of another format."""
    header = file.read(HEADER.size)
    if len(header) < HEADER.size or not header.startswith(b"glTF"):
        raise ValueError("this is no .glb file")
    gltf: Json = json.loads(file.read(HEADER.unpack(header)[3]))
    return gltf


def pack(gltf: Json, chunks: bytes) -> bytes:
    text = json.dumps(gltf, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return HEADER.pack(b"glTF", 2, HEADER.size + len(text) + len(chunks), len(text), b"JSON") + text + chunks
