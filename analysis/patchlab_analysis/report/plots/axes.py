"""Round numbers for an axis."""

import math


def round_ticks(low: float, high: float, most: int, unit: float = 1) -> list[float]:
    """At most so many, between the ends. They are round as multiples of `unit`."""
    rough = (high - low) / unit / max(most - 1, 1)
    if not 0 < rough < math.inf:
        return [low]
    power = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
