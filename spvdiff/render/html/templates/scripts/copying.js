// Copying a command, and selecting the lines of one side.
const COPIED_FOR = 2000; // milliseconds

// Plain HTTP has no `navigator.clipboard`. If all else fails, the text is at least selected.
async function copy(code, button) {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    if (!document.execCommand("copy")) return;
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), COPIED_FOR);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target.previousElementSibling, target);
});

document.addEventListener("mousedown", ({ target }) => {
  const line = target.closest(".chunk > p > :is(code, del, ins)");
  document.body.className = !line ? "" : line.nextSibling ? "selecting-old" : "selecting-new";
});
