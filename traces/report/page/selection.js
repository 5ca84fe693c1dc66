// Selects instructions, tasks and groups, and puts them in words. Text only ever enters the page as text nodes.
const MOST_NAMED = 6;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const paragraphs = (lines) => lines.flatMap((line, index) => (index ? ["\n", line] : [line])).flat();
const placeLink = ({ id, place }) => (id ? element("a", { href: `#${id}` }, place) : place);
const sourceLines = (lines) => lines.map((line) => [placeLink(line), `  ${line.text}`]);
const trackOf = (i) => `${laneOf(i).core}, ${data.pipes[laneOf(i).pipe]}`;

function someOf(names) {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${count(rest)} more` : "");
}

function mention(words, i) {
  const button = element("button", { onclick: () => (goTo(i), focusTimeline()) }, data.ops[op[i]]);
  const where = linesOf(i).length ? [" at ", placeLink(linesOf(i)[0])] : [];
  return [`${words} `, button, ...where, ` (${trackOf(i)}, from cycle ${count(start[i])})`];
}

function mentions(words, instructions) {
  const lines = instructions.slice(0, MOST_NAMED).map((i) => mention(words, i));
  return instructions.length > MOST_NAMED ? [...lines, `and ${count(instructions.length - MOST_NAMED)} more`] : lines;
}

function describe(i) {
  const operands = detail[i] < 0 ? "(operands left out, since this trace is large)" : details[detail[i]];
  const time = is(i, "stuck")
    ? `reached at about cycle ${count(start[i])}, and never ends`
    : `cycles ${count(start[i])} to ${count(end[i])} (${count(end[i] - start[i])})`;
  const { awaited, released } = partnersOf(i);
  const lines = [
    `${data.ops[op[i]]} ${operands}`,
    `${trackOf(i)}, block ${block[i]}, row ${row[i]}: ${time}${is(i, "critical") ? ", on the critical path" : ""}`,
    ...sourceLines(linesOf(i)),
    ...mentions("released by", awaited),
    ...mentions("releases", released),
  ];
  if (is(i, "signal") && !released.length) lines.push("releases no wait");
  if (is(i, "wait") && !awaited.length) lines.push("no set in this launch releases it");
  for (const finding of data.findings.filter(({ at }) => at.includes(i))) {
    lines.push(element("span", { className: finding.severity }, finding.message));
    lines.push(...mentions("  with", finding.at.filter((other) => other !== i)));
  }
  return paragraphs(lines);
}

function describeBar(bar) {
  const task = data.tasks[bar.task];
  const earlier = task.after.map((i) => data.tasks[data.bars[i].task].name);
  return paragraphs([
    `${task.name}, block ${bar.block}`,
    `${bar.core}: cycles ${count(bar.start)} to ${count(bar.end)} (${count(bar.end - bar.start)})` +
      (bar.critical ? ", on the critical path" : ""),
    ...(earlier.length ? [`after ${someOf(earlier)}`] : []),
    ...sourceLines(task.lines),
  ]);
}

function focusTimeline() {
  canvas.focus({ preventScroll: true });
  byId("timeline").scrollIntoView({ block: "nearest" });
}

function chosenLines() {
  if (view.bar) return data.tasks[view.bar.task].lines;
  return view.selected < 0 ? [] : linesOf(view.selected);
}

function select(i, bar = null) {
  [view.selected, view.bar] = [i, bar];
  byId("selection").replaceChildren(...(bar ? describeBar(bar) : i < 0 ? [] : describe(i)));
  document.querySelector(".chosen")?.classList.remove("chosen");
  byId(chosenLines()[0]?.id)?.classList.add("chosen");
  describeGroup();
  redraw();
}

function goTo(i) {
  bringIntoView(i);
  select(i);
}

function goToBar(bar) {
  const core = cores.get(bar.core);
  core.open = true;
  view.only?.add(core);
  resize();
  show(bar.start - (bar.end - bar.start), Math.max(3 * (bar.end - bar.start), 20));
  scrollToBand(core, 0);
  select(-1, bar);
}

function describeGroup() {
  const { group } = view;
  byId("group").hidden = !group;
  if (!group) return;
  const place = group.members.indexOf(view.selected);
  const parts = [group.title];
  if (place >= 0) parts.push(`Instruction ${count(place + 1)} of ${count(group.members.length)}.`);
  if (view.only && view.only.size < cores.size) parts.push(`Showing ${view.only.size} of ${cores.size} cores.`);
  byId("group-title").textContent = parts.join(" ");
}

const coresOf = (instructions) => [...new Set(instructions.map(coreOf))];
const namesOfCores = (instructions) => someOf(coresOf(instructions).map((core) => core.name));

function setGroup(group, only = null) {
  view.group = group;
  byId("critical").checked = Boolean(group?.isCritical);
  showOnly(only?.length ? only : null);
  const isHidden = view.bar ? !isListed(cores.get(view.bar.core)) : view.selected >= 0 && !isListed(coreOf(view.selected));
  if (isHidden) select(-1);
  describeGroup();
}

// Every side is put in view, by leaving out the cores that have no part in it.
function showFinding(finding) {
  const members = finding.at;
  for (const core of coresOf(members)) core.open = true;
  setGroup({ title: `${finding.message}. On ${namesOfCores(members)}.`, members, finding }, coresOf(members));
  frame(Math.min(...members.map((i) => start[i])), Math.max(...members.map((i) => end[i])));
  scroller.scrollTop = 0;
  goTo(members[0]);
  focusTimeline();
}

function showLine(id) {
  const isOnLine = data.sites.map(({ lines }) => lines.some((line) => line.id === id));
  const standsOut = (i) => isOnLine[site[i]];
  const members = inOrderOfTime(standsOut);
  const { place } = linesOf(members[0]).find((line) => line.id === id);
  setGroup({ title: `${place}, on ${namesOfCores(members)}.`, members, standsOut });
  if ((end[members[0]] - start[members[0]]) * width < 3 * (view.to - view.from)) {
    show(0, Math.max((end[members[0]] - start[members[0]]) * (width / 3), 200));
  }
  goTo(members[0]);
  focusTimeline();
}

function showCriticalPath() {
  const standsOut = (i) => is(i, "critical");
  const members = inOrderOfTime(standsOut);
  const title = members.length ? `The critical path is on ${namesOfCores(members)}.` : "No instruction is critical.";
  setGroup({ title, members, standsOut, isCritical: true }, coresOf(members));
}
