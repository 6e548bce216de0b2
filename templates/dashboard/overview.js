const URGENCY = ["conflict", "check", "unreadable", "blocked", "stale", "plan", "gap"];
const concepts = core.pages.filter((page) => page.kind === "concept");
const journals = core.pages.filter((page) => page.kind === "journal").sort((a, b) => b.at.localeCompare(a.at));
const ofType = (type) => concepts.filter((page) => page.type === type);
const updates = Object.values(core.days).reduce((sum, number) => sum + number, 0);
const hasRecords = core.projects.some((project) => project.has_records);
const inSection = (section) => core.items.filter((item) => item.section === section);

function attentionCard() {
  const flags = [...core.attention].sort((a, b) => URGENCY.indexOf(a.kind) - URGENCY.indexOf(b.kind));
  const row = (flag) => [
    badge(flag.kind, flag.kind === "check" ? "failing or open" : flag.kind),
    flag.route ? link(flag.route, flag.text) : flag.text,
    detail(flag.project, flag.command && el("code", {}, flag.command)),
  ];
  const fine = el("p", { class: "empty fine" }, "No conflicts, failing checks, stale notes or gaps.");
  return card("What needs attention", flags.length && String(flags.length), flags.length ? rows(flags, row, 3) : fine);
}

function whereCard() {
  const goals = inSection("active_goals");
  const latest = core.recent.find((event) => !event.retracted);
  const row = (entry) => (entry.said ? [badge("live", "goal"), itemRow(entry)] : [badge("latest"), eventRow(entry)]);
  const nothing = empty("Nothing is published yet. Start with ", el("code", {}, "okf publish -m SUMMARY"), ".");
  return card("Where we are", "", latest ? rows([latest, ...goals], row, 3) : nothing);
}

function nextCard() {
  const steps = core.projects
    .flatMap((project) => project.handoffs.map((handoff) => ({ ...handoff, project: project.key })))
    .sort((a, b) => Boolean(b.next) - Boolean(a.next) || b.at.localeCompare(a.at));
  const row = (step) => [
    step.next || el("span", { class: "empty" }, "Open, with no next step"),
    detail(step.project, pageLink(step.page) ?? step.title, step.at.slice(0, 10)),
  ];
  const nothing = empty("No next step is set. Give one with ", el("code", {}, "okf publish --next TEXT"), ".");
  return card("What is next", "", steps.length ? rows(steps, row, 3) : nothing);
}

function groupsCard() {
  const groups = [...grouped(concepts, (page) => page.group)].sort((a, b) => b[1].length - a[1].length);
  const row = ([group, members]) => [link(to("concepts", group), group), detail(count(members.length, "concept"))];
  const nothing = empty("There are no concepts yet. Any Markdown file with a ", el("code", {}, "type"), " is one.");
  return card(core.isHub ? "Projects" : "What is here", "", groups.length ? rows(groups, row, 6) : nothing);
}

function mostLinkedCard() {
  const ranked = concepts.filter((page) => backlinks(page).length).sort((a, b) => backlinks(b).length - backlinks(a).length);
  const row = (page) => [pageLink(page.name), detail(`${count(backlinks(page).length, "link")} to it`)];
  return ranked.length > 0 && card("Where to start", "", rows(ranked.slice(0, 6), row));
}

function overview() {
  const figures = [
    ["updates", updates, "timeline"],
    ["journals", journals.length, "journals"],
    ["concepts", concepts.length, "concepts"],
    ["decisions", ofType("Decision").length, "decisions"],
    ["pitfalls", ofType("Pitfall").length, "decisions"],
  ].filter(([, number]) => number);
  const [{ branch } = {}] = core.projects;
  const lead = core.isHub ? `${count(core.projects.length, "project")} in the hub` : branch && `On the branch ${branch}`;
  const questions = inSection("open_questions");
  return [
    heading(core.title, lead || "An Open Knowledge Format bundle"),
    el("div", { class: "columns" }, hasRecords ? [whereCard(), nextCard()] : [groupsCard(), mostLinkedCard()], attentionCard()),
    figures.length > 1 && el("div", { class: "figures" }, figures.map(([noun, number, view]) =>
      el("a", { class: "card", href: to(view) }, el("b", {}, number.toLocaleString("en")), number === 1 ? noun.slice(0, -1) : noun))),
    updates > 0 && activityCard(),
    hasRecords && el("div", { class: "columns" },
      updates > 0 && card("Recent updates", link(to("timeline"), "All"), rows(core.recent, eventRow)),
      questions.length > 0 && card("Open questions", "", rows(questions, itemRow, 6)),
      concepts.length > 0 && groupsCard()),
  ];
}
