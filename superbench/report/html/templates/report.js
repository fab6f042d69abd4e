"use strict";

const HOVER_REACH = 24; // Pixels.
const hint = document.getElementById("hint");

function sortBy(header) {
  const table = header.closest("table");
  const column = header.cellIndex;
  const bestFirst = header.textContent.includes("↑") ? "descending" : "ascending";
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[header.getAttribute("aria-sort")] ?? bestFirst;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const text = (body) => body.rows[0].cells[column].textContent;
  const byName = (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
  const byNumber = (a, b) => {
    const [x, y] = [parseFloat(text(a)), parseFloat(text(b))];
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // Empty cells go last either way.
  };
  table.append(...[...table.tBodies].sort(column ? byNumber : byName));
}

function pickOut(figure, curve) {
  for (const part of figure.querySelectorAll("[data-curve]")) {
    part.classList.toggle("faded", curve !== undefined && part.dataset.curve !== curve);
  }
}

function nearestMarker(chart, event) {
  let nearest;
  let least = HOVER_REACH;
  for (const marker of chart.querySelectorAll("[data-hint]")) {
    const place = marker.getBoundingClientRect();
    const distance = Math.hypot(place.x + place.width / 2 - event.clientX, place.y + place.height / 2 - event.clientY);
    if (distance <= least) [nearest, least] = [marker, distance];
  }
  return nearest;
}

function showHint(chart, event) {
  const marker = event.type === "pointerleave" ? undefined : nearestMarker(chart, event);
  pickOut(chart.closest("figure"), marker?.closest("[data-curve]").dataset.curve);
  hint.hidden = !marker;
  if (!marker) return;
  hint.textContent = marker.dataset.hint;
  const room = document.documentElement;
  hint.style.left = `${Math.min(event.clientX + 14, room.clientWidth - hint.offsetWidth)}px`;
  hint.style.top = `${Math.min(event.clientY + 14, room.clientHeight - hint.offsetHeight)}px`;
}

function on(selector, events, handle) {
  for (const element of document.querySelectorAll(selector)) {
    for (const name of events) element.addEventListener(name, (event) => handle(element, event));
  }
}

on("thead th", ["click"], sortBy);
on(".chart", ["pointermove", "pointerleave"], showHint);
on(".legend li", ["pointerenter", "focus"], (item) => pickOut(item.closest("figure"), item.dataset.curve));
on(".legend li", ["pointerleave", "blur"], (item) => pickOut(item.closest("figure")));
