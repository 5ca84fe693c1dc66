// Which cycles, cores and instructions are in view, and where on the canvas each lies.
const [canvas, scroller] = ["canvas", "scroller"].map(byId);
const [LEFT, AXIS, HEADER, WORK, SYNC] = [hasTasks ? 112 : 64, 22, 20, 18, 8];

const view = {
  from: 0,
  to: data.cycles,
  selected: -1,
  bar: null, // The selected block of a task.
  group: null, // The instructions of a source line, a finding or the critical path, which N and P step through.
  only: null, // The cores to show, or null for all.
};
let [width, height] = [0, 0];

const isListed = (core) => !view.only || view.only.has(core);

function layOut() {
  height = 0;
  data.lanes.forEach((lane, index) => {
    const core = cores.get(lane.core);
    if (data.lanes[index - 1]?.core !== lane.core) {
      [core.top, core.height] = [height, HEADER - 2];
      if (isListed(core)) height += HEADER;
    }
    lane.top = core.open ? height + 2 : core.top + 2;
    lane.height = lane.sync ? SYNC - 2 : WORK - 2;
    if (core.open && isListed(core)) height += lane.sync ? SYNC : WORK;
    core.bottom = height;
  });
}

const xOf = (cycle) => LEFT + ((cycle - view.from) / (view.to - view.from)) * width;
const cycleAt = (x) => view.from + ((x - LEFT) / width) * (view.to - view.from);
const yOf = (band) => AXIS + band.top - scroller.scrollTop;
const isInView = (band) => yOf(band) > 0 && yOf(band) < canvas.clientHeight + HEADER;
const isVisible = (lane) => cores.get(lane.core).open && isListed(cores.get(lane.core)) && isInView(lane);

// The band of the topmost core stays under the axis for as long as any of its lanes is in view.
function bandY(core) {
  return Math.max(yOf(core), Math.min(AXIS, AXIS + core.bottom - scroller.scrollTop - HEADER));
}
const coresInView = () =>
  [...cores.values()].filter((core) => isListed(core) && bandY(core) > 2 && bandY(core) < canvas.clientHeight);

function show(from, span) {
  span = Math.min(span, data.cycles);
  view.from = Math.max(Math.min(from, data.cycles - span), 0);
  view.to = view.from + span;
  redraw();
}

function frame(from, to) {
  const span = Math.max(to - from, 20);
  show(from - span / 2, span * 2);
}

const pan = (share) => show(view.from + share * (view.to - view.from), view.to - view.from);

// About `centre` if there is one. Otherwise the selection, or the middle of the view, ends up in the middle.
function zoom(factor, centre) {
  const span = view.to - view.from;
  factor = Math.max(factor, 10 / span);
  if (centre !== undefined) return show(centre - (centre - view.from) * factor, span * factor);
  let [from, to] = [view.from, view.to];
  if (view.bar) [from, to] = [view.bar.start, view.bar.end];
  if (view.selected >= 0) [from, to] = [left[view.selected], right[view.selected]];
  show((from + to - span * factor) / 2, span * factor);
}

function panTo(from, to) {
  const span = view.to - view.from;
  const isSeen = to - from > span ? from <= view.to && to >= view.from : from >= view.from && to <= view.to;
  if (!isSeen) show((from + to - span) / 2, span);
}

function scrollToBand(band, above) {
  const lowest = band.top + band.height + AXIS + 4 - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), band.top - above);
}

function bringIntoView(i) {
  const core = coreOf(i);
  if (!core.open || !isListed(core)) {
    core.open = true;
    view.only?.add(core);
    resize();
  }
  panTo(left[i], right[i]);
  scrollToBand(laneOf(i), HEADER + WORK + 4);
}

function showOnly(chosen) {
  view.only = chosen && new Set(chosen);
  resize();
}

const isAt = (event, y, band) => event.offsetY >= AXIS && Math.abs(event.offsetY - y - band.height / 2) <= band.height / 2 + 1;
const coreAt = (event) => coresInView().find((core) => isAt(event, bandY(core), core));

function barAt(event) {
  const isNear = (bar) => xOf(bar.start) - 2 <= event.offsetX && event.offsetX <= xOf(bar.end) + 2;
  return event.offsetX < LEFT ? undefined : coreAt(event)?.bars.find(isNear);
}

function instructionAt(event) {
  const lane = data.lanes.find((lane) => isVisible(lane) && isAt(event, yOf(lane), lane));
  if (!lane || event.offsetX < LEFT || coreAt(event)) return -1;
  for (const reach of [0, 3]) {
    const i = firstEndingAfter(lane, cycleAt(event.offsetX - reach));
    if (i < lane.last && left[i] <= cycleAt(event.offsetX + reach)) return i;
  }
  return -1;
}
