const DAY = 86400000;
const [FEWEST_BARS, MOST_BARS] = [14, 45];

function ledgers(name) {
  const ledger = Object.hasOwn(core.sections, name) ? name : "goals";
  const bySection = grouped(core.items.filter((item) => item.ledger === ledger), (item) => item.section);
  const sections = ["conflicts", ...core.sections[ledger], "removed"].filter((section) => bySection.has(section));
  return [
    heading("Ledgers", "What the published updates add up to. Each item leads to its history."),
    tabs("ledgers", Object.keys(core.sections), ledger),
    sections.map((section) => card(words(section), String(bySection.get(section).length), rows(bySection.get(section), itemRow, 25))),
    !sections.length && card("", "", empty("This ledger has no items.")),
  ];
}

function item(name) {
  const found = core.items.find((entry) => entry.name === name);
  if (!found) return null;
  const changeIn = (event) => event.changes.findLast(([changed]) => changed === name);
  const row = (event) => [
    badge(event.retracted ? "retracted" : found.live.includes(event.id) ? "live" : "replaced"),
    changeIn(event)[1] ?? "(removed)",
    detail(link(to("update", event.id), event.at.slice(0, 10)), event.summary),
  ];
  return [
    heading(name, link(to("ledgers", found.ledger), words(found.ledger)), ` · ${words(found.section)}`),
    card(found.said.length > 1 ? "In conflict" : "Now", "", rows(found.said, (said) => said)),
    card("History", "newest first", rows(data("events").filter(changeIn), row)),
  ];
}

// Each bar is a whole number of days, and leads to the updates in it.
function activityCard() {
  const times = Object.keys(core.days).map(Date.parse);
  const last = times.reduce((a, b) => Math.max(a, b));
  const days = (last - times.reduce((a, b) => Math.min(a, b))) / DAY + 1;
  const span = Math.ceil(days / MOST_BARS);
  const width = Math.max(Math.ceil(days / span), FEWEST_BARS);
  const day = (bar, offset = 0) => new Date(last - ((width - 1 - bar) * span + offset) * DAY).toISOString().slice(0, 10);
  const bars = Array(width).fill(0);
  for (const [date, number] of Object.entries(core.days)) {
    bars[width - 1 - Math.floor((last - Date.parse(date)) / DAY / span)] += number;
  }
  const highest = Math.max(...bars);
  const bar = (number, n) => {
    const said = `${count(number, "update")}, ${span > 1 ? `${day(n, span - 1)} to ` : ""}${day(n)}`;
    const attributes = { href: to("timeline", `${day(n, span - 1)}..${day(n)}`), title: said, "aria-label": said };
    return number ? el("a", attributes, el("i", { style: `height: ${Math.max((number / highest) * 100, 4)}%` })) : el("span");
  };
  return card("Activity", `up to ${count(highest, "update")} in ${span > 1 ? count(span, "day") : "a day"}`,
    el("div", { class: "chart" }, bars.map(bar)),
    el("div", { class: "axis" }, el("small", {}, day(0, span - 1)), el("small", {}, day(width - 1))));
}

function timeline(range) {
  const [first, last] = range.split("..");
  const events = data("events").filter(({ at }) => !last || (at.slice(0, 10) >= first && at.slice(0, 10) <= last));
  return [
    heading("Timeline", `${count(events.length, "update")}, newest first. Times are in UTC.`),
    updates > 0 && activityCard(),
    card(last && `${first} to ${last}`, link(to("timeline"), "All"), events.length ? rows(events, eventRow) : empty("There are none.")),
  ];
}

function update(id) {
  const event = id && data("events").find((entry) => entry.id.startsWith(id));
  if (!event) return null;
  const row = ([name, said]) => [said ?? "(removed)", detail(link(to("item", name), name))];
  return [
    heading(event.summary, event.retracted && badge("retracted"), `${event.at} · ${event.id} · `, pageLink(event.page) ?? event.topic),
    card("Changes to the ledgers", "", event.changes.length ? rows(event.changes, row) : empty("It made none.")),
  ];
}
