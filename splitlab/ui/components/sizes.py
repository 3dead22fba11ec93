"""The slider over the curve of score against size."""

from collections.abc import Callable, Sequence

from engine.evaluation.curves import Curve
from splitlab.ui.components import _kept, _mount

_KEY = "size-slider"


def size_slider(
    names: Sequence[str], size: int, curve: Curve, on_pick: Callable[[int], None], *, has_edits: bool
) -> None:
    """`names` has a name for each position, from 1. The `curve` is that of the tree without edits."""
    values = curve.values.tolist()
    data = {
        "names": list(names),
        "size": size,
        "values": values,
        "shown": list(map(curve.measure.show, values)),
        "marked": curve.one_standard_error + 1,
        "measure": f"without edits: {curve.measure.name}" if has_edits else f"validated {curve.measure.name}",
        "seen": (_kept(_KEY, "pick") or {}).get("stamp"),
    }

    def pick(event: dict[str, int]) -> None:
        if event and event["size"] in range(1, len(names) + 1):
            on_pick(int(event["size"]))

    _mount("sizes", _KEY, data, pick=pick)
