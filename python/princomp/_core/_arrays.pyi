from typing import Any

from .._types import Array, Readable

class ArrowTable:
    def __init__(self, parts: list[Any], /) -> None: ...
    unreadable: list[int]

def is_float32(data: Readable, /) -> bool: ...
def in_column_order(data: Readable, /) -> Array: ...
