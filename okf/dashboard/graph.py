"""Lay out the dashboard's graph of links between pages.

A drawing stays readable up to a few dozen nodes. A larger bundle gets an overview in which each node is a group of
pages, and a drawing of each group's best-connected pages.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import networkx

MOST_NODES = 30
# Where nearly everything links to everything, only the strongest links say anything.
_MOST_EDGES = MOST_NODES * 3
_MOST_COLUMNS = 6
# The number of links from one node to another.
Edges = Mapping[tuple[str, str], int]
# A column, which may be halfway between two others, and a row.
Cell = tuple[float, int]


def lay_out(pages: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return each group's drawing by the group's name, and the overview under the empty name.

    A node is named after its page, or is `/` and the name of a group.
    """
    group_of = {page["name"]: page["group"] for page in pages}
    edges = Counter((page["name"], target) for page in pages for target in page["links"] if target in group_of)
    if len(pages) <= MOST_NODES:
        return {"": _draw(list(group_of), edges)}

    degree = Counter(name for edge in edges for name in edge)
    members: dict[str, list[str]] = defaultdict(list)
    for name in sorted(group_of, key=lambda name: (-degree[name], name)):
        members[group_of[name]].append(name)

    edges_inside: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    edges_between: Counter[tuple[str, str]] = Counter()
    for source, target in edges:
        if group_of[source] == group_of[target]:
            edges_inside[group_of[source]][source, target] = 1
        else:
            edges_between[f"/{group_of[source]}", f"/{group_of[target]}"] += 1

    drawings = {group: _draw(names, edges_inside[group]) for group, names in members.items()}
    if len(members) == 1:
        (overview,) = drawings.values()
    else:
        largest_first = sorted(members, key=lambda group: (-len(members[group]), group))
        overview = _draw([f"/{group}" for group in largest_first], edges_between)
    return {**drawings, "": overview}


def _draw(names: Sequence[str], edges: Edges) -> dict[str, Any]:
    """Place the first of `names` on a grid. An edge names its nodes by position, and `hidden` counts those left out."""
    numbers = {name: number for number, name in enumerate(names[:MOST_NODES])}
    weights: Counter[tuple[int, int]] = Counter()
    for (source, target), weight in edges.items():
        if source in numbers and target in numbers:
            weights[numbers[source], numbers[target]] = weight
    strongest = weights.most_common(_MOST_EDGES)
    graph: networkx.Graph[int] = networkx.Graph([edge for edge, _weight in strongest])
    graph.add_nodes_from(numbers.values())
    cells = _place_on_grid(graph) if numbers else {}
    return {
        "nodes": [[name, *cells[number]] for name, number in numbers.items()],
        "edges": [[*edge, weight] for edge, weight in strongest],
        "hidden": len(weights) - len(strongest),
    }


def _place_on_grid(graph: "networkx.Graph[int]") -> dict[int, Cell]:
    """Give each node the free cell nearest to where a spring layout puts it, so that no two labels overlap."""
    count = len(graph)
    positions = networkx.spring_layout(graph, seed=1, k=1.2 / math.sqrt(count))
    columns = min(_MOST_COLUMNS, math.ceil(math.sqrt(count)) + 1)
    rows = math.ceil(count * 1.5 / columns)
    # Every other row is shifted by half a cell, so that few lines run straight through a third node.
    free = {(column + row % 2 / 2, row) for row in range(rows) for column in range(columns - row % 2)}
    # Going by each node's rank, and not its coordinates, spreads the nodes evenly.
    left_to_right = sorted(positions, key=lambda node: positions[node][0])
    top_to_bottom = sorted(positions, key=lambda node: positions[node][1])
    cells = {}
    for node in sorted(positions, key=lambda node: (-graph.degree[node], node)):
        wanted = (
            (left_to_right.index(node) + 0.5) / count * columns - 0.5,
            (top_to_bottom.index(node) + 0.5) / count * rows - 0.5,
        )
        cells[node] = min(sorted(free), key=lambda cell: math.dist(cell, wanted))
        free.remove(cells[node])
    return cells
