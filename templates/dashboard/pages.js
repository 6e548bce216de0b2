let linksTo;
function backlinks(page) {
  linksTo ??= grouped(core.pages.flatMap((source) => source.links.map((target) => [source.name, target])), (pair) => pair[1]);
  return (linksTo.get(page.name) ?? []).map((pair) => pair[0]);
}

function journalList() {
  return [
    heading("Journals", `${count(journals.length, "journal")}, newest first`),
    card("", "", journals.length ? rows(journals, pageRow) : empty("There are none.")),
  ];
}

function conceptList(group) {
  const groups = [...grouped(concepts, (page) => page.group)].filter(([name]) => !group || name === group);
  const section = ([name, members]) =>
    card(name, link(to("concepts", name), count(members.length, "concept")), rows(members, pageRow, groups.length > 1 ? 8 : ROWS_AT_ONCE));
  return [
    heading("Concepts", group ? link(to("concepts"), "All groups") : `${count(concepts.length, "concept")} in ${count(groups.length, "group")}`),
    groups.length ? groups.map(section) : card("", "", empty("There are none.")),
  ];
}

function decisionList() {
  const list = (type) => {
    const found = ofType(type).sort((a, b) => (a.status === "deprecated") - (b.status === "deprecated") || b.id.localeCompare(a.id, "en", { numeric: true }));
    const nothing = empty("There are none. Write one with ", el("code", {}, `okf ${type.toLowerCase()} add`), ".");
    return card(`${type}s`, found.length && String(found.length), found.length ? rows(found, pageRow) : nothing);
  };
  return [
    heading("Decisions and pitfalls", "What was chosen and why, and what went wrong before."),
    el("div", { class: "columns" }, list("Decision"), list("Pitfall")),
  ];
}

function reading(name) {
  const page = pageByName.get(name);
  if (!page) return null;
  const body = el("article", { class: "card" });
  body.innerHTML = data("bodies")[name];
  if (body.firstElementChild?.matches("h2") && body.firstElementChild.textContent === page.title) body.firstElementChild.remove();
  if (!body.textContent.trim()) body.append(empty("It has no text."));
  const events = page.kind === "journal" ? data("events").filter((event) => event.page === name) : [];
  const side = (title, entries, row) => entries.length > 0 && card(title, String(entries.length), rows(entries, row, 10));
  return [
    heading(label(page), page.description),
    el("p", {}, [page.type, ...page.marks].filter(Boolean).map((mark) => badge(page.marks.includes(mark) ? mark : "", mark)),
      detail(page.at, page.tags.map((tag) => `#${tag}`).join(" "), name)),
    page.successor && card("", "", "This is replaced by ", pageLink(page.successor), "."),
    el("div", { class: "reading" }, body, el("aside", {},
      card("Linked from", "", backlinks(page).length ? rows(backlinks(page), pageLink, 10) : empty("Nothing links here.")),
      side("Links to", page.links, pageLink),
      side("Updates", events, (event) => [link(to("update", event.id), event.summary), detail(event.at.slice(0, 10))]))),
  ];
}
