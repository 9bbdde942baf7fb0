"""Measures a graph drawing from its SVG paths, in the same way whichever tool drew it."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

Point = tuple[float, float]

CHORDS = 12
# Edges that meet at a node or on a trunk do not cross there.
END_REACH = 4


class Segment(NamedTuple):
    top: float
    bottom: float
    left: float
    right: float
    start: Point
    end: Point
    path: int


def flattened(data: str) -> Iterator[Point]:
    """Points along a path of absolute moves, lines and cubic curves."""
    last = 0j
    for command, arguments in re.findall(r"([MLC])([^MLC]*)", data):
        numbers = [float(word) for word in arguments.replace(",", " ").split()]
        points = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        if command == "C":
            starts = [last, *points[2::3]]
            points = [
                a * (1 - t) ** 3 + 3 * b * t * (1 - t) ** 2 + 3 * c * t**2 * (1 - t) + d * t**3
                for a, b, c, d in zip(starts, points[::3], points[1::3], points[2::3], strict=False)
                for t in (chord / CHORDS for chord in range(1, CHORDS + 1))
            ]
        last = points[-1]
        yield from ((round(point.real, 6), round(point.imag, 6)) for point in points)


def crossing(first: Segment, second: Segment) -> Point | None:
    def side(segment: Segment, point: Point) -> float:
        (x0, y0), (x1, y1) = segment.start, segment.end
        return (x1 - x0) * (point[1] - y0) - (y1 - y0) * (point[0] - x0)

    before, after = side(first, second.start), side(first, second.end)
    if (before > 0) == (after > 0) or (side(second, first.start) > 0) == (side(second, first.end) > 0):
        return None
    share = before / (before - after)
    (x0, y0), (x1, y1) = second.start, second.end
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


def count_crossings(svg: str) -> int:
    """The points at which the top-level paths of an SVG fragment cross each other."""
    paths = [list(flattened(path.attrib["d"])) for path in ElementTree.fromstring(f"<g>{svg}</g>").findall("path")]
    segments = sorted(
        Segment(min(a[1], b[1]), max(a[1], b[1]), min(a[0], b[0]), max(a[0], b[0]), a, b, path)
        for path, points in enumerate(paths)
        for a, b in pairwise(points)
    )
    found = set()
    active: list[Segment] = []
    for segment in segments:
        active = [other for other in active if other.bottom >= segment.top]
        for other in active:
            if other.left > segment.right or other.right < segment.left or other.path == segment.path:
                continue
            pair = sorted((segment.path, other.path))
            point = crossing(segment, other)
            if point and all(math.dist(point, paths[path][end]) > END_REACH for path in pair for end in (0, -1)):
                found.add((*pair, round(point[0]), round(point[1])))
        active.append(segment)
    return len(found)
