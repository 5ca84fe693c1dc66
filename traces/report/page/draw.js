// Paints the timeline. It costs a few binary searches per pixel, however many instructions there are.
const pen = canvas.getContext("2d");
const [LETTER, MOST_ARROWS, PIPE_COLOURS] = [6, 600, 7];
let theme = {};

const colourOf = (i, usual) => (is(i, "stuck") ? theme.error : (theme[data.sites[site[i]].severity] ?? usual));

function label(text, x, y, length) {
  pen.fillStyle = theme["on-colour"];
  if (length > 4 * LETTER + 4) pen.fillText(text.slice(0, (length - 4) / LETTER), x + 2, y, length - 4);
}

function drawBars(lane, first, last, colour, standsOut) {
  const y = yOf(lane);
  for (let i = first; i < last; i++) {
    const x = Math.max(xOf(left[i]), LEFT);
    const length = Math.min(xOf(right[i]), LEFT + width) - x;
    if (x > LEFT + width) break;
    pen.fillStyle = colourOf(i, colour);
    pen.globalAlpha = standsOut && !standsOut(i) ? 0.15 : lane.sync && length > 1 && !is(i, "stuck") ? 0.5 : 1;
    pen.fillRect(x, y, length > 3 ? length - 1 : Math.max(length, 1), lane.height);
    if (!lane.sync) label(data.ops[op[i]], x, y + 12, length);
    else if (is(i, "stuck") && length > 6 * LETTER) pen.fillText("stuck", x + 9, y - 4);
  }
}

// Too many to draw one by one: each pixel is as dark as its share of busy time.
function drawDensity(lane, colour, standsOut) {
  const covered = (i, cycle) => coveredBefore[i] + (i < lane.last ? Math.max(cycle - left[i], 0) : 0);
  const y = yOf(lane);
  let i = firstEndingAfter(lane, view.from);
  for (let x = LEFT; x < LEFT + width; x++) {
    const [from, to] = [cycleAt(x), cycleAt(x + 1)];
    const next = firstEndingAfter(lane, to);
    const share = (covered(next, to) - covered(i, from)) / (to - from);
    if (share > 0 || next > i) {
      let bright = !standsOut;
      for (let k = i; !bright && k <= Math.min(next, lane.last - 1); k++) bright = standsOut(k);
      pen.globalAlpha = (0.25 + 0.75 * share) * (bright ? 1 : 0.15) * (lane.sync ? 0.5 : 1);
      pen.fillStyle = colourOf(Math.min(i, lane.last - 1), colour);
      pen.fillRect(x, y, 1, lane.height);
    }
    i = next;
  }
}

function drawLane(lane) {
  pen.fillStyle = theme.faint;
  if (!lane.sync) pen.fillText(data.pipes[lane.pipe], 14, yOf(lane) + 12);
  const colour = lane.sync ? theme.faint : theme[`pipe${lane.pipe % PIPE_COLOURS}`];
  const first = firstEndingAfter(lane, view.from);
  const last = Math.min(firstEndingAfter(lane, view.to) + 1, lane.last);
  if (last - first > width) drawDensity(lane, colour, view.group?.standsOut);
  else drawBars(lane, first, last, colour, view.group?.standsOut);
  pen.globalAlpha = 1;
}

function drawCore(core) {
  const y = bandY(core);
  pen.fillStyle = theme.band;
  pen.fillRect(0, y, LEFT + width, core.height);
  pen.fillStyle = theme.ink;
  pen.fillText(hasTasks ? `${core.open ? "\u25be" : "\u25b8"} ${core.name}` : core.name, 6, y + 13);
  for (const bar of core.bars) {
    if (bar.end < view.from || bar.start > view.to) continue;
    const task = data.tasks[bar.task];
    const x = Math.max(xOf(bar.start), LEFT);
    const length = Math.max(Math.min(xOf(bar.end), LEFT + width) - x, 1);
    pen.globalAlpha = byId("critical").checked && !bar.critical ? 0.15 : 1;
    pen.fillStyle = theme[`pipe${1 + (kernels.indexOf(task.kernel) % (PIPE_COLOURS - 1))}`];
    pen.fillRect(x, y + 1, length, core.height - 2);
    label(task.name, x, y + 13, length);
  }
  pen.globalAlpha = 1;
}

function traceArrow(x0, y0, x1, y1) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  for (const turn of [-0.45, 0.45]) {
    pen.moveTo(x1, y1);
    pen.lineTo(x1 - 6 * Math.cos(angle + turn), y1 - 6 * Math.sin(angle + turn));
  }
}

// The chosen task is outlined, with an arrow from each task that it waited for.
function drawChosenBar(bar) {
  const middle = (other) => bandY(cores.get(other.core)) + HEADER / 2;
  pen.beginPath();
  for (const earlier of data.tasks[bar.task].after.map((i) => data.bars[i])) {
    const core = cores.get(earlier.core);
    if (core && isListed(core)) traceArrow(xOf(earlier.end), middle(earlier), xOf(bar.start), middle(bar));
  }
  pen.rect(xOf(bar.start), bandY(cores.get(bar.core)), Math.max(xOf(bar.end) - xOf(bar.start), 2), HEADER - 2);
  pen.strokeStyle = theme.ink;
  pen.stroke();
}

const middleY = (i) => yOf(laneOf(i)) + laneOf(i).height / 2;

function drawArrow(arrow) {
  const [from, to] = [sources[arrow], targets[arrow]];
  traceArrow(xOf(end[from]), middleY(from), xOf(laneOf(to).sync ? end[to] : start[to]), middleY(to));
}

// Returns how many are in view, or null if there are too many to read.
function drawArrows() {
  const visible = data.lanes.map(isVisible);
  const listed = data.lanes.map((lane) => isListed(cores.get(lane.core)));
  const [inView, chosen] = [[], []];
  for (let arrow = 0; arrow < sources.length; arrow++) {
    const [from, to] = [sources[arrow], targets[arrow]];
    if (!listed[laneNumbers[from]] || !listed[laneNumbers[to]]) continue;
    if (from === view.selected || to === view.selected) chosen.push(arrow);
    if (inView.length > MOST_ARROWS || end[to] < view.from || end[from] > view.to) continue;
    if (visible[laneNumbers[from]] || visible[laneNumbers[to]]) inView.push(arrow);
  }
  const readable = inView.length <= MOST_ARROWS;
  for (const [arrows, alpha] of [[readable && byId("arrows").checked ? inView : [], 0.4], [chosen, 1]]) {
    pen.beginPath();
    arrows.forEach(drawArrow);
    [pen.strokeStyle, pen.globalAlpha] = [theme.ink, alpha];
    pen.stroke();
  }
  return readable ? inView.length : null;
}

function outline(i, colour, flagged) {
  if (!isListed(coreOf(i))) return;
  const lane = laneOf(i);
  const [x, y] = [xOf(start[i]), yOf(lane)];
  [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [colour, colour, 2];
  pen.strokeRect(x, y - 1, Math.max(xOf(end[i]) - x, 2), lane.height + 2);
  pen.lineWidth = 1;
  if (flagged) pen.fill(new Path2D(`M${x} ${y} l-6 -9 h12 z`));
}

function joinSides(finding) {
  pen.beginPath();
  for (const i of finding.at) pen.lineTo(xOf((start[i] + end[i]) / 2), middleY(i));
  pen.strokeStyle = theme[finding.severity];
  pen.setLineDash([4, 3]);
  pen.stroke();
  pen.setLineDash([]);
}

function drawAxis() {
  pen.fillStyle = theme.card;
  pen.fillRect(0, 0, LEFT + width, AXIS);
  pen.fillStyle = theme.faint;
  pen.fillText("cycles", 6, 14);
  const least = Math.max(((view.to - view.from) * 80) / width, 1);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  for (let cycle = Math.ceil(view.from / step) * step; cycle <= view.to; cycle += step) {
    pen.fillRect(xOf(cycle), 6, 1, AXIS - 6);
    pen.fillText(count(Math.abs(cycle)), xOf(cycle) + 4, 14);
  }
}

function rightOfNames(paint) {
  pen.save();
  pen.clip(new Path2D(`M${LEFT - 6} 0 h${width + 6} V${canvas.clientHeight} H${LEFT - 6} z`));
  const result = paint();
  pen.restore();
  return result;
}

function draw() {
  pen.clearRect(0, 0, LEFT + width, canvas.clientHeight);
  const bands = coresInView();
  bands.forEach(drawCore);
  data.lanes.filter(isVisible).forEach(drawLane);
  const arrows = rightOfNames(() => {
    const drawn = drawArrows();
    for (const finding of data.findings) finding.at.forEach((i) => outline(i, theme[finding.severity], true));
    if (view.group?.finding) joinSides(view.group.finding);
    if (view.selected >= 0) outline(view.selected, theme.ink, false);
    return drawn;
  });
  bands.filter((core) => bandY(core) > yOf(core)).forEach(drawCore);
  if (view.bar) rightOfNames(() => drawChosenBar(view.bar));
  drawAxis();
  const hint = arrows === null ? "zoom in for arrows" : `${arrows} arrows`;
  byId("range").textContent = `cycles ${count(view.from)} to ${count(view.to)}, ${hint}`;
  canvas.setAttribute("aria-label", `Timeline of ${bands.map((core) => core.name).join(", ")}`);
}

let pending = 0;
function redraw() {
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(draw);
}

function resize() {
  const style = getComputedStyle(document.body);
  const pipes = Array.from({ length: PIPE_COLOURS }, (_, number) => `pipe${number}`);
  const names = ["card", "ink", "faint", "band", "error", "warning", "on-colour", ...pipes];
  theme = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  layOut();
  byId("content").style.height = `${AXIS + height + 4}px`;
  canvas.style.height = `${scroller.clientHeight}px`;
  width = Math.max(canvas.clientWidth - LEFT, 1);
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  draw();
}
