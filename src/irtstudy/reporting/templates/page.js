"use strict";
const FIRST_ROWS = 30;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const inWords = new Intl.Collator("en", { numeric: true }).compare;
const asNumber = (text) => Number(text.replace("inf", "Infinity"));

function enliven(box) {
  const body = box.querySelector("tbody");
  const heads = [...box.querySelectorAll("th")];
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent.trim());
    return { element, cells, text: cells.join(" ").toLowerCase() };
  });
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const count = make("span", { className: "count" });
  const more = make("button", { textContent: "Show more" });
  const lists = new Map();
  let limit = FIRST_ROWS;

  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = [...lists].filter(([, list]) => list.selectedIndex > 0);
    const found = rows.filter((row) =>
      words.every((word) => row.text.includes(word)) &&
      chosen.every(([column, list]) => row.cells[column] === list.value));
    const shown = found.slice(0, limit).map((row) => row.element);
    for (const row of shown) heads.forEach((head, i) => (row.cells[i].className = head.className));
    body.replaceChildren(...shown);
    count.textContent = `${shown.length} of ${found.length} rows`;
    more.hidden = found.length <= limit;
  }

  function sortBy(head, column) {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const order = head.className === "number" ? (a, b) => asNumber(a) - asNumber(b) : inWords;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    // Empty cells go last in both directions.
    rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      a === "" || b === "" ? (a === "") - (b === "") : sign * order(a, b));
    refresh();
  }

  heads.forEach((head, column) => {
    const name = head.textContent;
    head.replaceChildren(make("button", { textContent: name, onclick: () => sortBy(head, column) }));
    const values = [...new Set(rows.map((row) => row.cells[column]))].sort(inWords);
    if (values.some((value) => value.length > 30)) head.className ||= "long";
    if (!("filter" in head.dataset) || values.length < 2) return;
    const list = make("select", { ariaLabel: name, onchange: refresh });
    list.append(new Option(`${name}: all`), ...values.map((value) => new Option(value, value)));
    lists.set(column, list);
  });
  search.oninput = refresh;
  more.onclick = () => { limit *= 4; refresh(); };
  if (rows.length > FIRST_ROWS) {
    box.prepend(make("div", { className: "controls" }));
    box.firstChild.append(...lists.values(), search);
    box.append(make("div", { className: "controls" }));
    box.lastChild.append(count, more);
  }
  refresh();
}

document.querySelectorAll(".table").forEach(enliven);
for (const image of document.querySelectorAll("figure img")) {
  image.onclick = () => image.classList.toggle("zoomed");
}
for (const section of document.querySelectorAll("main > section")) {
  const textContent = section.querySelector("h2").textContent;
  document.querySelector("nav").append(make("a", { href: `#${section.id}`, textContent }));
}
