// A list of any length, of which only the rows in sight are elements. It is one stop for Tab, and keeps its place.
/* global div, element */
/* exported List, movedBy */
"use strict";

/** Where a key moves a cursor among `count` rows, or null if it is not a key that moves one. */
function movedBy(event, cursor, count, rowsInPage) {
  const steps = {ArrowDown: 1, ArrowUp: -1, PageDown: rowsInPage, PageUp: -rowsInPage, Home: -count, End: count};
  if (!(event.key in steps) || event.altKey || count === 0) {
    return null;
  }
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, cursor + steps[event.key]));
}

class List {
  #options;
  #rows = div("list-rows");
  #items = [];
  #key = null;
  #cursor = -1;
  #chosen = null;
  /** By key, so that coming back to a list finds it as it was left. */
  #places = new Map();

  /**
   * `cells(item)` gives a row's children. `open(item)` is for a click or Enter. `reach(item)`, if there is one, is for
   * the row that an arrow key arrives at, and `point(item)` for the one under the mouse, or null.
   */
  constructor(options) {
    this.#options = {rowHeight: 40, ...options};
    this.element = element("div", {id: options.id, className: "list", tabIndex: 0, role: "listbox",
      ariaLabel: options.label, onscroll: () => this.#draw(), onkeydown: event => this.#onKey(event)}, this.#rows);
    const indexAt = event => Number(event.target.closest("[role=option]")?.dataset.index ?? -1);
    this.#rows.onclick = event => this.#open(indexAt(event));
    this.#rows.onmouseover = event => options.point?.(this.#items[indexAt(event)] ?? null);
    this.#rows.onmouseleave = () => options.point?.(null);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Items under one key must be the same each time. The chosen one is marked, and brought into sight. */
  show(key, items, chosen = null) {
    const isAnother = key !== this.#key;
    if (isAnother) {
      this.#places.set(this.#key, [this.element.scrollTop, this.#cursor]);
      this.#key = key;
      this.#items = items;
      this.#rows.replaceChildren();
      this.#rows.style.height = `${items.length * this.#options.rowHeight}px`;
      [this.element.scrollTop, this.#cursor] = this.#places.get(key) ?? [0, -1];
    }
    if (isAnother || chosen !== this.#chosen) {
      this.#chosen = chosen;
      const index = items.indexOf(chosen);
      if (index >= 0) {
        this.#moveTo(index);
      }
    }
    this.#draw();
  }

  /** Takes the keyboard, at the first row. */
  enter(opens) {
    this.element.focus();
    if (this.#items.length > 0) {
      opens ? this.#open(0) : this.#reach(0);
    }
  }

  #open(index) {
    if (index >= 0) {
      this.#moveTo(index);
      this.#options.open(this.#items[index]);
    }
  }

  #reach(index) {
    this.#moveTo(index);
    this.#options.point?.(this.#items[index]);
    this.#options.reach?.(this.#items[index]);
  }

  #onKey(event) {
    const rowsInPage = Math.max(1, Math.floor(this.element.clientHeight / this.#options.rowHeight) - 1);
    const index = movedBy(event, this.#cursor, this.#items.length, rowsInPage);
    if (index !== null) {
      this.#reach(index);
    } else if (event.key === "Enter") {
      this.#open(this.#cursor);
    }
  }

  #moveTo(index) {
    const {rowHeight} = this.#options;
    const [top, {scrollTop, clientHeight}] = [index * rowHeight, this.element];
    this.#cursor = index;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + rowHeight - clientHeight));
    this.#draw();
  }

  #makeRow(index) {
    const {id, rowHeight, cells} = this.#options;
    const row = element("div", {id: `${id}-${index}`, role: "option", ariaPosInSet: index + 1,
      ariaSetSize: this.#items.length}, ...cells(this.#items[index]));
    row.dataset.index = index;
    row.style.cssText = `top: ${index * rowHeight}px; height: ${rowHeight}px`;
    return row;
  }

  #draw() {
    const {id, rowHeight} = this.#options;
    const margin = 5;
    const first = Math.max(0, Math.floor(this.element.scrollTop / rowHeight) - margin);
    const end = Math.min(this.#items.length, first + Math.ceil(this.element.clientHeight / rowHeight) + 2 * margin);
    // A row that stays in sight stays the same element, or a click that began on it would be lost.
    const drawn = new Map([...this.#rows.children].map(row => [Number(row.dataset.index), row]));
    drawn.forEach((row, index) => (index < first || index >= end) && row.remove());
    let previous = null;
    for (let index = first; index < end; index++) {
      const row = drawn.get(index) ?? this.#makeRow(index);
      if (!drawn.has(index)) {
        previous === null ? this.#rows.prepend(row) : previous.after(row);
      }
      row.ariaSelected = this.#items[index] === this.#chosen;
      row.classList.toggle("cursor", index === this.#cursor);
      previous = row;
    }
    this.element.setAttribute("aria-activedescendant", this.#cursor < 0 ? "" : `${id}-${this.#cursor}`);
  }
}
