"""Decide how the pen passed through each junction, and assemble the edges into strokes."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tfbezier.sketch import Array
from tfbezier.tracing.ends import Directions, bridge_gaps, find_stroke_end, trim_edges
from tfbezier.tracing.overlaps import split_shared_edges
from tfbezier.tracing.polylines import (
    compute_angle,
    compute_arc_lengths,
    compute_cross_product,
    normalize_vector,
)
from tfbezier.tracing.skeleton import Edge, HalfEdge, Node, follow_paths, group_by_node
from tfbezier.tracing.thresholding import InkImage

_MAX_LOOP_ENTRY_TURN = math.radians(70)
"""A line that ends on a loop continues around it if it turns less than this."""
_MIN_CORNER_TURN = math.radians(45)
_MAX_STRAIGHT_TURN = math.radians(30)
_MIN_BRANCH_LENGTH = 1.0
"""In pen widths."""


class Stroke(NamedTuple):
    """A pen stroke: complex points `[n]`, and its width. A loop ends with its first point."""

    points: Array
    width: float


def assemble_strokes(edges: list[Edge], ink: InkImage) -> list[Stroke]:
    """Join centered `edges` into as few strokes as their directions support."""
    directions = trim_edges(edges, ink)
    bridge_gaps(edges, directions, ink)
    edges = split_shared_edges(edges, directions, ink)
    incident = group_by_node(edges)
    partners: dict[HalfEdge, HalfEdge] = {}
    for half_edges in incident.values():
        costs = {(a, b): _compute_cost(a, b, directions) for a, b in combinations(half_edges, 2)}
        for first, second in sorted(costs, key=costs.__getitem__):
            if first not in partners and second not in partners:
                partners[first], partners[second] = second, first
    _open_loops(edges, incident, partners, directions)

    def find_end(half_edge: HalfEdge, width: float) -> Array:
        passing = [
            (other, partners[other]) for other in incident[half_edge.node] if other in partners
        ]
        return np.array([find_stroke_end(half_edge, directions, ink, width, passing)])

    strokes = []
    for path in follow_paths(edges, partners):
        lengths = [len(half_edge.points) for half_edge in path]
        widths = np.repeat([half_edge.edge.width for half_edge in path], lengths)
        width = float(np.sort(widths)[len(widths) // 2])
        path = _skip_junction_interiors(path, directions, width)
        parts = []
        for half_edge, following in zip(path, path[1:] + path[:1]):
            parts.append(half_edge.points)
            turn = compute_angle(-directions[half_edge.twin], directions[following])
            is_junction = len(incident[following.node]) > 2 and following in partners
            if is_junction and turn > _MIN_CORNER_TURN:
                parts.append(np.array([following.node.position]))
        if path[0] in partners:
            parts.append(parts[0][:1])
        else:
            parts = [find_end(path[0], width), *parts, find_end(path[-1].twin, width)]
        points = np.concatenate(parts)
        # A piece of a junction, or of a pinhole's rim, is already covered by the other strokes.
        ends = path[0], path[-1].twin
        is_attached = any(len(incident[end.node]) > 2 for end in ends)
        if not is_attached or compute_arc_lengths(points)[-1] > _MIN_BRANCH_LENGTH * ink.pen_width:
            strokes.append(Stroke(points, width))
    return strokes


def _skip_junction_interiors(
    path: list[HalfEdge], directions: Directions, width: float
) -> list[HalfEdge]:
    """Drop the short edges inside a junction that `path` enters and leaves on one straight line."""
    kept, skipped = path[:1], []
    for half_edge in path[1:]:
        step = complex(half_edge.points[0] - kept[-1].points[-1])
        turn = compute_angle(-directions[kept[-1].twin], step)
        turn += compute_angle(step, directions[half_edge])
        if half_edge is not path[-1] and compute_arc_lengths(half_edge.points)[-1] < width:
            skipped.append(half_edge)
            continue
        if turn > _MAX_STRAIGHT_TURN or abs(step) > 5 * width:
            kept += skipped
        kept.append(half_edge)
        skipped = []
    return kept


def _compute_cost(first: HalfEdge, second: HalfEdge, directions: Directions) -> float:
    """Return the cost of continuing from `first` to `second`: about the turn, in radians."""
    incoming, outgoing = -directions[first], directions[second]
    widths = first.edge.width, second.edge.width
    step = complex(second.points[0] - first.points[0])
    offset = abs(compute_cross_product(normalize_vector(incoming + outgoing), step))
    mismatch = max(0, max(widths) / max(min(widths), 0.5) - 1.5)
    return compute_angle(incoming, outgoing) + 0.3 * offset / max(*widths, 2) + min(mismatch, 1)


def _open_loops(
    edges: list[Edge],
    incident: dict[Node, list[HalfEdge]],
    partners: dict[HalfEdge, HalfEdge],
    directions: Directions,
) -> None:
    """Continue a line that runs into a closed loop around that loop, as in a 6."""
    for path in follow_paths(edges, partners):
        if path[0] not in partners:
            continue
        entries = {}
        for half_edge in (side for step in path for side in (step, step.twin)):
            for tail in incident[half_edge.node]:
                if tail not in partners:
                    entries[tail, half_edge] = _compute_cost(tail, half_edge, directions)
        if entries and min(entries.values()) < _MAX_LOOP_ENTRY_TURN:
            tail, half_edge = min(entries, key=entries.__getitem__)
            del partners[partners[half_edge]]
            partners[tail], partners[half_edge] = half_edge, tail
