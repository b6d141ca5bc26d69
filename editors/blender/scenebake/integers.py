"""Rust's integers in Blender, whose own have 32 bits and a sign. A larger one is stored as a text of digits."""

import re
from typing import Any

TYPE = r"([iu])(8|16|32|64|128|size)"


def fits(value: Any) -> bool:
    return isinstance(value, int) and -(2**31) <= value < 2**31


def storable(value: Any) -> Any:
    return str(value) if isinstance(value, int) and not fits(value) else value


def is_wide(type_name: str) -> bool:
    """Whether a type, such as `Option<u32>` or `NonZeroU64`, has values that Blender's integers lack."""
    return re.search(r"u32|[iu](64|128|size)", type_name.lower()) is not None


def read(text: str) -> int | None:
    """The value of a text such as `4_000`, `0xFFu32`, `1 << 31` or `u64::MAX`, or `None` if it is no such text."""
    text = text.strip().strip('"')
    if wrapped := re.fullmatch(r"Some\((.*)\)", text):
        return read(wrapped[1])
    if limit := re.fullmatch(rf"{TYPE}::(MIN|MAX)", text):
        bits = 64 if limit[2] == "size" else int(limit[2])
        lowest = -(1 << (bits - 1)) if limit[1] == "i" else 0
        return lowest if limit[3] == "MIN" else lowest + (1 << bits) - 1
    if shift := re.fullmatch(r"(\w+) *<< *(\d{1,3})", text):
        shifted = read(shift[1])
        return None if shifted is None else shifted << int(shift[2])
    digits = re.sub(rf"{TYPE}$", "", text).replace("_", "")
    try:
        return int(digits, 0 if re.match(r"-?0[xob]", digits) else 10)
    except ValueError:
        return None
