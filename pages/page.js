// What the scripts of every page share. Text from an input goes into a page only as text, never through innerHTML.
/* exported address, choice, commas, counted, div, element, linkTo, PackedList, pageData, percentOf, signed, span,
   unpack */
"use strict";

/** A new element with those properties, such as className. A child that is a string stays text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", {className}, ...children);
const div = (className, ...children) => element("div", {className}, ...children);

const numberFormat = new Intl.NumberFormat("en-US");
const commas = number => numberFormat.format(number);
const signed = number => (number > 0 ? "+" : "") + commas(number);
const counted = (number, noun) => `${commas(number)} ${noun}${number === 1 ? "" : "s"}`;
const percentOf = (some, whole) => `${(Math.round(1000 * some / (whole || 1)) / 10).toFixed(1)}%`;

/** The page's JSON document. Its diagnostics are shown at the top of the body. Call it once. */
function pageData() {
  const data = JSON.parse(document.getElementById("data").textContent);
  if (data.diagnostics.length > 0) {
    const list = element("ul", {className: "diagnostics"});
    data.diagnostics.forEach(each => list.append(element("li", {}, each.message)));
    document.body.prepend(list);
  }
  return data;
}

/** The value that a string of deflated JSON holds. */
function unpack(packed) {
  const bytes = new Blob([Uint8Array.fromBase64(packed)]);
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate-raw"))).json();
}

/** A list in chunks of [count, packed], each of which is unpacked when it is first needed. */
class PackedList {
  #chunks = [];
  #items = [];

  constructor(chunks) {
    let start = 0;
    for (const [count, packed] of chunks) {
      this.#chunks.push({start, end: start += count, packed, loading: null});
    }
    this.#items.length = start;
  }

  /** It must have been loaded. */
  at(index) {
    return this.#items[index];
  }

  /** Gives the items. */
  async load(indices) {
    const missing = indices.filter(index => this.#items[index] === undefined);
    await Promise.all([...new Set(missing.map(index => this.#chunks.find(chunk => index < chunk.end)))]
      .map(chunk => this.#load(chunk)));
    return indices.map(index => this.#items[index]);
  }

  async loadAll() {
    await Promise.all(this.#chunks.map(chunk => this.#load(chunk)));
    return this.#items;
  }

  #load(chunk) {
    chunk.loading ??= unpack(chunk.packed).then(items => items.forEach((item, index) => {
      this.#items[chunk.start + index] = item;
    }));
    return chunk.loading;
  }
}

/**
 * The whole view, as #KEY=VALUE&..., so that reload, Back and a link restore it. A page changes the address, and draws
 * only what the address says. The body is marked busy until that is on the screen.
 */
const address = new class {
  /** Browsers ignore or refuse a page that rewrites its address more often, as a key that is held down would. */
  #pause = 60;
  #values = new URLSearchParams(location.hash.slice(1));
  #timer = null;
  #draw = null;
  #turn = 0;

  /** Empty if it is not there. */
  get(key) {
    return this.#values.get(key) ?? "";
  }

  /** Null unless it is a whole number below the limit. */
  index(key, limit = Infinity) {
    return /^\d+$/.test(this.get(key)) && Number(this.get(key)) < limit ? Number(this.get(key)) : null;
  }

  /** The address with those values changed. Null or nothing removes one. */
  with(changes) {
    const values = new URLSearchParams(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      value === null || value === "" ? values.delete(key) : values.set(key, value);
    }
    return `#${values}`;
  }

  /** A step that Back undoes. */
  go(changes) {
    const next = this.with(changes);
    if (next !== this.with({})) {
      this.#store();
      history.pushState(null, "", next);
    }
    this.#show(next);
  }

  /** A change that is too small to be a step. */
  amend(changes) {
    this.#timer ??= setTimeout(() => this.#store(), this.#pause);
    this.#show(this.with(changes));
  }

  /** `draw` may be async. It is given a function that tells whether the address has changed again meanwhile. */
  watch(draw) {
    this.#draw = draw;
    addEventListener("popstate", () => {
      clearTimeout(this.#timer);
      this.#timer = null;
      this.#show(location.hash);
    });
    this.redraw();
  }

  async redraw() {
    const turn = ++this.#turn;
    document.body.ariaBusy = true;
    await this.#draw(() => turn !== this.#turn);
    if (turn === this.#turn) {
      document.body.ariaBusy = false;
    }
  }

  #show(fragment) {
    this.#values = new URLSearchParams(fragment.slice(1));
    this.redraw();
  }

  #store() {
    if (this.#timer !== null) {
      clearTimeout(this.#timer);
      this.#timer = null;
      history.replaceState(null, "", this.with({}));
    }
  }
}();

/** A link that makes those changes to the address as it is by then. */
function linkTo(changes, text, title = "") {
  const link = element("a", {href: address.with(changes), title}, text);
  link.onclick = event => {
    link.href = address.with(changes);
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      address.go(changes);
    }
  };
  return link;
}

/** A drop-down list. Its `offer` takes pairs of a value and a label, and the value that is chosen. */
function choice(id, ariaLabel, choose) {
  const select = element("select", {id, ariaLabel, onchange: () => choose(select.value)});
  let offered = "";
  select.offer = (options, value) => {
    if (offered !== JSON.stringify(options)) {
      offered = JSON.stringify(options);
      select.replaceChildren();
      options.forEach(([each, label]) => select.append(element("option", {value: each}, label)));
    }
    select.value = value;
  };
  return select;
}
