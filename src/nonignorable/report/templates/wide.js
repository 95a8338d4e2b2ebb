// A table that is wider than the screen says so. One that fits needs no frame to scroll in, and so
// its headings can stick to the top of the page.
function markWideTables() {
  const frames = [...document.querySelectorAll(".scroll")];
  const wide = frames.map((frame) => frame.scrollWidth > frame.clientWidth + 1);
  frames.forEach((frame, k) => (frame.className = `scroll ${wide[k] ? "wide" : "fits"}`));
}

addEventListener("resize", markWideTables);
markWideTables();
