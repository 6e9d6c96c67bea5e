// Adds sorting, searching and filters to tables that read whole without them.
"use strict";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const names = new Intl.Collator("en", { numeric: true });

// A figure's value before it was rounded, other text as it stands, and null for a cell that holds nothing.
function sortKey(cell) {
  if ("value" in cell.dataset) return Number(cell.dataset.value);
  if (cell.matches(".blank, .figure-cell, .interval-cell, .bar-cell")) return null;
  return cell.textContent.trim() || null;
}

// A head's button sorts figures from the largest and words from A, then the other way, then restores the order.
function addSorting(table) {
  const rows = [...table.tBodies[0].rows];
  const heads = [...table.tHead.rows[0].cells];
  table.classList.add("sortable");
  for (const head of heads.filter((each) => each.textContent)) {
    const orders = ["ascending", "descending"];
    if (head.matches(".figure-cell, .interval-cell, .bar-cell")) orders.reverse();
    const button = make("button", { type: "button", textContent: head.textContent });
    head.replaceChildren(button);
    head.addEventListener("click", () => {
      const order = orders[orders.indexOf(head.ariaSort) + 1];
      for (const each of heads) each.ariaSort = each === head ? order : null;
      const keyed = rows.map((row) => [sortKey(row.cells[head.cellIndex]), row]);
      const sign = order === "ascending" ? 1 : -1;
      const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : names.compare(a, b));
      if (order) keyed.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    });
  }
}

// A search box, and a menu for each column of tags.
function addFilters(table) {
  const rows = [...table.tBodies[0].rows];
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the table" });
  const menus = [...table.querySelectorAll("th.tag-cell")].map((head) => {
    const menu = make("select", { ariaLabel: `Filter by ${head.textContent}` });
    const tags = new Set(rows.map((row) => row.cells[head.cellIndex].textContent).filter(Boolean));
    menu.append(new Option(`${head.textContent}: all`, ""), ...[...tags].map((tag) => new Option(tag)));
    return [menu, head.cellIndex];
  });
  const count = make("output");
  const bar = make("div", { className: "filters", role: "search" });
  bar.append(search, ...menus.map(([menu]) => menu), count);
  table.parentElement.before(bar);
  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      const tagged = menus.every(([menu, place]) => !menu.value || row.cells[place].textContent === menu.value);
      row.hidden = !(tagged && words.every((word) => text.includes(word)));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
  }
  bar.addEventListener("input", filter);
  // After Back, the browser fills the controls in again, just after "pageshow" and with no event of their own.
  addEventListener("pageshow", () => setTimeout(filter));
  // A link to a row that is filtered out lifts the filters.
  addEventListener("hashchange", () => {
    const row = table.querySelector("tr:target[hidden]");
    if (!row) return;
    for (const control of bar.querySelectorAll("input, select")) control.value = "";
    filter();
    row.scrollIntoView();
  });
}

for (const table of document.querySelectorAll(".tabular table")) {
  if (table.closest(".searchable")) addFilters(table);
  if (table.tBodies[0].rows.length > 2) addSorting(table);
}

// While a feature's view is open, Tab stays within it. Escape closes it.
addEventListener("keydown", (event) => {
  const view = document.querySelector("aside:target");
  if (!view) return;
  const links = [...view.querySelectorAll("a")];
  if (event.key === "Escape") links[0].click();
  if (event.key === "Tab") {
    const place = links.indexOf(document.activeElement);
    const next = event.shiftKey ? Math.max(place, 0) - 1 : place + 1;
    links.at(next % links.length).focus();
    event.preventDefault();
  }
});

// Closing a view returns to the name that opened it, or else to the feature's first name on the page.
let openedFrom;
addEventListener("click", ({ target }) => {
  openedFrom = target.closest('a[href^="#feature:"]') ?? openedFrom;
});
addEventListener("hashchange", ({ oldURL }) => {
  if (location.hash !== "#closed") return;
  const closed = new URL(oldURL).hash;
  const toView = [openedFrom, ...document.querySelectorAll("td a, .index a")];
  toView.find((link) => link?.getAttribute("href") === closed && link.getClientRects().length)?.focus();
});
