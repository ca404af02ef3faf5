"""The skeleton of the ink as a graph, without the artifacts of thinning."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from tfbezier.sketch import Array
from tfbezier.tracing.polylines import compute_arc_lengths
from tfbezier.tracing.thresholding import InkImage

_MAX_SPUR_PROTRUSION = 0.5
"""A leaf edge that protrudes from its junction by fewer pen widths is a spur."""


@dataclass(eq=False)
class Node:
    """A junction, a line's end or a dot, with the radius of the ink around it."""

    position: complex
    radius: float


@dataclass(eq=False)
class Edge:
    """A line between two nodes.

    Attributes:
        points: complex `[n]`.
        widths: The thickness of the ink at each point.
        nodes: The nodes at `points[0]` and at `points[-1]`.
        width: The width of the pen that drew the line, once it is measured.
    """

    points: Array
    widths: Array
    nodes: list[Node]
    width: float = 0


class HalfEdge(NamedTuple):
    """An edge as seen from one of its nodes: side 0 is its start, and side 1 its end."""

    edge: Edge
    side: int

    @property
    def node(self) -> Node:
        return self.edge.nodes[self.side]

    @property
    def twin(self) -> HalfEdge:
        return HalfEdge(self.edge, 1 - self.side)

    @property
    def points(self) -> Array:
        """The edge's points, starting at `node`."""
        return self.edge.points[:: 1 - 2 * self.side]

    @property
    def widths(self) -> Array:
        return self.edge.widths[:: 1 - 2 * self.side]

    def assign_points(self, points: Array, widths: Array) -> None:
        """Replace the edge's points and widths by these, which start at `node`."""
        self.edge.points, self.edge.widths = (a[:: 1 - 2 * self.side] for a in (points, widths))


def group_by_node(edges: list[Edge]) -> dict[Node, list[HalfEdge]]:
    """Return the half-edges that start at each node."""
    incident = defaultdict(list)
    for edge in edges:
        for side, node in enumerate(edge.nodes):
            incident[node].append(HalfEdge(edge, side))
    return dict(incident)


def follow_paths(edges: list[Edge], partners: dict[HalfEdge, HalfEdge]) -> list[list[HalfEdge]]:
    """Chain `edges` into open paths and then cycles, crossing each node as `partners` says."""
    starts = [HalfEdge(edge, side) for edge in edges for side in (0, 1)]
    visited: set[Edge] = set()
    paths = []
    for start in sorted(starts, key=partners.__contains__):
        path = []
        current: HalfEdge | None = start
        while current and current.edge not in visited:
            visited.add(current.edge)
            path.append(current)
            current = partners.get(current.twin)
        if path:
            paths.append(path)
    return paths


def build_skeleton_graph(ink: InkImage) -> tuple[list[Edge], list[Node]]:
    """Thin the ink, and return the edges of its skeleton and the nodes that have none (dots)."""
    edges, nodes = _extract_graph(ink.mask)
    connected = group_by_node(edges)
    dots = [node for node in nodes if node not in connected]
    # Removing spurs can expose others.
    for _ in range(2):
        edges, isolated = _remove_spurs(edges, ink.pen_width)
        edges = _merge_chains(edges)
        dots += isolated
    return _merge_chains(_contract_short_edges(edges)), dots


def _extract_graph(mask: Array) -> tuple[list[Edge], list[Node]]:
    """Split the skeleton into chains of pixels at each pixel that has not exactly two neighbors."""
    column_count = mask.shape[1]
    # The default method is faster, but erodes some lines at 45° from their ends to a point.
    skeleton = skeletonize(mask, method="lee").ravel()
    pixels = np.flatnonzero(skeleton)
    rows, columns = np.divmod(pixels, column_count)
    positions = columns + 1j * rows
    is_boundary = ~mask[1:-1, 1:-1] & (
        mask[:-2, 1:-1] | mask[2:, 1:-1] | mask[1:-1, :-2] | mask[1:-1, 2:]
    )
    boundary = np.column_stack(np.divmod(np.flatnonzero(is_boundary), column_count - 2)) + 1
    tree = KDTree(boundary, balanced_tree=False, compact_nodes=False)
    radii = tree.query(np.column_stack([rows, columns]))[0] - 0.25

    neighbors: list[list[int]] = [[] for _ in pixels]
    for offset in (1, column_count, column_count - 1, column_count + 1):
        is_linked = skeleton[pixels + offset]
        if offset in (column_count - 1, column_count + 1):
            # A diagonal link beside two orthogonal ones would close a triangle.
            is_linked &= ~skeleton[pixels + column_count]
            is_linked &= ~skeleton[pixels + offset - column_count]
        sources = np.flatnonzero(is_linked)
        targets = np.searchsorted(pixels, pixels[sources] + offset)
        for source, target in zip(sources.tolist(), targets.tolist()):
            neighbors[source].append(target)
            neighbors[target].append(source)

    def create_node(index: int) -> Node:
        return Node(complex(positions[index]), float(radii[index]))

    nodes = {i: create_node(i) for i, linked in enumerate(neighbors) if len(linked) != 2}
    edges = []
    # The pixels that are still linked after the nodes' chains are consumed lie on cycles.
    for start in [*nodes, *range(len(pixels))]:
        while neighbors[start]:
            if start not in nodes:
                nodes[start] = create_node(start)
            chain = [start]
            while len(chain) == 1 or chain[-1] not in nodes:
                following = neighbors[chain[-1]].pop()
                neighbors[following].remove(chain[-1])
                chain.append(following)
            indices = np.array(chain)
            ends = [nodes[start], nodes[chain[-1]]]
            edges.append(Edge(positions[indices], 2 * radii[indices], ends))
    return edges, list(nodes.values())


def _remove_spurs(edges: list[Edge], pen_width: float) -> tuple[list[Edge], list[Node]]:
    """Return the edges that are not spurs, and the nodes that had only spurs."""
    incident = group_by_node(edges)
    spurs, isolated = set(), []
    for node, half_edges in incident.items():
        if len(half_edges) < 3:
            continue
        # A junction inside an overlap of lines is wide, and its branches are not.
        max_protrusion = _MAX_SPUR_PROTRUSION * max(
            min(pen_width, 2 * node.radius), 1.3 * node.radius, 3
        )
        for half_edge in half_edges:
            tip = half_edge.twin.node
            if len(incident[tip]) == 1:
                extent = np.abs(half_edge.points - node.position).max() + tip.radius
                if extent - node.radius < max_protrusion:
                    spurs.add(half_edge.edge)
        if all(half_edge.edge in spurs for half_edge in half_edges):
            isolated.append(node)
    return [edge for edge in edges if edge not in spurs], isolated


def _merge_chains(edges: list[Edge]) -> list[Edge]:
    """Concatenate the edges on both sides of each node of degree 2."""
    partners: dict[HalfEdge, HalfEdge] = {}
    for half_edges in group_by_node(edges).values():
        if len(half_edges) == 2:
            partners |= dict(zip(half_edges, half_edges[::-1]))
    return [
        Edge(
            np.concatenate([half_edge.points for half_edge in path]),
            np.concatenate([half_edge.widths for half_edge in path]),
            [path[0].node, path[-1].twin.node],
        )
        if len(path) > 1
        else path[0].edge
        for path in follow_paths(edges, partners)
    ]


def _contract_short_edges(edges: list[Edge]) -> list[Edge]:
    """Merge junctions whose disks overlap, since thinning splits one crossing into several."""
    incident = group_by_node(edges)
    contracted = set()
    inner = [edge for edge in edges if all(len(incident[node]) > 2 for node in edge.nodes)]
    for edge in sorted(inner, key=lambda edge: len(edge.points)):
        first, second = edge.nodes
        length = max(compute_arc_lengths(edge.points)[-1], abs(first.position - second.position))
        if length > first.radius + second.radius + 0.5 or len(incident[first]) < 3:
            continue
        contracted.add(edge)
        if first is not second:
            first.position = (first.position + second.position) / 2
            first.radius = max(first.radius, second.radius)
            for half_edge in incident[second]:
                half_edge.edge.nodes[half_edge.side] = first
            incident[first] += incident.pop(second)
        incident[first] = [other for other in incident[first] if other.edge is not edge]
    return [edge for edge in edges if edge not in contracted]
