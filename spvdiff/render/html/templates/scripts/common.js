// What the other scripts share. They are joined into one, and the page reads without it.
"use strict";
document.documentElement.classList.add("scripted");

const ROWS = ".chunk > [id]:not(label)";
const PAGE_KEY = document.body.dataset.key; // a digest of all that the page says

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
const viewSwitch = byId("as-instructions");
const enlargedGraph = () => document.querySelector(".enlarge :checked")?.closest(".graph");

// Calls `action` once for each element, when it first comes near the window.
function whenNear(elements, action) {
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        action(target);
      }
    },
    { rootMargin: "100%" },
  );
  elements.forEach((element) => watcher.observe(element));
}

// Calls `action` for a key that is pressed alone, and is not for a field or an enlarged graph.
function onKey(name, action) {
  document.addEventListener("keydown", (event) => {
    if (event.key !== name || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!event.target.matches("input[type=search], select") && !enlargedGraph()) action(event);
  });
}

// This page's entry in `localStorage` or `sessionStorage`. A browser may refuse either.
function stored(area) {
  const name = `spvdiff:${PAGE_KEY}`;
  return {
    name,
    read() {
      try {
        return JSON.parse(window[area].getItem(name));
      } catch {
        return null;
      }
    },
    // Removes the entry for null. Says whether the browser allowed it.
    write(value) {
      try {
        if (value === null) window[area].removeItem(name);
        else window[area].setItem(name, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}
