const CELL = { width: 176, height: 84 };
const NODE = { width: 152, height: 44 };
const byGroup = grouped(core.pages, (page) => page.group);
// No reds, which elsewhere on the page mean trouble.
const hue = (group) => `--hue: ${35 + ((180 + [...byGroup.keys()].indexOf(group) * 107) % 280)}`;

function twoLines(said) {
  const characters = [...said];
  if (characters.length <= 21) return [said];
  const cut = characters.lastIndexOf(" ", 21) > 7 ? characters.lastIndexOf(" ", 21) : 21;
  const rest = characters.slice(cut);
  return [characters.slice(0, cut).join(""), rest.slice(0, 21).join("").trim() + (rest.length > 21 ? "…" : "")];
}

function drawing(view) {
  const centres = view.nodes.map(([, column, row]) => [(column + 0.5) * CELL.width, (row + 0.5) * CELL.height]);
  const heaviest = Math.max(...view.edges.map((edge) => edge[2]));
  const lines = view.edges.map(([from, target, weight]) => {
    const [[x1, y1], [x, y]] = [centres[from], centres[target]];
    // It stops at the edge of the box, where its arrowhead can be seen.
    const inside = Math.min((NODE.width / 2 + 2) / Math.abs(x - x1), (NODE.height / 2 + 2) / Math.abs(y - y1));
    const ends = { x1, y1, x2: x - (x - x1) * inside, y2: y - (y - y1) * inside };
    return svg("line", { ...ends, "stroke-width": heaviest > 1 ? 1 + (2 * weight) / heaviest : 1.2, "marker-end": "url(#arrow)" });
  });
  const nodes = view.nodes.map(([name], n) => {
    const page = pageByName.get(name);
    const group = page ? page.group : name.slice(1);
    const said = page ? twoLines(label(page)) : [twoLines(group).join(" ").slice(0, 22), count(byGroup.get(group).length, "page")];
    const attributes = { href: page ? to("page", name) : to("graph", group), style: hue(group), transform: `translate(${centres[n]})` };
    return svg("a", attributes,
      svg("title", {}, page ? label(page) : group),
      svg("rect", { x: -NODE.width / 2, y: -NODE.height / 2, ...NODE, rx: 10 }),
      said.map((line, row) => svg("text", { y: 4 + (row - (said.length - 1) / 2) * 15 }, line)));
  });
  const [left, top, right, bottom] = [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(...centres.map((centre) => centre[axis]))));
  const [width, height] = [right - left + CELL.width, bottom - top + CELL.height];
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" };
  const picture = svg("svg", {
    viewBox: [left - CELL.width / 2, top - CELL.height / 2, width, height].join(" "),
    style: `width: 100%; max-width: ${width}px; min-width: ${width * 0.8}px`,
    role: "group",
    "aria-label": "Link graph",
  }, svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })), lines, nodes);
  const highlight = (n) => {
    const near = view.edges.filter(([from, target]) => from === n || target === n);
    picture.classList.toggle("focused", n !== null);
    lines.forEach((line, edge) => line.classList.toggle("near", near.includes(view.edges[edge])));
    nodes.forEach((node, other) => node.classList.toggle("near", other === n || near.some(([a, b]) => a === other || b === other)));
  };
  // On the picture, since an SVG element that listens for focus becomes a second tab stop.
  const holder = el("div", { class: "graph" }, picture);
  for (const name of ["mouseover", "focusin", "mouseleave", "focusout"]) {
    holder.addEventListener(name, (event) => {
      const n = ["mouseover", "focusin"].includes(name) ? nodes.indexOf(event.target.closest("a")) : -1;
      highlight(n < 0 ? null : n);
    });
  }
  return holder;
}

function graph(group) {
  const views = data("graph");
  const view = Object.hasOwn(views, group) ? views[group] : views[""];
  if (!view.nodes.length) return [heading("Graph"), card("", "", empty("There is nothing to draw yet."))];
  const showsGroups = !pageByName.has(view.nodes[0][0]);
  const total = showsGroups ? byGroup.size : (byGroup.get(group) ?? core.pages).length;
  const notes = [
    showsGroups ? "Links between groups. Choose one to look inside." : "Links between pages. Point at one to see its neighbours.",
    total > view.nodes.length && `It shows the ${view.nodes.length} ${showsGroups ? "largest" : "best connected"} of ${total.toLocaleString("en")}.`,
    view.hidden > 0 && `${count(view.hidden, "weaker link")} not drawn.`,
  ];
  const key = [...byGroup.keys()].map((name) =>
    el("a", { href: to(Object.hasOwn(views, name) ? "graph" : name === "journals" ? name : "concepts", name), "aria-current": name === group && "page" },
      el("span", { class: "swatch", style: hue(name) }), name));
  return [
    heading(group ? `Graph of ${group}` : "Graph", notes.filter(Boolean).join(" "), group && [" ", link(to("graph"), "All groups")]),
    card("", "", drawing(view)),
    el("div", { class: "tabs" }, key),
  ];
}
