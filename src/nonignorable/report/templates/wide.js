// A table that is wider than the screen says so.
function markWideTables() {
  const frames = [...document.querySelectorAll(".scroll")];
  const wide = frames.map((frame) => frame.scrollWidth > frame.clientWidth + 1);
  frames.forEach((frame, k) => frame.classList.toggle("wide", wide[k]));
}

addEventListener("resize", markWideTables);
markWideTables();
