// The parts of the page. Text from results enters it only as text nodes.

const MOST_TABLE_ROWS = 1000;
const MOST_TABLE_COLUMNS = 60;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function add(parent, tag, className, ...children) {
  return parent.appendChild(element(tag, className, ...children));
}

// One odd result must not cost the reader the rest of the page.
function guarded(parent, draw) {
  try {
    draw();
  } catch (error) {
    add(parent, 'p', 'problem undrawn', `This could not be drawn: ${error.message}`);
  }
}

// Returns the grid for its cards. `introduce` may put text before it.
function addSection(title, introduce = () => {}) {
  const main = document.querySelector('main');
  const section = add(main, 'section', '');
  section.id = `section-${main.children.length}`;
  if (title !== document.title) add(section, 'h2', '', title);
  const link = title === document.title ? 'Study' : title;
  add(document.querySelector('nav'), 'a', '', link).href = `#${section.id}`;
  guarded(section, () => introduce(section));
  return add(section, 'div', 'cards');
}

// A plot takes its size from its card, so the card is in the page before it is filled.
function addCard(grid, {title, note, wide}, fill) {
  const card = add(grid, 'div', wide ? 'card wide' : 'card', element('h3', '', title));
  if (note) add(card, 'p', 'note', note);
  guarded(card, () => fill(card));
}

// A cell is a number, text, an element or missing.
function addTable(parent, headings, rows) {
  const table = add(add(parent, 'div', 'scroll'), 'table', '');
  const shown = rows.slice(0, MOST_TABLE_ROWS);
  const columns = headings.slice(0, MOST_TABLE_COLUMNS);
  const classes = columns.map((_, at) => shown.some(row => isNumber(row[at])) ? 'number' : '');
  add(table, 'tr', '', ...columns.map((text, at) => element('th', classes[at], text)));
  for (const row of shown) {
    add(table, 'tr', '', ...classes.map((className, at) =>
      element('td', className, row[at] instanceof Node ? row[at] : spell(row[at]))));
  }
  if (rows.length > shown.length || headings.length > columns.length) {
    add(parent, 'p', 'note', `This is ${shown.length} of ${rows.length} rows, and ` +
        `${columns.length} of ${headings.length} columns. The result file has them all.`);
  }
}

function addFolded(parent, summary) {
  return add(parent, 'details', '', element('summary', '', summary));
}

function addNumbers(parent, headings, rows) {
  addTable(addFolded(parent, 'The numbers'), headings, rows);
}

// A column for each field of any of the maps.
function addFields(parent, maps) {
  const rows = maps.map((map, at) => at < MOST_TABLE_ROWS ? flatten(map) : new Map());
  const names = distinct(rows.flatMap(row => [...row.keys()]));
  addTable(parent, names, rows.map(row => names.map(name => row.get(name))));
}

function tag(text, colour) {
  const node = element('span', 'tag', text);
  node.style.background = `${colour}38`;
  return node;
}

// `draw(place, index)` runs now, and again whenever the reader picks another label.
function addChooser(parent, labels, first, draw) {
  const select = element('select', '');
  labels.forEach(label => add(select, 'option', '', label));
  select.selectedIndex = first;
  if (labels.length > 1) parent.append(select);
  const place = add(parent, 'div', '');
  select.onchange = () => {
    place.querySelectorAll('canvas').forEach(canvas => Chart.getChart(canvas)?.destroy());
    place.replaceChildren();
    guarded(place, () => draw(place, select.selectedIndex));
  };
  select.onchange();
}
