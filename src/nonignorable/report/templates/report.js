const byId = (id) => document.getElementById(id);
const panel = byId("detail");
const tables = byId("tables");
const isShown = (element) => element.offsetParent !== null;
const barsEnd = () => tables.querySelector(".switch").getBoundingClientRect().bottom;
let selected = null;

// A table is one tab stop, and the arrows move within it.
function makeTabStop(pair) {
  pair.closest("table").querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  pair.tabIndex = 0;
}

function resetTabStops() {
  for (const table of tables.querySelectorAll("table.compared")) {
    const first = [...table.querySelectorAll("button")].find(isShown);
    if (first) makeTabStop(first);
  }
}

function neighbour(pair, key) {
  const rows = [...pair.closest("tbody").rows].filter(isShown);
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[key];
  const row = rows[rows.indexOf(pair.closest("tr")) + down];
  return row?.cells[pair.parentElement.cellIndex + right]?.querySelector("button");
}

function keepInView(pair) {
  const box = pair.getBoundingClientRect();
  const floor = (panel.hidden ? innerHeight : panel.getBoundingClientRect().top) - 8;
  if (box.bottom > floor) scrollBy(0, box.bottom - floor);
  else if (box.top < barsEnd()) scrollBy(0, box.top - barsEnd() - 8);
}

function openPanel(pair) {
  const row = pair.closest("tr");
  selected?.classList.remove("selected");
  selected = pair;
  pair.classList.add("selected");
  const where = `${row.dataset.where}: ${pair.dataset.measure}`;
  byId("where").textContent = where.replace("λ_A", "assumed λ").replace("C_∞", "C∞");
  byId("facts").textContent = pair.dataset.facts;
  byId("cause").textContent = pair.dataset.cause;
  byId("command").textContent = row.dataset.command;
  byId("rerun").hidden = byId("copy").hidden = !row.dataset.command;
  byId("copy").textContent = "Copy";
  // Next in the page, its buttons are next for the Tab key.
  pair.closest(".scroll").after(panel);
  panel.hidden = false;
  makeTabStop(pair);
  keepInView(pair);
}

function closePanel() {
  if (panel.contains(document.activeElement)) selected.focus();
  selected?.classList.remove("selected");
  panel.hidden = true;
}

async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  const copied = await navigator.clipboard?.writeText(byId("command").textContent).then(() => true, () => false);
  byId("copy").textContent = copied ? "Copied" : "Selected: copy it";
}

// The table being read stays where it is, if only as a heading.
function filter(on) {
  const sections = [...tables.querySelectorAll(".result")];
  const reading = sections.find((section) => isShown(section) && section.getBoundingClientRect().bottom > barsEnd() + 40);
  const top = reading && Math.max(reading.getBoundingClientRect().top, barsEnd());
  for (const section of sections) section.classList.toggle("kept", on && section === reading);
  closePanel();
  byId("only-misses").checked = on;
  tables.classList.toggle("filtered", on);
  resetTabStops();
  if (reading) scrollBy(0, reading.getBoundingClientRect().top - top);
}

function goTo(id) {
  if (byId(id).matches(".all-agree")) filter(false);
  byId(id).scrollIntoView();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("button.pair")) openPanel(target.closest("button.pair"));
  if (target.closest(".map a")) goTo(target.closest("a").hash.slice(1));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closePanel();
  if (!event.target.matches("button.pair") || !event.key.startsWith("Arrow") || event.altKey) return;
  event.preventDefault();
  const next = neighbour(event.target, event.key);
  if (!next) return;
  makeTabStop(next);
  next.focus();
  (panel.hidden ? keepInView : openPanel)(next);
});

byId("close").onclick = closePanel;
byId("copy").onclick = copyCommand;
byId("only-misses").onchange = ({ target }) => filter(target.checked);
byId("jump").onchange = ({ target }) => target.value && goTo(`table-${target.value}`);
resetTabStops();
