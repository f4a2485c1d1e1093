"""Find the figures that an answer states. Kept apart from the calculator, whose answers it judges."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str = ""

    @property
    def dimension(self) -> str:
        return UNITS[self.unit][0]

    @property
    def magnitude(self) -> float:
        """The value in its dimension's base unit."""
        return self.value * UNITS[self.unit][1]

    def __str__(self) -> str:
        return f"{self.value:.12g} {self.unit}".strip()


_SIZES = {
    **{"B": 1, "bytes": 1, "kB": 1e3, "megabytes": 1e6, "gigabytes": 1e9, "terabytes": 1e12},
    **{"KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "PB": 1e15},
    **{"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50},
}
_DIMENSIONS: dict[str, dict[str, float]] = {
    "size": _SIZES,
    "rate": {unit + per: scale for per in ("/s", " per second") for unit, scale in _SIZES.items()},
    "time": {
        **{"µs": 1e-6, "ms": 1e-3, "milliseconds": 1e-3, "s": 1, "sec": 1, "seconds": 1},
        **{"min": 60, "minutes": 60, "h": 3600, "hours": 3600, "days": 86400},
    },
    "factor": {"x": 1, "×": 1, "times": 1},
    "percent": {"%": 1, "percent": 1},
    "multiple of P": {"P": 1, "× P": 1},
    "count": {"": 1},
}
UNITS = {unit: (name, scale) for name, units in _DIMENSIONS.items() for unit, scale in units.items()}

_LONGEST_UNIT_FIRST = "|".join(map(re.escape, sorted(filter(None, UNITS), key=len, reverse=True)))
_FIGURE = re.compile(
    rf"""
    (?<![\w.]) (?<![A-Za-z\ ][-−])                # not part of a name (H100, ZeRO-3), and not negative
    (?P<digits> (?: \d{{1,3}} (?:,\d{{3}})+ | \d+ ) (?:\.\d+)? )
    (?: \s? (?!×\ \d)                             # the sign in "8 × 80 GB" is no unit
        (?P<unit> {_LONGEST_UNIT_FIRST} ) (?!\w) )?
    """,
    re.VERBOSE,
)


def find_figures(text: str) -> list[Figure]:
    return [Figure(float(match["digits"].replace(",", "")), match["unit"] or "") for match in _FIGURE.finditer(text)]
