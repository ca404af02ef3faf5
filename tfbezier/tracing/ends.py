"""The ends of edges: their directions, the gaps between them, and where the pen stopped."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from tfbezier.tracing.centering import get_point_spacing, measure_ink_length
from tfbezier.tracing.polylines import compute_angle, intersect_lines, normalize_vector
from tfbezier.tracing.skeleton import Edge, HalfEdge, group_by_node
from tfbezier.tracing.thresholding import InkImage

_MAX_GAP_TURN = math.radians(50)

type Directions = dict[HalfEdge, complex]
"""The unit vector along which each half-edge leaves its node."""


def trim_edges(edges: list[Edge], ink: InkImage) -> Directions:
    """Cut off the points that thinning displaces; return each half-edge's direction from there."""
    incident = group_by_node(edges)
    spacing = get_point_spacing(ink)
    directions = {}
    for edge in edges:
        # The keys are node degrees: a free end may have a hook, and a loop's seam is exact.
        special_margins = {1: 0.6 * edge.width + 2 * ink.blur, 2: 0}
        margins = [
            special_margins.get(len(incident[node]), node.radius + 0.3 * edge.width)
            for node in edge.nodes
        ]
        chord = edge.points[-1] - edge.points[0]
        available = (len(edge.points) - 2) * spacing
        shrinkage = min(1, available / (sum(margins) + 1e-9))
        start, end = (int(margin * shrinkage / spacing + 0.49) for margin in margins)
        kept = slice(start, len(edge.points) - end)
        edge.points, edge.widths = edge.points[kept], edge.widths[kept]
        index = min(len(edge.points) - 1, round((1.5 * edge.width + 2 + 2 * ink.blur) / spacing))
        for half_edge in HalfEdge(edge, 0), HalfEdge(edge, 1):
            vector = half_edge.points[index] - half_edge.points[0]
            if index * spacing < 0.7 * edge.width:
                vector = -chord if half_edge.side else chord
            directions[half_edge] = normalize_vector(vector)
    return directions


def bridge_gaps(edges: list[Edge], directions: Directions, ink: InkImage) -> None:
    """Give one node to line ends that face each other across ink too faint for the threshold."""
    tips = [half_edges[0] for half_edges in group_by_node(edges).values() if len(half_edges) == 1]
    if len(tips) < 2:
        return
    positions = np.array([tip.points[0] for tip in tips])
    tree = KDTree(np.column_stack([positions.real, positions.imag]))
    pairs = sorted(
        tree.query_pairs(5 * ink.pen_width + 12),
        key=lambda pair: (abs(positions[pair[0]] - positions[pair[1]]), pair),
    )
    bridged: set[int] = set()
    for pair in pairs:
        first, second = (tips[index] for index in pair)
        step = complex(second.points[0] - first.points[0])
        turn = compute_angle(-directions[first], step) + compute_angle(step, directions[second])
        if turn > _MAX_GAP_TURN or not bridged.isdisjoint(pair):
            continue
        profile = ink.sample_contrast(first.points[0] + step * np.linspace(0, 1, 24))
        if np.sort(profile)[1] > min(0.5 * ink.min_contrast, 0.2 * min(profile[[0, -1]])):
            bridged.update(pair)
            second.edge.nodes[second.side] = first.node


def find_stroke_end(
    half_edge: HalfEdge,
    directions: Directions,
    ink: InkImage,
    width: float,
    passing: Sequence[tuple[HalfEdge, HalfEdge]] = (),
) -> complex:
    """Return where a round pen of `width` stopped, beyond the first point of `half_edge`.

    At a junction, that is no farther than the first of the lines that are `passing` through it.
    """
    start, direction = complex(half_edge.points[0]), -directions[half_edge]
    length = measure_ink_length(ink, start, direction, 3 * width + 3) - width / 2
    for first, second in passing:
        t = intersect_lines(start, direction, first.points[0], second.points[0] - first.points[0])
        length = min(length, 2.5 * width, t if t > 0 else math.inf)
    return half_edge.node.position if length == math.inf else start + direction * max(0, length)
