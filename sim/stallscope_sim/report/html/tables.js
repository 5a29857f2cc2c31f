// Sorts and filters the tables, and makes sure that what a link leads to can be seen.
const LEAST_FILTERED = 8;
const byText = new Intl.Collator("en", { numeric: true }).compare;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// A cell of figures has its number as data-v, unless that is just its text.
function numberIn(cell) {
  return Number(cell.dataset.v ?? (cell.textContent.replaceAll(",", "") || NaN));
}

function sortBy(table, heading) {
  const column = heading.cellIndex, body = table.tBodies[0], hasFigures = heading.classList.contains("n");
  const was = heading.getAttribute("aria-sort"), descends = was ? was === "ascending" : hasFigures;
  const keyed = [...body.rows].map(row => {
    const cell = row.cells[column];
    return { row, text: cell.textContent, number: hasFigures ? numberIn(cell) : NaN };
  });
  // Cells with no number go last in either direction.
  keyed.sort((a, b) => isNaN(a.number) - isNaN(b.number)
    || (descends ? -1 : 1) * (isNaN(a.number) ? byText(a.text, b.text) : a.number - b.number));
  body.append(...keyed.map(each => each.row));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
}

function addFilter(table) {
  const rows = [...table.tBodies[0].rows], count = element("output");
  const texts = rows.map(row => [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase());
  const input = element("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, at) => { row.hidden = !words.every(word => texts[at].includes(word)); });
    const shown = rows.filter(row => !row.hidden).length;
    count.value = input.value ? `${shown} of ${rows.length} rows match “${input.value}”` : `${rows.length} rows`;
  };
  input.oninput();
  table.parentNode.before(element("p", { className: "tools" }, input, count));
}

for (const table of document.querySelectorAll("table.figures")) {
  for (const heading of table.tHead.rows[0].cells) {
    if (heading.textContent) heading.append(element("button", { onclick: () => sortBy(table, heading) }, ...heading.childNodes));
  }
  if (table.tBodies[0].rows.length >= LEAST_FILTERED) addFilter(table);
}

addEventListener("click", event => {
  const link = event.target.closest("a[href]");
  const target = link && document.getElementById(link.getAttribute("href").slice(1));
  if (!target) return;
  target.hidden = false;
  for (let part = target; part; part = part.parentElement) if (part.localName === "details") part.open = true;
});
