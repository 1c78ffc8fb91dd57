from typing import Any

from .._types import Floats, Readable
from ._moments import Moments
from ._options import Options
from ._result import Result

def fit(result: Result, /) -> dict[str, Any]: ...
def scales(result: Result, /) -> list[dict[str, Any]]: ...
def reliability(
    data: Readable | Moments, options: Options, weights: Floats | None, /
) -> tuple[dict[str, Any], float]: ...
