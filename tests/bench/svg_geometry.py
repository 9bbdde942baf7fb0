"""Measures a graph drawing from its SVG in a browser, in the same way whichever tool drew it."""

from collections import defaultdict
from itertools import combinations, pairwise

from playwright.sync_api import Page

Point = tuple[float, float]
Segment = tuple[Point, Point]

STEP = 4
CELL = 32

# Edges that meet at a node do not cross there, so the first and last step of each are left out.
SAMPLE = """step => [...document.querySelectorAll('svg > path')].map(path => {
    const points = [];
    for (let at = step, end = path.getTotalLength() - step; at <= end; at += step) {
        const point = path.getPointAtLength(at);
        points.push([point.x, point.y]);
    }
    return points;
})"""


def side(segment: Segment, point: Point) -> bool:
    (x0, y0), (x1, y1) = segment
    return (x1 - x0) * (point[1] - y0) > (y1 - y0) * (point[0] - x0)


def cross(first: Segment, second: Segment) -> bool:
    return side(first, second[0]) != side(first, second[1]) and side(second, first[0]) != side(second, first[1])


def count_crossings(page: Page, paths: str) -> int:
    """The points at which these SVG paths cross each other. Replaces what `page` shows."""
    page.set_content(f"<svg>{paths}</svg>")
    cells: dict[tuple[int, int], list[tuple[int, Segment]]] = defaultdict(list)
    for path, points in enumerate(page.evaluate(SAMPLE, STEP)):
        for segment in pairwise(map(tuple, points)):
            for cell in {(int(x // CELL), int(y // CELL)) for x, _ in segment for _, y in segment}:
                cells[cell].append((path, segment))
    return len(
        {
            (first, second)
            for segments in cells.values()
            for first, second in combinations(segments, 2)
            if first[0] != second[0] and cross(first[1], second[1])
        }
    )
