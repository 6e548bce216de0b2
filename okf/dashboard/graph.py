"""The link graph, as views of a few dozen nodes: first the groups, then each group's best-connected pages."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import networkx

MOST_NODES = 30
_COLUMNS = 6
Edges = Mapping[tuple[str, str], int]


def views(pages: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """By group, with the whole under the empty name. A node is a page's name, or a group's after a `/`."""
    group_of = {page["name"]: page["group"] for page in pages}
    edges = Counter((page["name"], target) for page in pages for target in page["links"] if target in group_of)
    if len(pages) <= MOST_NODES:
        return {"": _view(list(group_of), edges)}
    inside: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    members, between = defaultdict(list), Counter[tuple[str, str]]()
    degree = Counter(name for edge in edges for name in edge)
    for name in sorted(group_of, key=lambda name: (-degree[name], name)):
        members[group_of[name]].append(name)
    for source, target in edges:
        if group_of[source] == group_of[target]:
            inside[group_of[source]][source, target] = 1
        else:
            between[f"/{group_of[source]}", f"/{group_of[target]}"] += 1
    found = {group: _view(names, inside[group]) for group, names in members.items()}
    largest = [f"/{group}" for group in sorted(members, key=lambda group: (-len(members[group]), group))]
    return {**found, "": _view(largest, between) if len(members) > 1 else next(iter(found.values()))}


def _view(names: Sequence[str], edges: Edges) -> dict[str, Any]:
    shown = {name: number for number, name in enumerate(names[:MOST_NODES])}
    among = Counter({(shown[a], shown[b]): weight for (a, b), weight in edges.items() if a in shown and b in shown})
    # Where nearly everything links to everything, only the strongest links say anything.
    drawn = among.most_common(MOST_NODES * 3)
    graph: networkx.Graph[int] = networkx.Graph([edge for edge, _ in drawn])
    graph.add_nodes_from(shown.values())
    cells = _on_grid(networkx.spring_layout(graph, seed=1, k=1.2 / math.sqrt(len(shown))), graph) if shown else {}
    nodes = [[name, *cells[number]] for name, number in shown.items()]
    return {"nodes": nodes, "edges": [[*edge, weight] for edge, weight in drawn], "hidden": len(among) - len(drawn)}


def _on_grid(positions: Mapping[int, Any], graph: "networkx.Graph[int]") -> dict[int, tuple[float, int]]:
    """Each node gets the free cell nearest to where the layout put it, so that no two labels overlap."""
    columns = min(_COLUMNS, math.ceil(math.sqrt(len(positions))) + 1)
    rows = math.ceil(len(positions) * 1.5 / columns)
    # Every other row is shifted, so that few lines run straight through a third node.
    free = {(column + row % 2 / 2, row) for row in range(rows) for column in range(columns - row % 2)}
    order = [sorted(positions, key=lambda node, axis=axis: positions[node][axis]) for axis in (0, 1)]  # type: ignore[misc]
    cells = {}
    for node in sorted(positions, key=lambda node: (-graph.degree[node], node)):
        wanted = [
            (ranks.index(node) + 0.5) / len(positions) * size - 0.5
            for ranks, size in zip(order, (columns, rows), strict=True)
        ]
        cells[node] = min(sorted(free), key=lambda cell: math.dist(cell, wanted))
        free.remove(cells[node])
    return cells
