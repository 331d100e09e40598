// Bottlenecks, buffers and the load on each link.

const DIRECTIONS = ['x+', 'x-', 'y+', 'y-', 'z+', 'z-'];
const MOST_MAPPED_NODES = 4096;
const MOST_BARS = 24;
// From light to dark, so that it also reads in grey.
const HEAT = [[255, 250, 222], [253, 190, 90], [230, 90, 50], [150, 25, 90], [45, 15, 75]];

const shareAxis = title => axis(title, {min: 0, max: 100, ticks: {callback: tick => `${tick}%`}});
const limitTag = name => typeof name === 'string' ? tag(name, colourOfLimit(name)) : null;

function addUtilisation(parent, window) {
  const shares = Object.entries(mapOf(window.utilisation)).filter(([, share]) => share >= 0.001)
    .sort((one, other) => other[1] - one[1]).slice(0, MOST_BARS);
  if (!shares.length) return;
  addBars(parent, shares.map(([name, share]) => ({
    name, value: 100 * share, caption: spellShare(share),
    colour: name === window.bottleneck ? colourOfLimit(name) : '#b9c3cd'
  })), shareAxis('Time busy or stalling, of the busiest instance'));
}

function addOccupancy(parent, window) {
  const buffers = Object.entries(mapOf(window.buffers))
    .filter(([, buffer]) => mapOf(buffer).capacity_bytes > 0).slice(0, MOST_BARS);
  if (!buffers.length) return;
  const bars = (label, field, backgroundColor) => ({
    label, backgroundColor, grouped: false, maxBarThickness: 18, pointStyle: 'rect',
    data: buffers.map(([, buffer]) => 100 * buffer[field] / buffer.capacity_bytes)
  });
  addPlot(parent, {
    type: 'bar', sideways: true, height: 90 + Math.max(26 * buffers.length, 60),
    labels: buffers.map(([name, buffer]) => `${name} (${spellSize(buffer.capacity_bytes)})`),
    datasets: [bars('mean', 'mean_bytes', colourAt(0)), bars('peak', 'peak_bytes', '#a9d3ee')],
    x: shareAxis('Occupancy of the fullest buffer'),
    y: axis('', {grid: {display: false}, ticks: {autoSkip: false}})
  });
}

// A window is a row, or a whole result, with a `name`.
function addWindows(card, windows, first) {
  const labels = windows.map(each => `${each.name}: ${spell(each.bottleneck)}`);
  addChooser(card, labels, first, (place, chosen) => {
    const window = windows[chosen];
    add(place, 'p', '', 'Bottleneck: ', limitTag(window.bottleneck) ?? 'not known');
    const pair = add(place, 'div', 'pair');
    const [left, right] = [add(pair, 'div', ''), add(pair, 'div', '')];
    addUtilisation(left, window);
    addOccupancy(right, window);
    addNumbers(left, ['Resource', 'Utilisation'], Object.entries(mapOf(window.utilisation)));
    addNumbers(right, ['Buffer', 'Capacity (B)', 'Peak (B)', 'Mean (B)'],
      Object.entries(mapOf(window.buffers)).map(([name, buffer]) =>
        [name, buffer?.capacity_bytes, buffer?.peak_bytes, buffer?.mean_bytes]));
  });
}

const hasUsage = window => Object.keys(mapOf(window.utilisation)).length > 0;

function windowsOf(result) {
  const rows = result.rows.map((row, index) => ({...row, name: rowName(row, index)}));
  return (rows.some(hasUsage) ? rows : [{...result, name: 'whole run'}]).filter(hasUsage);
}

function addBottlenecks(results) {
  const windows = results.flatMap(result =>
    windowsOf(result).map(each => ({...each, name: `${result.label}, ${each.name}`, result})));
  const grid = addSection('Bottlenecks');
  addCard(grid, {
    title: 'What limits each result', wide: true,
    note: 'From the measured utilisation and stall time. The price is the SRAM of one node.'
  }, card => addTable(card, ['Result', 'Bottleneck', 'SRAM (KiB)'], results.map(result => {
    const spans = [];
    for (const window of windowsOf(result)) {
      if (spans.at(-1)?.[0].bottleneck !== window.bottleneck) spans.push([]);
      spans.at(-1).push(window);
    }
    const parts = spans.slice(0, MOST_BARS).flatMap(span => [limitTag(span[0]?.bottleneck) ?? '',
      ` ${distinct([span[0].name, span.at(-1).name]).join(' to ')}\u2003`]);
    return [result.label, element('span', '', ...parts),
      isNumber(result.sram_bits) ? result.sram_bits / 8192 : null];
  })));
  // The last row of a stream or of a load shows more than that of a ping-pong.
  const telling = results.find(result => kindOf(result) !== 'latency') ?? results[0];
  addCard(grid, {title: 'Utilisation and buffer occupancy', wide: true}, card =>
    addWindows(card, windows, windows.map(each => each.result).lastIndexOf(telling)));
}

function heatColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (HEAT.length - 1);
  const below = Math.min(Math.floor(place), HEAT.length - 2);
  return `rgb(${HEAT[below].map((part, at) =>
    Math.round(part + (HEAT[below + 1][at] - part) * (place - below)))})`;
}

function addPlane(parent, loads, [across, up], z, top) {
  const cell = Math.max(4, Math.min(26, Math.floor(110 / Math.max(across, up))));
  const nodeAt = (x, y) => x + across * (y + up * z);
  const canvas = add(add(parent, 'figure', '', `z = ${z}`), 'canvas', '');
  [canvas.width, canvas.height] = [across * cell, up * cell];
  const pen = canvas.getContext('2d');
  const side = cell > 6 ? cell - 1 : cell;
  for (let y = 0; y < up; ++y) {
    for (let x = 0; x < across; ++x) {
      const load = loads[nodeAt(x, y)];
      pen.fillStyle = isNumber(load) ? heatColour(load / top) : '#ddd';
      pen.fillRect(x * cell, (up - 1 - y) * cell, side, side);
    }
  }
  canvas.onmousemove = event => {
    const [x, y] = [Math.floor(event.offsetX / cell), up - 1 - Math.floor(event.offsetY / cell)];
    canvas.title = `node ${nodeAt(x, y)} at ${x},${y},${z}: ${spellShare(loads[nodeAt(x, y)])}`;
  };
}

function addHeatMap(place, load, dims) {
  const directions =
    DIRECTIONS.filter((name, index) => dims[index >> 1] > 1 && Array.isArray(load[name]));
  const links = directions.flatMap(name => load[name].slice(0, MOST_MAPPED_NODES)
    .map((share, node) => [node, name, share]).filter(link => isNumber(link[2])));
  const top = Math.max(most(links.map(link => link[2])), 0.001);
  const scale = element('span', 'scale');
  scale.style.background = `linear-gradient(to right, ${HEAT.map(parts => `rgb(${parts})`)})`;
  add(place, 'p', 'note', 'Wire busy: 0%', scale, spellShare(top));
  const maps = add(place, 'div', 'maps');
  for (const name of directions) {
    const shares = load[name].filter(isNumber);
    const block = add(maps, 'div', '', element('strong', '', name), element('span', 'note',
      ` mean ${spellShare(mean(shares))}, most ${spellShare(most(shares))}`));
    const planes = add(block, 'div', 'planes');
    for (let z = 0; z < dims[2]; ++z) addPlane(planes, load[name], dims, z, top);
  }
  addTable(addFolded(place, 'The busiest links'), ['Node', 'Port', 'Utilisation'],
    links.sort((one, other) => other[2] - one[2]).slice(0, 20));
}

function dimsOf(result) {
  const dims = [...listOf(result.platform?.topology?.dims), 1, 1].slice(0, 3);
  const valid = dims.length === 3 && dims.every(radix => Number.isInteger(radix) && radix > 0);
  return valid && dims[0] * dims[1] * dims[2] <= MOST_MAPPED_NODES ? dims : null;
}

const hasLinkLoad = result => mapsOf(result.link_load).length > 0 && dimsOf(result) !== null;

function addLinkLoads(results) {
  const maps = results.flatMap(result => mapsOf(result.link_load).map(load => ({
    load, result, total: sum(DIRECTIONS.flatMap(name => listOf(load[name]).filter(isNumber))),
    name: `${result.label}, ` +
      (result.command === 'run' ? 'whole run' : rowName(mapOf(result.rows[load.row]), load.row))
  })));
  const totals = maps.map(each => each.total);
  addCard(addSection('Link load'), {
    title: 'Link heat maps', wide: true,
    note: 'A square is the link that leaves a node in that direction. x runs to the right, y up.'
  }, card => addChooser(card, maps.map(each => each.name), totals.indexOf(most(totals)),
    (place, chosen) => {
      if (maps.length === 1) add(place, 'p', '', maps[0].name);
      addHeatMap(place, maps[chosen].load, dimsOf(maps[chosen].result));
    }));
}
