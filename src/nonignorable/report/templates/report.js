const byId = (id) => document.getElementById(id);

function showDetail(pair) {
  const row = pair.closest("tr");
  const table = pair.closest("section").id.replace("table-", "Table ");
  const labels = [...row.querySelectorAll("th")].map((th) => th.textContent).filter(Boolean);
  const heading = pair.closest("table").tHead.rows[0].cells[pair.parentElement.cellIndex];
  const measure = [...heading.childNodes].slice(0, -1).map((node) => node.textContent).join("");
  byId("where").textContent = [table, ...labels, measure].join(", ");
  byId("facts").textContent = pair.title;
  byId("command").textContent = row.dataset.command;
  byId("detail").hidden = false;
}

document.addEventListener("click", ({ target }) => {
  const pair = target.closest("button.pair");
  if (pair) showDetail(pair);
  if (target.matches("figure img")) target.classList.toggle("enlarged");
  if (target.id === "close") byId("detail").hidden = true;
  // A tile must reach its table even when the switch has hidden it.
  if (target.closest(".map a")) byId("only-misses").checked = false;
});
