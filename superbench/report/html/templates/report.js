"use strict";

const REACH = { mouse: 24, other: 44 }; // How far from a marker a pointer still picks it, in pixels.
const hint = document.getElementById("hint");
const viewer = document.getElementById("viewer");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function on(selector, events, handle) {
  for (const element of all(selector)) {
    for (const name of events.split(" ")) element.addEventListener(name, (event) => handle(element, event));
  }
}

// Tables

function sortBy(header) {
  const table = header.closest("table");
  const column = header.cellIndex;
  const bestFirst = header.textContent.endsWith("↑") ? "descending" : "ascending";
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[header.getAttribute("aria-sort")] ?? bestFirst;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const cell = (body) => body.rows[0].cells[column];
  const byName = (a, b) => sign * cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  const byValue = (a, b) => {
    const [x, y] = [Number(cell(a).dataset.value), Number(cell(b).dataset.value)];
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // Empty cells go last either way.
  };
  table.append(...[...table.tBodies].sort(column ? byValue : byName));
}

on("thead th", "click", sortBy);

// Which curves are shown. A choice holds in every figure, until it is changed.

const hidden = new Set();
const namesIn = (within) => all(".legend li", within).map((item) => item.dataset.name);

function showChosen() {
  for (const figure of all(".curves")) {
    const names = namesIn(figure);
    for (const part of all("[data-curve]", figure)) part.classList.toggle("off", hidden.has(names[part.dataset.curve]));
    for (const [index, button] of all(".toggle", figure).entries()) button.ariaPressed = !hidden.has(names[index]);
  }
  select();
}

on(".toggle", "click", (button) => {
  const { name } = button.closest("li").dataset;
  if (!hidden.delete(name)) hidden.add(name);
  showChosen();
});

on(".only", "click", (button) => {
  const { name } = button.closest("li").dataset;
  const others = namesIn(document).filter((other) => other !== name);
  const wasAlone = !hidden.has(name) && others.every((other) => hidden.has(other));
  hidden.clear();
  if (!wasAlone) for (const other of others) hidden.add(other);
  showChosen();
});

on(".show-all", "click", () => {
  hidden.clear();
  showChosen();
});

function pickOut(figure, curve) {
  for (const part of all(".chart [data-curve]", figure)) {
    part.classList.toggle("faded", curve !== undefined && part.dataset.curve !== curve);
  }
}

on(".legend li", "pointerenter pointerleave", (item, event) => {
  const pointed = event.type === "pointerenter" && event.pointerType === "mouse" && !hidden.has(item.dataset.name);
  pickOut(item.closest("figure"), pointed ? item.dataset.curve : undefined);
});
on(".legend li", "click", (item) => pickOut(item.closest("figure")));

// The values of a marker

let selected;

function centre(marker) {
  const box = marker.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

function select(marker) {
  if (selected) pickOut(selected.closest("figure"));
  selected = marker;
  hint.hidden = !marker;
  document.getElementById("ring").hidden = !marker;
  if (!marker) return;
  pickOut(marker.closest("figure"), marker.closest("[data-curve]").dataset.curve);
  hint.textContent = document.getElementById("spoken").textContent = marker.dataset.hint;
  const { x, y } = centre(marker);
  const place = (element, left, top) => Object.assign(element.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
  place(document.getElementById("ring"), x, y);
  place(hint, 0, 0); // Its size is measured where nothing squeezes it.
  // Above the marker, where a finger does not cover it.
  const left = Math.min(x - hint.offsetWidth / 2, document.documentElement.clientWidth - hint.offsetWidth - 4);
  place(hint, Math.max(left, 4), y > hint.offsetHeight + 20 ? y - hint.offsetHeight - 16 : y + 20);
}

// Each shown curve's markers, in the legend's order.
function curvesOf(chart) {
  const groups = all("[data-curve]:not(.off)", chart).sort((a, b) => a.dataset.curve - b.dataset.curve);
  return groups.map((group) => all("[data-hint]", group)).filter((markers) => markers.length);
}

function nearest(markers, distance, reach = Infinity) {
  const distances = markers.map((marker) => distance(centre(marker)));
  const least = Math.min(reach, ...distances);
  return markers[distances.indexOf(least)];
}

on(".chart", "pointermove pointerdown", (chart, event) => {
  const distance = ({ x, y }) => Math.hypot(x - event.clientX, y - event.clientY);
  select(nearest(curvesOf(chart).flat(), distance, REACH[event.pointerType] ?? REACH.other));
});
on(".chart", "pointerleave", (_, event) => event.pointerType === "mouse" && select());
on("html", "pointerdown", (_, event) => event.target.closest(".chart") || select());
addEventListener("resize", () => select(selected));

on(".chart", "focus", (chart) => chart.matches(":focus-visible") && select(curvesOf(chart)[0]?.[0]));
on(".chart", "blur", (chart) => chart.contains(selected ?? null) && select());
on(".chart", "keydown", (chart, event) => {
  if (event.key === "Escape") return select();
  const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const across = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const curves = curvesOf(chart);
  if (!(along || across) || !curves.length) return;
  event.preventDefault();
  const index = curves.findIndex((markers) => markers.includes(selected));
  const step = (items, from, by) => items.at((from + by) % items.length);
  if (index < 0) select(curves[0][0]);
  else if (along) select(step(curves[index], curves[index].indexOf(selected), along));
  else select(nearest(step(curves, index, across), ({ x }) => Math.abs(x - centre(selected).x)));
});

// Enlarged pictures

let enlarged;

function enlarge(button) {
  enlarged = button;
  const picture = button.querySelector("img");
  viewer.querySelector(".view").replaceChildren(picture.cloneNode());
  viewer.querySelector("p").textContent = picture.alt;
  if (!viewer.open) viewer.showModal();
}

// To the same view in the next tile, so that methods can be flipped through in one place.
function turn(by) {
  const buttons = all(`.enlarge[data-view="${enlarged.dataset.view}"]`, enlarged.closest(".strip"));
  enlarge(buttons.at((buttons.indexOf(enlarged) + by) % buttons.length));
}

on(".enlarge", "click", enlarge);
on("#viewer [data-turn]", "click", (button) => turn(Number(button.dataset.turn)));
on("#viewer", "keydown", (_, event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) turn(by);
});
on("#viewer", "click", (_, event) => event.target.matches("#viewer, .close") && viewer.close());
on("#viewer .view", "click", (view) => view.classList.toggle("doubled"));

// BibTeX

on("#copy", "click", async () => {
  const entries = document.querySelector("#bibtex pre");
  const status = document.getElementById("copied");
  try {
    await navigator.clipboard.writeText(entries.textContent);
    status.textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(entries);
    status.textContent = "This browser keeps its clipboard closed. The text is selected for you to copy.";
  }
});
