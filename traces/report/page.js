// The timeline. Drawing costs a few binary searches per pixel, however many instructions there are.
"use strict";
(async () => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const [canvas, scroller, tip] = ["canvas", "scroller", "tip"].map(byId);
  const pen = canvas.getContext("2d");
  const hasTasks = data.bars.length > 0;
  const [LEFT, AXIS, HEADER, WORK, SYNC, LETTER] = [hasTasks ? 112 : 64, 22, 20, 18, 8, 6];
  const MOST_ARROWS = 600;
  const CRITICAL = 1;
  const COLOURS = ["#8a93a3", "#2e9e6b", "#8a5cd0", "#1c9bb0", "#3b7ddd", "#d9822b", "#c8559b"];
  const count = (value) => Math.round(value).toLocaleString("en-US");

  async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  }

  // A column is stored as the differences between its values.
  async function column(base64) {
    const values = new Float64Array(await inflate(base64));
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
  }

  // Instructions are sorted by lane. In a lane, the bars from `left` to `right` are in order and do not overlap.
  const columns = {};
  for (const [name, packed] of Object.entries(data.columns)) columns[name] = await column(packed);
  const { start, end, left, right, op, site, row, marks, detail, sources, targets } = columns;
  const details = JSON.parse(new TextDecoder().decode(await inflate(data.details)));
  const coveredBefore = new Float64Array(start.length + 1);
  for (let i = 0; i < start.length; i++) coveredBefore[i + 1] = coveredBefore[i] + right[i] - left[i];

  const laneOf = new Int32Array(start.length);
  data.lanes.forEach((lane, index) => laneOf.fill(index, lane.first, lane.last));

  // A core has a band with its name and its tasks. The lanes of its pipes follow if it is open.
  const cores = new Map(data.lanes.map(({ core }) => [core, { name: core, bars: [], open: true, height: HEADER - 2 }]));
  for (const bar of data.bars) {
    cores.get(bar.core)?.bars.push(bar);
    if (cores.has(bar.core)) cores.get(bar.core).open = false;
  }
  const kernels = [...new Set(data.tasks.map((task) => task.kernel))];
  let height = 0;
  function layOut() {
    height = 0;
    data.lanes.forEach((lane, index) => {
      const core = cores.get(lane.core);
      if (data.lanes[index - 1]?.core !== lane.core) [core.top, height] = [height, height + HEADER];
      lane.top = core.open ? height + 2 : core.top + 2;
      lane.height = lane.sync ? SYNC - 2 : WORK - 2;
      if (core.open) height += lane.sync ? SYNC : WORK;
    });
  }

  const view = { from: 0, to: data.cycles, selected: -1, bar: null, line: null };
  let width = 0;
  let theme = {};
  const xOf = (cycle) => LEFT + ((cycle - view.from) / (view.to - view.from)) * width;
  const cycleAt = (x) => view.from + ((x - LEFT) / width) * (view.to - view.from);
  const yOf = (lane) => AXIS + lane.top - scroller.scrollTop;
  const isInView = (band) => yOf(band) > 0 && yOf(band) < canvas.clientHeight + HEADER;
  const isVisible = (lane) => cores.get(lane.core).open && isInView(lane);

  function firstEndingAfter(lane, cycle) {
    let [low, high] = [lane.first, lane.last];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (right[middle] < cycle) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // Returns whether an instruction stands out, or null if none should.
  function emphasis() {
    if (view.line !== null) return (i) => data.sites[site[i]].lines.includes(view.line);
    return byId("critical").checked ? (i) => marks[i] & CRITICAL : null;
  }

  function drawBars(lane, first, last, standsOut) {
    const [y, colour] = [yOf(lane), pen.fillStyle];
    for (let i = first; i < last; i++) {
      const x = Math.max(xOf(left[i]), LEFT);
      const length = Math.min(xOf(right[i]), LEFT + width) - x;
      if (x > LEFT + width) break;
      pen.globalAlpha = standsOut && !standsOut(i) ? 0.15 : lane.sync && length > 1 ? 0.4 : 1;
      pen.fillStyle = theme[data.sites[site[i]].severity] ?? colour;
      pen.fillRect(x, y, length > 3 ? length - 1 : Math.max(length, 1), lane.height);
      if (!lane.sync && length > 4 * LETTER + 4) {
        pen.fillStyle = "#fff";
        pen.fillText(data.ops[op[i]].slice(0, (length - 4) / LETTER), x + 2, y + 12, length - 4);
      }
    }
  }

  // Too many to draw one by one: each pixel is as dark as its share of busy time.
  function drawDensity(lane, standsOut) {
    const covered = (i, cycle) => coveredBefore[i] + (i < lane.last ? Math.max(cycle - left[i], 0) : 0);
    const [y, colour] = [yOf(lane), pen.fillStyle];
    let i = firstEndingAfter(lane, view.from);
    for (let x = LEFT; x < LEFT + width; x++) {
      const [from, to] = [cycleAt(x), cycleAt(x + 1)];
      const next = firstEndingAfter(lane, to);
      const share = (covered(next, to) - covered(i, from)) / (to - from);
      if (share > 0 || next > i) {
        let bright = !standsOut;
        for (let k = i; !bright && k <= Math.min(next, lane.last - 1); k++) bright = standsOut(k);
        pen.globalAlpha = (0.25 + 0.75 * share) * (bright ? 1 : 0.15) * (lane.sync ? 0.5 : 1);
        pen.fillStyle = theme[data.sites[site[Math.min(i, lane.last - 1)]].severity] ?? colour;
        pen.fillRect(x, y, 1, lane.height);
      }
      i = next;
    }
  }

  function drawCore(core) {
    const y = yOf(core);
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
      pen.fillStyle = COLOURS[1 + (kernels.indexOf(task.kernel) % (COLOURS.length - 1))];
      pen.fillRect(x, y + 1, length, core.height - 2);
      pen.fillStyle = "#fff";
      if (length > 4 * LETTER + 4) pen.fillText(task.name.slice(0, (length - 4) / LETTER), x + 2, y + 13, length - 4);
    }
    pen.globalAlpha = 1;
  }

  // The chosen task is outlined, with an arrow from each task that it waited for.
  function drawChosenBar(bar) {
    const middle = (other) => yOf(cores.get(other.core)) + HEADER / 2;
    pen.beginPath();
    for (const earlier of data.tasks[bar.task].after.map((i) => data.bars[i])) {
      if (cores.has(earlier.core)) traceArrow(xOf(earlier.end), middle(earlier), xOf(bar.start), middle(bar));
    }
    pen.rect(xOf(bar.start), yOf(cores.get(bar.core)), Math.max(xOf(bar.end) - xOf(bar.start), 2), HEADER - 2);
    pen.strokeStyle = theme.ink;
    pen.stroke();
  }

  function drawLane(lane, standsOut) {
    const y = yOf(lane);
    pen.fillStyle = theme.faint;
    if (!lane.sync) pen.fillText(data.pipes[lane.pipe], 14, y + 12);
    pen.fillStyle = lane.sync ? theme.faint : COLOURS[lane.pipe % COLOURS.length];
    const first = firstEndingAfter(lane, view.from);
    const last = Math.min(firstEndingAfter(lane, view.to) + 1, lane.last);
    if (last - first > width) drawDensity(lane, standsOut);
    else drawBars(lane, first, last, standsOut);
    pen.globalAlpha = 1;
  }

  function drawArrow(arrow) {
    const [from, to] = [sources[arrow], targets[arrow]];
    const [fromLane, toLane] = [from, to].map((i) => data.lanes[laneOf[i]]);
    const [x0, y0] = [xOf(end[from]), yOf(fromLane) + fromLane.height / 2];
    const [x1, y1] = [xOf(toLane.sync ? end[to] : start[to]), yOf(toLane) + toLane.height / 2];
    traceArrow(x0, y0, x1, y1);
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

  // Returns how many are in view, or null if there are too many to read.
  function drawArrows() {
    const visible = data.lanes.map(isVisible);
    const [inView, chosen] = [[], []];
    for (let arrow = 0; arrow < sources.length; arrow++) {
      const [from, to] = [sources[arrow], targets[arrow]];
      if (from === view.selected || to === view.selected) chosen.push(arrow);
      if (inView.length > MOST_ARROWS || end[to] < view.from || end[from] > view.to) continue;
      if (visible[laneOf[from]] || visible[laneOf[to]]) inView.push(arrow);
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
    const lane = data.lanes[laneOf[i]];
    const [x, y] = [xOf(start[i]), yOf(lane)];
    [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [colour, colour, 2];
    pen.strokeRect(x, y - 1, Math.max(xOf(end[i]) - x, 2), lane.height + 2);
    pen.lineWidth = 1;
    if (flagged) pen.fill(new Path2D(`M${x} ${y} l-6 -9 h12 z`));
  }

  function drawAxis() {
    pen.fillStyle = theme.card;
    pen.fillRect(0, 0, LEFT + width, AXIS);
    pen.fillStyle = theme.faint;
    pen.fillText("cycles", 6, 14);
    const least = Math.max(((view.to - view.from) * 100) / width, 1);
    const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
    for (let cycle = Math.ceil(view.from / step) * step; cycle <= view.to; cycle += step) {
      pen.fillRect(xOf(cycle), 6, 1, AXIS - 6);
      pen.fillText(count(Math.abs(cycle)), xOf(cycle) + 4, 14);
    }
  }

  function draw() {
    pen.clearRect(0, 0, LEFT + width, canvas.clientHeight);
    const standsOut = emphasis();
    [...cores.values()].filter(isInView).forEach(drawCore);
    data.lanes.filter(isVisible).forEach((lane) => drawLane(lane, standsOut));
    pen.save();
    pen.clip(new Path2D(`M${LEFT - 6} 0 h${width + 6} V${canvas.clientHeight} H${LEFT - 6} z`));
    const arrows = drawArrows();
    for (const finding of data.findings) finding.at.forEach((i) => outline(i, theme[finding.severity], true));
    if (view.selected >= 0) outline(view.selected, theme.ink, false);
    if (view.bar) drawChosenBar(view.bar);
    pen.restore();
    drawAxis();
    const hint = arrows === null ? "zoom in for arrows" : `${arrows} arrows`;
    byId("range").textContent = `cycles ${count(view.from)} to ${count(view.to)}, ${hint}`;
  }

  let pending = 0;
  function redraw() {
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(draw);
  }

  function resize() {
    const style = getComputedStyle(document.body);
    const names = ["card", "ink", "faint", "band", "error", "warning"];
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

  function show(from, span) {
    span = Math.min(span, data.cycles);
    view.from = Math.max(Math.min(from, data.cycles - span), 0);
    view.to = view.from + span;
    redraw();
  }

  function zoom(factor, centre = (view.from + view.to) / 2) {
    const span = view.to - view.from;
    factor = Math.max(factor, 10 / span);
    show(centre - (centre - view.from) * factor, span * factor);
  }

  const pan = (share) => show(view.from + share * (view.to - view.from), view.to - view.from);

  const isUnder = (event, band) =>
    event.offsetY >= AXIS && Math.abs(event.offsetY - yOf(band) - band.height / 2) <= band.height / 2 + 1;
  const coreAt = (event) => [...cores.values()].find((core) => isUnder(event, core));

  function barAt(event) {
    const isNear = (bar) => xOf(bar.start) - 2 <= event.offsetX && event.offsetX <= xOf(bar.end) + 2;
    return event.offsetX < LEFT ? undefined : coreAt(event)?.bars.find(isNear);
  }

  function describeBar(bar) {
    const task = data.tasks[bar.task];
    const earlier = task.after.map((i) => data.tasks[data.bars[i].task].name);
    return [
      `${task.name}, block ${bar.block}`,
      `${bar.core}: cycles ${count(bar.start)} to ${count(bar.end)} (${count(bar.end - bar.start)})` +
        (bar.critical ? ", on the critical path" : ""),
      earlier.length ? `after ${earlier.slice(0, 8).join(", ")}${earlier.length > 8 ? ", ..." : ""}` : "",
      task.lines,
    ].filter(Boolean).join("\n");
  }

  function setOpen(core, open) {
    core.open = open;
    resize();
  }

  function click(event) {
    const [bar, core] = [barAt(event), coreAt(event)];
    select(instructionAt(event));
    if (bar) {
      view.bar = bar;
      byId("selection").textContent = describeBar(bar);
      setOpen(core, true);
      show(bar.start - (bar.end - bar.start), Math.max(3 * (bar.end - bar.start), 20));
    } else if (hasTasks && core && event.offsetX < LEFT) setOpen(core, !core.open);
  }

  function instructionAt(event) {
    const lane = data.lanes.find((lane) => isVisible(lane) && isUnder(event, lane));
    if (!lane || event.offsetX < LEFT) return -1;
    for (const reach of [0, 3]) {
      const i = firstEndingAfter(lane, cycleAt(event.offsetX - reach));
      if (i < lane.last && left[i] <= cycleAt(event.offsetX + reach)) return i;
    }
    return -1;
  }

  function describe(i) {
    const lane = data.lanes[laneOf[i]];
    return [
      `${data.ops[op[i]]} ${details[detail[i]]}`,
      `${lane.core}, ${data.pipes[lane.pipe]}, row ${row[i]}: cycles ${count(start[i])} to ${count(end[i])}` +
        ` (${count(end[i] - start[i])})${marks[i] & CRITICAL ? ", on the critical path" : ""}`,
      data.sites[site[i]].text,
      ...data.findings.filter((finding) => finding.at.includes(i)).map((finding) => finding.message),
    ].join("\n");
  }

  function markLine(id) {
    document.querySelector(".chosen")?.classList.remove("chosen");
    byId(id)?.classList.add("chosen");
  }

  function select(i) {
    [view.selected, view.bar, view.line] = [i, null, null];
    byId("selection").textContent = i < 0 ? "" : describe(i);
    markLine(i < 0 ? null : data.sites[site[i]].lines[0]);
    redraw();
  }

  function reveal(instructions) {
    const from = Math.min(...instructions.map((i) => start[i]));
    const span = Math.max(Math.max(...instructions.map((i) => end[i])) - from, 20);
    show(from - span / 2, span * 2);
    for (const i of instructions) setOpen(cores.get(data.lanes[laneOf[i]].core), true);
    scroller.scrollTop = data.lanes[laneOf[instructions[0]]].top - 100;
    scroller.scrollIntoView({ block: "nearest" });
    select(instructions[0]);
  }

  let drag = null;
  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, from: view.from, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const i = drag ? -1 : instructionAt(event);
    const bar = !drag && barAt(event);
    tip.hidden = i < 0 && !bar;
    if (!tip.hidden) {
      tip.textContent = bar ? describeBar(bar) : describe(i);
      tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 580), 0)}px`;
      tip.style.top = `${event.clientY + 16}px`;
    }
    if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) {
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
  const actions = { w: () => zoom(0.5), s: () => zoom(2), a: () => pan(-0.2), d: () => pan(0.2), f: () => show(0, data.cycles) };
  document.onkeydown = (event) => void (event.ctrlKey || event.metaKey || event.altKey || actions[event.key]?.());
  for (const button of document.querySelectorAll("[data-key]")) button.onclick = actions[button.dataset.key];
  for (const button of document.querySelectorAll("[data-finding]")) {
    const { at } = data.findings[button.dataset.finding];
    button.hidden = at.length === 0;
    button.onclick = () => reveal(at);
  }
  for (const line of document.querySelectorAll("[data-line]")) {
    line.onclick = () => {
      view.line = view.line === line.id ? null : line.id;
      markLine(view.line);
      redraw();
    };
  }
  byId("arrows").onchange = byId("critical").onchange = scroller.onscroll = redraw;
  onresize = matchMedia("(prefers-color-scheme: dark)").onchange = resize;
  resize();
  document.body.dataset.ready = "true";
})().catch((error) => (document.getElementById("range").textContent = `The timeline cannot be drawn: ${error}`));
