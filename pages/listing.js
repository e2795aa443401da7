// The page of `disasm --format html`. Only the method in view is made into elements. Its rows are lists:
//
//     code    [offset, bytes, text, comment?, nameStart?, nameSize?, callee?]
//             [kind, text], an annotation
//             ["groups", group...], the groups of the instructions that follow
//     il      [offset, text, group or -1, callee?]
//     source  [number, text, group...]
//
// Rows that share a group stand for each other. A name's place counts UTF-8 bytes of the text and then the comment. A
// callee is a method's index.

/* global element, pageData */
"use strict";

const data = pageData();
const methods = data.methods || [];
const methodsByIndex = new Map(methods.map(method => [method.index, method]));
const BAND_COLORS = 6;
const ENTRY_HEIGHT = 40;

/** Of the method in view. */
let view = null;

const hex = (number, width) => number.toString(16).padStart(width, "0");
const span = (className, ...children) => element("span", {className}, ...children);
const div = (className, ...children) => element("div", {className}, ...children);
const remark = text => element("p", {className: "remark"}, text);

// Rows

function makeRow(className, groups, ...children) {
  const row = div(`row ${className}`, ...children);
  if (groups.length > 0) {
    row.classList.add("linked", `band${groups[0] % BAND_COLORS}`);
    view.groupsOfRow.set(row, groups);
  }
  for (const group of groups) {
    if (!view.rowsOfGroup.has(group)) {
      view.rowsOfGroup.set(group, []);
    }
    view.rowsOfGroup.get(group).push(row);
  }
  return row;
}

function targetName(name, callee) {
  return methodsByIndex.has(callee) ? element("a", {className: "target", href: `#${callee}`}, name)
                                    : span("target", name);
}

/** The pattern captures what may be a label. Those that the method has become links. */
function withLabels(text, pattern) {
  return text.split(pattern).map((part, index) => index % 2 === 1 && view.labels.has(part)
    ? element("a", {className: "jump", href: location.hash || "#"}, part) : part);
}

function withName(text, start, size, callee) {
  const bytes = new TextEncoder().encode(text);
  const part = (from, to) => new TextDecoder().decode(bytes.subarray(from, to));
  return [part(0, start), targetName(part(start, start + size), callee), part(start + size)];
}

function instructionRow(method, groups, [offset, bytes, text, comment = "", nameStart, nameSize, callee]) {
  const mnemonic = text.split(" ", 1)[0];
  const rest = text.slice(mnemonic.length);
  const textSize = new TextEncoder().encode(text).length;
  const label = /\b([LD]\d+)\b/;
  const operands = nameStart < textSize ? withName(rest, nameStart - mnemonic.length, nameSize, callee)
                                        : withLabels(rest, label);
  const row = makeRow("instruction", groups, span("margin", `${hex((method.rva + offset) >>> 0, 8)}  `),
                      span("bytes", `${bytes.padEnd(20)}  `), span("mnemonic", mnemonic.padEnd(5)), ...operands);
  if (comment !== "") {
    const gap = " ".repeat(Math.max(0, 28 - Math.max(mnemonic.length, 5) - rest.length));
    const parts = nameStart >= textSize ? withName(comment, nameStart - textSize, nameSize, callee)
                                        : withLabels(comment, /(?<=^|^case \d+: )([LD]\d+)(?=$|,)/);
    // A comment that says what is called stays when the others are switched off.
    row.append(span(nameStart >= textSize ? "muted" : "comment", `${gap}  ; `, ...parts));
  }
  return row;
}

function fillNative(rows, method) {
  method.code.filter(([kind]) => kind === "label").forEach(([, label]) => view.labels.set(label, null));
  let groups = [];
  for (const line of method.code) {
    const [kind, text] = line;
    if (typeof kind === "number") {
      rows.append(instructionRow(method, groups, line));
    } else if (kind === "groups") {
      groups = line.slice(1);
    } else if (kind === "label") {
      view.labels.set(text, rows.appendChild(makeRow("note label", [], `${text}:`)));
    } else if (kind !== "origin") {
      rows.append(makeRow(`note ${kind}`, [], `; ${text}`));
    }
  }
}

function origins(method) {
  return method.code.filter(([kind]) => kind === "origin").map(([, text]) => text);
}

const isAboutIl = origin => /^(Locals|No IL): /.test(origin);

function fillIl(rows, method) {
  origins(method).filter(isAboutIl).forEach(text => rows.append(remark(text)));
  const labelOf = offset => `IL_${hex(offset, 4)}`;
  method.il.forEach(([offset]) => view.labels.set(labelOf(offset), null));
  for (const [offset, text, group, callee] of method.il) {
    const opcode = text.split(" ", 1)[0];
    const operand = text.slice(opcode.length + 1);
    const parts = callee !== undefined ? [targetName(operand, callee)]
      : /^\(?IL_/.test(operand) ? withLabels(operand, /(IL_[0-9a-f]+)/) : [operand];
    const row = makeRow("instruction", group < 0 ? [] : [group], span("margin", `${labelOf(offset)}  `),
                        span("mnemonic", opcode), operand === "" ? "" : " ", ...parts);
    view.labels.set(labelOf(offset), rows.appendChild(row));
  }
}

function fillSource(rows, method) {
  origins(method).filter(text => !isAboutIl(text) && !text.startsWith("File: "))
    .forEach(text => rows.append(remark(text)));
  if (method.files.length === 0) {
    rows.append(remark("No source: no PDB gives lines for this method."));
  }
  for (const file of method.files) {
    rows.append(element("div", {className: "file", title: file.path}, file.path.split(/[/\\]/).pop()));
    if (file.note !== "") {
      rows.append(remark(file.note));
    }
    const indent = file.rows.reduce((least, [, text]) => text === "" ? least : Math.min(least, text.search(/[^ ]/)),
                                    Infinity);
    for (const [number, text, ...groups] of file.rows) {
      rows.append(makeRow("line", groups, span("margin", `${String(number).padStart(4)}  `), text.slice(indent)));
    }
  }
}

// Highlighting

/** Gives the class to the rows that stand for this one, and to no others. */
function highlight(className, row) {
  panes.querySelectorAll(`.${className}`).forEach(each => each.classList.remove(className));
  for (const group of view.groupsOfRow.get(row) || []) {
    view.rowsOfGroup.get(group).forEach(each => each.classList.add(className));
  }
}

function reveal(row) {
  const scroll = row.closest(".scroll");
  const top = row.getBoundingClientRect().top - scroll.getBoundingClientRect().top;
  if (top < 0 || top + row.offsetHeight > scroll.clientHeight) {
    scroll.scrollTop += top - scroll.clientHeight / 3;
  }
}

function pin(row) {
  highlight("pinned", row);
  for (const pane of panes.children) {
    const first = pane.querySelector(".pinned");
    if (first !== null && !pane.contains(row)) {
      reveal(first);
    }
  }
}

function onPaneClick(event) {
  if (event.target.matches("a.jump")) {
    event.preventDefault();
    const row = view.labels.get(event.target.textContent);
    panes.querySelectorAll(".arrived").forEach(each => each.classList.remove("arrived"));
    row.classList.add("arrived");
    reveal(row);
  } else if (!event.target.matches("a")) {
    pin(event.target.closest(".row"));
  }
}

// The method in view

const heading = element("div", {id: "heading"});
const panes = element("div", {id: "panes", onclick: onPaneClick});
panes.onmouseover = event => highlight("lit", event.target.closest(".row"));
panes.onmouseleave = () => highlight("lit", null);
/** So that going back from a callee returns to the call. */
const scrollPositions = new Map();

function makePane(id, title, isEmpty, fill, method) {
  const rows = div("rows code");
  fill(rows, method);
  const pane = element("section", {id, className: isEmpty ? "pane empty" : "pane"}, element("h2", {}, title),
                       div("scroll", rows));
  const before = document.getElementById(id);
  pane.style.width = before === null ? "" : before.style.width;
  return pane;
}

function fillHeading(method) {
  const facts = [method.tier, ...data.shows_addresses ? [`token ${method.token}`, `rva 0x${hex(method.rva, 1)}`] : [],
                 `${method.size} ${method.size === 1 ? "byte" : "bytes"}`, method.member && `in ${method.member}`];
  const otherBodies = methods.filter(each => each !== method && each.tier !== "" && each.name === method.name);
  heading.replaceChildren(
    element("div", {id: "name", className: "code"}, method.name), span("muted", facts.filter(Boolean).join(", ")),
    element("span", {id: "tiers"}, ...otherBodies.map(each => element("a", {href: `#${each.index}`}, each.tier))));
}

function showMethod() {
  const method = methodsByIndex.get(parseInt(location.hash.slice(1), 10)) || methods[0];
  const scrolls = () => [...panes.querySelectorAll(".scroll")];
  if (view !== null) {
    scrollPositions.set(view.method, scrolls().map(each => each.scrollTop));
  }
  view = {method, groupsOfRow: new Map(), rowsOfGroup: new Map(), labels: new Map()};
  fillHeading(method);
  panes.replaceChildren(makePane("source", "Source", method.files.length === 0, fillSource, method),
                        makePane("il", "IL", method.il.length === 0, fillIl, method),
                        makePane("native", "Native code", false, fillNative, method));
  scrolls().forEach((each, index) => (each.scrollTop = (scrollPositions.get(method) || [])[index] || 0));
  const top = listed.indexOf(method) * ENTRY_HEIGHT;
  if (top >= 0 && (top < scroller.scrollTop || top + ENTRY_HEIGHT > scroller.scrollTop + scroller.clientHeight)) {
    scroller.scrollTop = top - scroller.clientHeight / 3;
  }
  drawList();
}

// The list of methods, of which only the part in sight is drawn

const search = element("input", {type: "search", placeholder: "Find a method", ariaLabel: "Find a method"});
const count = element("div", {id: "count", className: "muted"});
const list = element("div", {id: "methods"});
const scroller = element("div", {id: "scroller", onscroll: drawList}, list);
let listed = methods;

function drawList() {
  const first = Math.floor(scroller.scrollTop / ENTRY_HEIGHT);
  const inSight = listed.slice(first, first + Math.ceil(screen.height / ENTRY_HEIGHT) + 30);
  list.replaceChildren(...inSight.map((method, index) => {
    const {from_member: name, owner: type} = method;
    const entry = element("a", {href: `#${method.index}`, title: method.name}, div("", name),
                          div("muted", element("bdi", {}, method.tier === "" ? type : `${type}, ${method.tier}`)));
    entry.classList.toggle("current", view !== null && method === view.method);
    entry.style.top = `${(first + index) * ENTRY_HEIGHT}px`;
    return entry;
  }));
}

/** Each word must be in the signature. Letter case matters only if there is a capital. */
function filterList() {
  const words = search.value.split(/\s+/);
  const fold = search.value === search.value.toLowerCase() ? text => text.toLowerCase() : text => text;
  listed = methods.filter(method => words.every(word => fold(method.name).includes(word)));
  count.textContent = `${listed.length === methods.length ? "" : `${listed.length} of `}${methods.length} methods`;
  list.style.height = `${listed.length * ENTRY_HEIGHT}px`;
  scroller.scrollTop = 0;
  drawList();
}

function makeSwitch(name, title, checked, disabled = false) {
  const box = element("input", {type: "checkbox", id: `show-${name}`, checked, disabled});
  box.onchange = () => document.body.classList.toggle(`no-${name}`, !box.checked);
  box.onchange();
  return element("label", {}, box, ` ${title}`);
}

function start() {
  const target = data.image ? `${data.image.os}-${data.image.architecture}, ${data.image.release || ""}` : "";
  const switches = element("div", {id: "switches"}, makeSwitch("addresses", "Addresses", data.shows_addresses),
                           makeSwitch("bytes", "Bytes", false, !data.has_bytes),
                           makeSwitch("positions", "Positions", true), makeSwitch("gc", "GC", true),
                           makeSwitch("unwind", "Unwind headers", true), makeSwitch("comments", "Comments", true));
  document.body.prepend(element("header", {}, element("h1", {}, document.title), span("muted", target), switches));
  if (methods.length === 0) {
    document.body.append(remark("There are no methods to show."));
    return;
  }
  document.body.append(element("main", {}, element("nav", {hidden: methods.length === 1}, search, count, scroller),
                               element("article", {}, heading, panes)));
  search.oninput = filterList;
  search.onkeydown = event => {
    if (event.key === "Enter" && listed.length > 0) {
      location.hash = listed[0].index;
    }
  };
  window.onhashchange = showMethod;
  filterList();
  showMethod();
}

start();
