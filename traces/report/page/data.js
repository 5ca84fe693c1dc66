// Unpacks what timeline_data.py wrote, and answers questions about it. The template joins the scripts in one scope.
const byId = (id) => document.getElementById(id);
const count = (value) => Math.round(value).toLocaleString("en-US");
const data = JSON.parse(byId("data").textContent);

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
const { start, end, left, right, op, site, row, block, marks, detail, sources, targets } = columns;
const details = JSON.parse(new TextDecoder().decode(await inflate(data.details)));
const coveredBefore = new Float64Array(start.length + 1);
for (let i = 0; i < start.length; i++) coveredBefore[i + 1] = coveredBefore[i] + right[i] - left[i];

const laneNumbers = new Int32Array(start.length);
data.lanes.forEach((lane, index) => laneNumbers.fill(index, lane.first, lane.last));

// A core has a band with its name and its tasks. The lanes of its pipes follow if it is open.
const cores = new Map(data.lanes.map(({ core }) => [core, { name: core, bars: [], open: true }]));
const bars = data.bars.filter((bar) => cores.has(bar.core)).sort((a, b) => a.start - b.start);
for (const bar of bars) {
  cores.get(bar.core).bars.push(bar);
  cores.get(bar.core).open = false;
}
const hasTasks = bars.length > 0;
const kernels = [...new Set(data.tasks.map((task) => task.kernel))];

const laneOf = (i) => data.lanes[laneNumbers[i]];
const coreOf = (i) => cores.get(laneOf(i).core);
const linesOf = (i) => data.sites[site[i]].lines;
const is = (i, mark) => (marks[i] & data.marks[mark]) !== 0;

function firstEndingAfter(lane, cycle) {
  let [low, high] = [lane.first, lane.last];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (right[middle] < cycle) low = middle + 1;
    else high = middle;
  }
  return low;
}

function inOrderOfTime(isWanted) {
  const found = [];
  for (let i = 0; i < start.length; i++) if (isWanted(i)) found.push(i);
  return found.sort((a, b) => start[a] - start[b] || row[a] - row[b]);
}

// The other ends of an instruction's arrows.
function partnersOf(i) {
  const [awaited, released] = [[], []];
  for (let arrow = 0; arrow < sources.length; arrow++) {
    if (targets[arrow] === i) awaited.push(sources[arrow]);
    if (sources[arrow] === i) released.push(targets[arrow]);
  }
  return { awaited, released };
}
