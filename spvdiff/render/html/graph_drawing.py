"""A control-flow graph as boxes and SVG paths, in pixels.

Flow runs down the page. Only a back edge runs up: in a lane on the left, outside the loops in it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import dist
from typing import NamedTuple

from spvdiff.base.text import plural, shorten
from spvdiff.render.html.graph_folding import GraphNode, fold_graph
from spvdiff.render.html.graph_layout import Edge, LayerSlot, Layout, lay_out
from spvdiff.results.diff import BlockNode, Status

_CHARACTER_WIDTH = 6.8  # of the font in graph.css
_LONGEST_CAPTION = 20  # characters
_BOX_HEIGHT, _BOX_PADDING = 20, 8
_LAYER_GAP = 20
_LANE_GAP = 14
_CORNER_RADIUS = _HEAD_LENGTH = 6
_PORT_SPREAD = 0.3  # how far an edge's end moves from a box's centre towards its other end
_BORDER = 6
_SIGNS = {"added": "+ ", "removed": "- ", "changed": "~ ", "same": ""}

Point = tuple[float, float]


class Box(NamedTuple):
    node: GraphNode
    caption: str
    x: int
    y: int
    width: int
    height: int = _BOX_HEIGHT


class Arrow(NamedTuple):
    path: str
    head: str
    status: Status
    is_back: bool


class Drawing(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    left: int
    top: int
    width: int
    height: int

    @property
    def folded_changes(self) -> int:
        return sum(box.node.changed for box in self.boxes if len(box.node.blocks) > 1)


def draw(blocks: Sequence[BlockNode]) -> Drawing:
    nodes, edges = fold_graph(blocks)
    captions = [_caption(node) for node in nodes]
    widths = [round(len(caption) * _CHARACTER_WIDTH) + 2 * _BOX_PADDING for caption in captions]
    layout = lay_out(widths, list(edges))
    boxes = [
        Box(node, caption, round(slot.left), _top(slot), round(slot.width))
        for node, caption, slot in zip(nodes, captions, layout.nodes, strict=True)
    ]
    arrows = [Arrow(*_curve(route), edges[edge], False) for edge, route in layout.routes.items()]
    loops = dict(_back_routes([edge for edge in edges if edge not in layout.routes], layout))
    arrows += [Arrow(*_rounded(points), edges[edge], True) for edge, points in loops.items()]
    corners = [point for points in loops.values() for point in points]
    for slot in (slot for layer in layout.layers for slot in layer):
        corners += (slot.left, _top(slot)), (slot.right, _top(slot) + _BOX_HEIGHT)
    xs, ys = zip(*corners, strict=True)
    left, top = round(min(xs)) - _BORDER, round(min(ys)) - _BORDER
    width, height = round(max(xs)) + _BORDER - left, round(max(ys)) + _BORDER - top
    return Drawing(boxes, arrows, left, top, width, height)


def _caption(node: GraphNode) -> str:
    count = len(node.blocks)
    name = plural(count, "block") if count > 1 else shorten(node.blocks[0].label, _LONGEST_CAPTION)
    return _SIGNS[node.status] + name


def _top(slot: LayerSlot) -> int:
    return slot.layer * (_BOX_HEIGHT + _LAYER_GAP)


def _port(slot: LayerSlot, towards: LayerSlot) -> float:
    reach = slot.width * _PORT_SPREAD
    return slot.x + min(max((towards.x - slot.x) * _PORT_SPREAD, -reach), reach)


def _curve(route: list[LayerSlot]) -> tuple[str, str]:
    """The path of a forward edge: straight down through each layer, and bent between layers."""
    steps: list[str] = []
    for upper, lower in pairwise(route):
        start, end = _port(upper, lower), _port(lower, upper)
        y = _top(upper) + _BOX_HEIGHT
        steps.append(f"V{y}" if steps else f"M{start:.0f} {y}")
        stop = _top(lower) - (_HEAD_LENGTH if lower is route[-1] else 0)
        bend = (y + stop) / 2
        steps.append(f"C{_spell((start, bend))} {_spell((end, bend))} {_spell((end, stop))}")
    return "".join(steps), _head((end, y), (end, _top(lower)))


def _back_routes(edges: list[Edge], layout: Layout) -> Iterator[tuple[Edge, list[Point]]]:
    """Route the back edges, inner loops first so that an outer lane goes around theirs."""
    free = [layer[0].left for layer in layout.layers]  # all to the left of this is empty
    for edge in sorted(edges, key=lambda edge: edge[0] - edge[1]):
        latch, header = (layout.nodes[end] for end in edge)
        top, bottom = sorted((header.layer, latch.layer))
        lane = min(free[top : bottom + 1]) - _LANE_GAP
        free[top : bottom + 1] = [lane] * (bottom + 1 - top)
        arrival = _to_lane(header, lane, -1, layout)
        yield edge, _to_lane(latch, lane, +1, layout) + arrival[::-1]


def _to_lane(slot: LayerSlot, lane: float, down: int, layout: Layout) -> list[Point]:
    """The points from a box to a lane: from its left side, or by a gap if others are in the way."""
    middle = _top(slot) + _BOX_HEIGHT / 2
    if layout.layers[slot.layer][0] is slot:
        y = middle + down * _BOX_HEIGHT / 4
        return [(slot.left, y), (lane, y)]
    x, y = slot.left + _CORNER_RADIUS, middle + down * (_BOX_HEIGHT + _LAYER_GAP) / 2
    return [(x, middle + down * _BOX_HEIGHT / 2), (x, y), (lane, y)]


def _rounded(points: list[Point]) -> tuple[str, str]:
    steps = [f"M{_spell(points[0])}"]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        steps.append(f"L{_near(corner, before)}Q{_spell(corner)} {_near(corner, after)}")
    return "".join(steps) + f"L{_near(points[-1], points[-2])}", _head(*points[-2:])


def _head(start: Point, tip: Point) -> str:
    """A triangle for an arrow that arrives from above or from the left."""
    if start[0] == tip[0]:
        return f"M{_spell(tip)}l{-_HEAD_LENGTH / 2} {-_HEAD_LENGTH}h{_HEAD_LENGTH}z"
    return f"M{_spell(tip)}l{-_HEAD_LENGTH} {-_HEAD_LENGTH / 2}v{_HEAD_LENGTH}z"


def _near(corner: Point, other: Point) -> str:
    share = _CORNER_RADIUS / max(dist(corner, other), 2 * _CORNER_RADIUS)
    x, y = (start + (end - start) * share for start, end in zip(corner, other, strict=True))
    return _spell((x, y))


def _spell(point: Point) -> str:
    return f"{point[0]:.0f} {point[1]:.0f}"
