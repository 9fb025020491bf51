// Scrolling a graph to its first change, and closing an enlarged one.
function showFirstChange(canvas) {
  const frame = canvas.getBoundingClientRect();
  const box = (canvas.querySelector(".box:not(.same)") ?? canvas).getBoundingClientRect();
  const isInside = box.top >= frame.top && box.bottom <= frame.bottom;
  const down = isInside ? 0 : box.y - frame.y - frame.height / 2;
  canvas.scrollBy(box.x + box.width / 2 - frame.x - frame.width / 2, down);
}

const closeGraphs = () => all(".enlarge :checked").forEach((box) => (box.checked = false));

whenNear(all(".canvas"), showFirstChange);
document.addEventListener("change", ({ target }) => {
  if (target.matches(".enlarge input")) showFirstChange(target.closest(".graph").querySelector(".canvas"));
});
onKey("Escape", closeGraphs);
