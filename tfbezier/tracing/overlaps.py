"""Separate two lines where they overlap, and thinning has left one."""

import math

import numpy as np

from tfbezier.sketch import Array
from tfbezier.tracing.centering import get_point_spacing
from tfbezier.tracing.ends import Directions, find_stroke_end
from tfbezier.tracing.polylines import (
    compute_angle,
    compute_cross_product,
    compute_normals,
    normalize_vector,
)
from tfbezier.tracing.skeleton import Edge, HalfEdge, Node, group_by_node
from tfbezier.tracing.thresholding import InkImage

_MAX_MERGE_TURN = math.radians(80)
"""Two lines can share an edge if each turns less than this to enter it."""
_MIN_OVERLAP_THICKNESS = 1.3
"""In pen widths."""
_MAX_RETRACED_LENGTH = 3.0
"""The maximum length, in pen widths, over which a shared edge is only as thick as one line."""


def split_shared_edges(edges: list[Edge], directions: Directions, ink: InkImage) -> list[Edge]:
    """Replace each edge along which two lines overlap by one edge for each line.

    Lines that cross or touch at a shallow angle share an edge between two forks. The two sides of
    a sharp spike share the edge between a fork and the tip.
    """
    incident = group_by_node(edges)
    result, merges = [], []
    for edge in sorted(edges, key=lambda edge: len(edge.points)):
        ends = HalfEdge(edge, 0), HalfEdge(edge, 1)
        forks = [_find_fork(end, incident[end.node], directions) for end in ends]
        widths = sorted(branch.edge.width for fork in forks for branch in fork)
        if not widths:
            result.append(edge)
            continue
        width = min(widths[len(widths) // 2], max(ink.pen_width, widths[0]))
        # A line that leaves the thin outline of a fill is not two lines.
        width = max(width, min(edge.width, ink.pen_width))
        single_length = get_point_spacing(ink) * np.sum(edge.widths < 1.15 * width)
        has_two_exits = all(fork or len(incident[end.node]) == 1 for end, fork in zip(ends, forks))
        if not has_two_exits or single_length > _MAX_RETRACED_LENGTH * width:
            merges += [(end, fork, width) for end, fork in zip(ends, forks) if fork]
            result.append(edge)
            continue

        offsets = _compute_offsets(edge, width)
        if all(forks) and edge.widths.min() < 1.4 * width and _is_crossing(forks, directions):
            offsets[edge.widths.argmin() :] *= -1
            forks[1].reverse()
        tips = [
            [] if fork else [find_stroke_end(end, directions, ink, width)]
            for end, fork in zip(ends, forks)
        ]
        lines = [np.concatenate([tips[0], edge.points + s * offsets, tips[1]]) for s in (-1, 1)]
        copies = [Edge(line, np.full(len(line), width), list(edge.nodes), width) for line in lines]
        result += copies
        for end, fork in zip(ends, forks):
            half_edges = [HalfEdge(copy, end.side) for copy in copies]
            directions |= dict.fromkeys(half_edges, directions[end])
            remaining = [other for other in incident[end.node] if other not in (end, *fork)]
            incident[end.node] = remaining if fork else half_edges
            # A node of degree 2 ties each branch to its copy.
            for branch, half_edge in zip(fork, half_edges):
                node = Node(end.node.position, end.node.radius)
                half_edge.edge.nodes[end.side] = branch.edge.nodes[branch.side] = node
                incident[node] = [branch, half_edge]
    remaining_edges = set(result)
    for stem, fork, width in merges:
        if all(branch.edge in remaining_edges and branch.node is stem.node for branch in fork):
            _extend_fork(stem, fork, width, directions)
    return result


def _compute_offsets(edge: Edge, width: float) -> Array:
    """Return the vectors from `edge` to one of two lines of `width` that fill its thickness."""
    return compute_normals(edge.points) * np.clip(edge.widths - width, 0, 1.5 * width) / 2


def _extend_fork(
    stem: HalfEdge, fork: list[HalfEdge], width: float, directions: Directions
) -> None:
    """Continue the branches of `fork` side by side along `stem`, while it is thick enough."""
    count = int(np.argmin(np.append(stem.widths[:-2] > _MIN_OVERLAP_THICKNESS * width, False)))
    if count < 4:
        return
    offsets = _compute_offsets(stem.edge, width)[:: 1 - 2 * stem.side][:count]
    for branch, sign in zip(fork, (-1, 1)):
        points = np.concatenate([(stem.points[:count] + sign * offsets)[::-1], branch.points])
        widths = np.concatenate([np.full(count, width), branch.widths])
        directions[branch] = _compute_long_direction(points)
        branch.assign_points(points, widths)
    stem.node.position = complex(stem.points[count])
    stem.assign_points(stem.points[count:], stem.widths[count:])
    directions[stem] = _compute_long_direction(stem.points)


def _compute_long_direction(points: Array) -> complex:
    """Return the direction over several pen widths, which tells almost parallel lines apart."""
    return normalize_vector(points[min(20, len(points) - 1)] - points[0])


def _is_crossing(forks: list[list[HalfEdge]], directions: Directions) -> bool:
    """Whether the lines of two forks turn less if they swap sides than if they only touch."""
    touching, crossing = (
        sum(compute_angle(-directions[a], directions[b]) ** 2 for a, b in zip(forks[0], outgoing))
        for outgoing in (forks[1], forks[1][::-1])
    )
    return crossing < touching


def _find_fork(
    stem: HalfEdge, half_edges: list[HalfEdge], directions: Directions
) -> list[HalfEdge]:
    """Return the two branches that merge into `stem`, ordered along its normal, or no branches."""
    if len(half_edges) % 2 == 0 or len(half_edges) == 1:
        return []
    turns = {
        other: compute_angle(-directions[other], directions[stem])
        for other in half_edges
        if other.edge is not stem.edge
    }
    branches = sorted(turns, key=turns.__getitem__)[:2]
    if len(branches) < 2 or turns[branches[1]] > _MAX_MERGE_TURN:
        return []
    tangent = -directions[stem] if stem.side else directions[stem]
    return sorted(branches, key=lambda branch: compute_cross_product(tangent, branch.points[0]))
