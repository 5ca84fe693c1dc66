// The pointer, the keys and the buttons.
const tip = byId("tip");

function toggle(core) {
  core.open = !core.open;
  resize();
}

function click(event) {
  const [bar, core] = [barAt(event), coreAt(event)];
  if (bar) return goToBar(bar);
  select(instructionAt(event));
  if (hasTasks && core && event.offsetX < LEFT) toggle(core);
}

function hover(event) {
  const [i, bar] = [instructionAt(event), barAt(event)];
  tip.hidden = (i < 0 && !bar) || event.pointerType === "touch";
  if (tip.hidden) return;
  tip.textContent = element("div", {}, ...(bar ? describeBar(bar) : describe(i))).textContent;
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 580), 0)}px`;
  const fitsBelow = event.clientY + 16 + tip.offsetHeight <= innerHeight;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : Math.max(event.clientY - 8 - tip.offsetHeight, 0)}px`;
}

let drag = null;
canvas.onpointerdown = (event) => {
  drag = { x: event.clientX, from: view.from, moved: false };
  tip.hidden = true;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return hover(event);
  if ((drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) {
    const span = view.to - view.from;
    show(drag.from - ((event.clientX - drag.x) / width) * span, span);
  }
};
canvas.onpointerup = (event) => {
  if (drag && !drag.moved) click(event);
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.onpointerleave = () => (tip.hidden = true);
canvas.ondblclick = (event) => zoom(0.25, cycleAt(event.offsetX));
canvas.onwheel = (event) => {
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 250), cycleAt(event.offsetX));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / width);
  else return;
  event.preventDefault();
};

const usedLanes = () => data.lanes.filter((lane) => lane.last > lane.first && isListed(cores.get(lane.core)));

function nearestIn(lane, cycle) {
  const i = Math.min(firstEndingAfter(lane, cycle), lane.last - 1);
  return i > lane.first && cycle - right[i - 1] < left[i] - cycle ? i - 1 : i;
}

// With no instruction selected, any move starts in the selected task, or else at the top left of the view.
function move(next) {
  if (view.selected >= 0) return goTo(next(view.selected));
  const lanes = usedLanes();
  const lane = lanes.find((lane) => (view.bar ? lane.core === view.bar.core : isVisible(lane))) ?? lanes[0];
  if (lane) goTo(Math.min(firstEndingAfter(lane, view.bar?.start ?? view.from), lane.last - 1));
}

const along = (step) => move((i) => Math.min(Math.max(i + step, laneOf(i).first), laneOf(i).last - 1));

function across(step) {
  const lanes = usedLanes();
  move((i) => {
    const lane = lanes[lanes.indexOf(laneOf(i)) + step];
    return lane ? nearestIn(lane, (left[i] + right[i]) / 2) : i;
  });
}

function followFlag() {
  const { awaited, released } = partnersOf(view.selected);
  const [other] = [...awaited, ...released];
  if (other !== undefined) goTo(other);
}

function stepped(list, current, step) {
  const place = list.indexOf(current);
  return list.at(place < 0 ? Math.min(step, 0) : (place + step) % list.length);
}

function stepInGroup(step) {
  if (view.group?.members.length) goTo(stepped(view.group.members, view.selected, step));
}

function stepTask(step) {
  const chosen = byId("critical").checked ? bars.filter((bar) => bar.critical) : bars;
  if (chosen.length) goToBar(stepped(chosen, view.bar, step));
}

function nextFinding() {
  const marked = data.findings.filter(({ at }) => at.length);
  if (marked.length) showFinding(stepped(marked, view.group?.finding, 1));
}

function closeCore() {
  const core = view.bar ? cores.get(view.bar.core) : view.selected >= 0 && coreOf(view.selected);
  if (hasTasks && core) toggle(core);
}

// These work anywhere on the page.
const viewKeys = { w: () => zoom(0.5), s: () => zoom(2), a: () => pan(-0.2), d: () => pan(0.2), f: () => show(0, data.cycles) };
// These work while the focus is in the timeline's section.
const selectionKeys = {
  ArrowLeft: () => along(-1),
  ArrowRight: () => along(1),
  ArrowUp: () => across(-1),
  ArrowDown: () => across(1),
  Home: () => along(-Infinity),
  End: () => along(Infinity),
  g: followFlag,
  n: () => stepInGroup(1),
  p: () => stepInGroup(-1),
  h: nextFinding,
  c: () => byId("critical").click(),
  t: () => stepTask(1),
  r: () => stepTask(-1),
  o: closeCore,
  Escape: () => (view.group ? setGroup(null) : select(-1)),
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Enter" && event.target === canvas) byId("selection").querySelector("a")?.click();
  else if (viewKeys[key]) viewKeys[key]();
  else if (selectionKeys[key] && byId("timeline").contains(event.target)) {
    canvas.focus({ preventScroll: true }); // The action may remove the element that has the focus.
    selectionKeys[key]();
  } else return;
  event.preventDefault();
};

for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = viewKeys[button.dataset.key] ?? selectionKeys[button.dataset.key];
}
byId("show-all").onclick = () => (setGroup(null), focusTimeline());
for (const button of document.querySelectorAll("[data-finding]")) {
  const finding = data.findings[button.dataset.finding];
  button.hidden = finding.at.length === 0;
  button.onclick = () => showFinding(finding);
}
const drawnLines = new Set([...new Set(site)].flatMap((number) => data.sites[number].lines.map((line) => line.id)));
for (const button of document.querySelectorAll("[data-line]")) {
  button.disabled = !drawnLines.has(button.dataset.line);
  button.onclick = () => showLine(button.dataset.line);
}
byId("critical").onchange = () => (byId("critical").checked ? showCriticalPath() : setGroup(null));
byId("arrows").onchange = scroller.onscroll = redraw;
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = resize;
byId("critical").checked = false; // A browser may restore it on reloading.
resize();
document.body.dataset.ready = "true";
