// Enlarging a graph, and keeping the same part of it in view whatever the size of its frame.
const centres = new Map(); // where the reader scrolled each graph to; both views share it
const placed = new WeakMap(); // how each canvas stood when this script last scrolled it

const geometry = (canvas) => [canvas.clientWidth, canvas.clientHeight, canvas.scrollLeft, canvas.scrollTop];

function centreOfFirstChange(canvas) {
  const drawing = canvas.firstElementChild.getBoundingClientRect();
  const box = canvas.querySelector(".box:not(.same)")?.getBoundingClientRect();
  if (!box) return [drawing.width / 2, 0];
  const isInFirstScreen = box.bottom - drawing.top <= canvas.clientHeight;
  return [box.x + box.width / 2 - drawing.x, isInFirstScreen ? 0 : box.y - drawing.y];
}

function centreGraph(canvas) {
  if (!canvas.clientHeight) return;
  const [x, y] = centres.get(canvas.dataset.graph) ?? centreOfFirstChange(canvas);
  canvas.scrollTo(x - canvas.clientWidth / 2, y - canvas.clientHeight / 2);
  placed.set(canvas, geometry(canvas));
}

// A canvas also scrolls when it is centred or resized, which is no choice of the reader's.
function noteCentre(canvas) {
  const [width, height, left, top] = geometry(canvas);
  const [oldWidth, oldHeight, oldLeft, oldTop] = placed.get(canvas) ?? [];
  if (width !== oldWidth || height !== oldHeight || (left === oldLeft && top === oldTop)) return;
  centres.set(canvas.dataset.graph, [left + width / 2, top + height / 2]);
  placed.set(canvas, geometry(canvas));
}

// An enlarged graph has an entry of its own in the history, so Back and Escape are the same.
function closeGraph() {
  const box = enlargedGraph()?.querySelector(".enlarge input");
  if (!box) return;
  box.checked = false;
  history.back();
}

function enlarge(box) {
  box.checked = false;
  box.focus({ preventScroll: true });
  newEntry(location.href);
  box.checked = true;
  moveFocus(box.closest(".graph").querySelector(".canvas"));
  saveEntry();
}

const canvasSizes = new ResizeObserver((entries) => entries.forEach(({ target }) => centreGraph(target)));
for (const canvas of all(".canvas")) {
  canvasSizes.observe(canvas);
  canvas.addEventListener("scroll", () => noteCentre(canvas), { passive: true });
}
document.addEventListener("change", ({ target }) => {
  if (!target.matches(".enlarge input")) return;
  if (target.checked) enlarge(target);
  else history.back();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeGraph());
