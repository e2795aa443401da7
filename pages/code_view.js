// One method's source, IL and native code. report/code_view.cpp writes its rows, as lists:
//
//     code      [offset, bytes, mnemonic, operands, comment?]
//               [kind, text], an annotation; an origin also has its topic
//               ["groups", group...] and ["context", number], for the instructions that follow
//               ["samples", count], for the next one
//     il        [offset, group or -1, opcode, operand, link?]
//     source    [number, text, group...]
//     contexts  [name, parent?]: the method itself, and each that was inlined
//
// Rows that share a group stand for each other. Operands and a comment are text, or [before, target, after, link?]. A
// link is a method's index, or "label". The address has the row that is pinned, and each switch that is not as usual.
/* global address, div, element, movedBy, Name, percentOf, span */
/* exported CodeView */
"use strict";

const remark = text => element("p", {className: "remark"}, text);
const hex = (number, width) => number.toString(16).padStart(width, "0");
const ilLabel = offset => `IL_${hex(offset, 4)}`;

/** The elements of one method. */
class CodeRows {
  static #bandColours = 6;
  /** For each pane, its element and its rows. */
  panes = {};
  /** Of each row: its pane, its index there, its groups, its samples and its inline context. */
  facts = new Map();
  rowsOfGroup = new Map();
  labels = new Map();
  #method;
  #options;
  #contexts;
  /** Instructions with samples, by group. */
  #sampled = new Map();

  constructor(method, options) {
    // One whose code cannot be found has a diagnostic, and an empty record.
    this.#method = {code: [], il: [], files: [], ...method};
    this.#options = options;
    this.#contexts = (method.contexts ?? []).map(([name, parent]) => ({name: new Name(name), parent}));
    this.#fillNative(this.#pane("native"));
    this.#fillIl(this.#pane("il"));
    this.#fillSource(this.#pane("source"));
  }

  /** The inlinees that a context lies in, from itself outwards. */
  inlinees(context) {
    const chain = [];
    for (let at = context; at > 0; at = this.#contexts[at].parent) {
      chain.push({context: at, name: this.#contexts[at].name});
    }
    return chain;
  }

  #pane(id) {
    return this.panes[id] = {id, element: div("rows code"), rows: []};
  }

  #add(pane, className, {groups = [], samples = 0, context = 0}, ...children) {
    const row = div(`row ${className}`, ...children);
    if (this.#method.samples > 0) {
      const share = span("share", samples > 0 ? percentOf(samples, this.#method.samples) : "");
      share.style.setProperty("--heat", Math.sqrt(samples / this.#method.samples));
      row.prepend(share);
    }
    if (groups.length > 0) {
      row.classList.add("linked", `band${groups[0] % CodeRows.#bandColours}`);
    }
    groups.forEach(group => CodeRows.#listIn(this.rowsOfGroup, group).push(row));
    this.facts.set(row, {pane, index: pane.rows.length, groups, samples, context});
    pane.rows.push(pane.element.appendChild(row));
    return row;
  }

  static #listIn(map, key) {
    return map.get(key) ?? map.set(key, []).get(key);
  }

  #link(text, link) {
    if (link === "label") {
      return element("a", {className: "jump", href: address.with({}), tabIndex: -1}, text);
    }
    const changes = link === undefined ? null : this.#options.addressOfCallee(link);
    if (changes === null) {
      return span("target", text);
    }
    const href = address.with({...changes, row: null});
    return element("a", {className: "target", href, tabIndex: -1, changes}, text);
  }

  #withTarget(text) {
    return typeof text === "string" ? [text] : [text[0], this.#link(text[1], text[3]), text[2]];
  }

  #instruction([offset, bytes, mnemonic, operands, comment]) {
    const {rva} = this.#method;
    const parts = [span("margin", rva === undefined ? "" : `${hex((rva + offset) >>> 0, 8)}  `),
      span("bytes", bytes && `${bytes.padEnd(20)}  `), span("mnemonic", mnemonic.padEnd(5)),
      ...this.#withTarget(operands)];
    if (comment !== undefined) {
      const width = Math.max(mnemonic.length, 5) + [operands].flat().slice(0, 3).join("").length;
      // A comment that says what is called stays when the others are switched off.
      const isName = typeof comment !== "string" && comment[3] !== "label";
      parts.push(span(isName ? "muted" : "comment", `${" ".repeat(Math.max(0, 28 - width))}  ; `,
        ...this.#withTarget(comment)));
    }
    return parts;
  }

  #fillNative(pane) {
    const state = {groups: [], samples: 0, context: 0};
    for (const line of this.#method.code) {
      const [kind, value] = line;
      if (typeof kind === "number") {
        const row = this.#add(pane, "instruction", state, ...this.#instruction(line));
        (state.samples > 0 ? state.groups : []).forEach(group => CodeRows.#listIn(this.#sampled, group).push(row));
        state.samples = 0;
      } else if (kind === "groups") {
        state.groups = line.slice(1);
      } else if (kind === "samples") {
        state.samples = value;
      } else if (kind === "context") {
        state.context = value;
        this.#noteInlinees(pane, value);
      } else if (kind === "label") {
        this.labels.set(value, this.#add(pane, "note label", {}, `${value}:`));
      } else if (kind !== "origin" || this.#options.onlyNative) {
        this.#add(pane, `note ${kind}`, {}, `; ${value}`);
      }
    }
  }

  #noteInlinees(pane, context) {
    const names = this.inlinees(context).map(each => each.name);
    const text = context === 0 ? "end of inlined code" : `inlined ${names.map(name => name.brief).join(" in ")}`;
    this.#add(pane, "note inlined", {context}, `; ${text}`).title = names.map(name => name.whole).join("\n");
  }

  #addOrigins(pane, topic) {
    this.#method.code.filter(line => line[0] === "origin" && line[2] === topic)
      .forEach(([, text]) => pane.element.append(remark(text)));
  }

  /** Gives the samples of some groups' instructions, each only once, so that a column adds up. */
  #sampleCounter() {
    const counted = new Set();
    return groups => groups.flatMap(group => this.#sampled.get(group) ?? [])
      .reduce((sum, row) => sum + (counted.has(row) ? 0 : (counted.add(row), this.facts.get(row).samples)), 0);
  }

  #fillIl(pane) {
    this.#addOrigins(pane, "il");
    const samplesOf = this.#sampleCounter();
    for (const [offset, group, opcode, operand, link] of this.#method.il) {
      const groups = group < 0 ? [] : [group];
      const parts = link === undefined ? [operand]
        : link === "label" ? operand.split(/(\w+)/).map((part, index) => index % 2 ? this.#link(part, link) : part)
          : [this.#link(operand, link)];
      this.labels.set(ilLabel(offset), this.#add(pane, "instruction", {groups, samples: samplesOf(groups)},
        span("margin", `${ilLabel(offset)}  `), span("mnemonic", opcode), operand && " ", ...parts));
    }
  }

  #fillSource(pane) {
    this.#addOrigins(pane, "source");
    if (this.#method.files.length === 0) {
      pane.element.append(remark("No source: no PDB gives lines for this method."));
    }
    // An inlinee's line and the line that calls it both have its samples.
    const counters = new Map();
    const samplesOf = groups => {
      const key = groups.some(group => group >= this.#method.pieces);
      return (counters.get(key) ?? counters.set(key, this.#sampleCounter()).get(key))(groups);
    };
    for (const file of this.#method.files) {
      pane.element.append(element("div", {className: "file", title: file.path}, file.path.split(/[/\\]/).pop()),
        file.note && remark(file.note));
      const indent = file.rows.reduce(
        (least, [, text]) => text === "" ? least : Math.min(least, text.length - text.trimStart().length), Infinity);
      for (const [number, text, ...groups] of file.rows) {
        this.#add(pane, "line", {groups, samples: samplesOf(groups)},
          span("margin", `${String(number).padStart(4)}  `), text.slice(indent));
      }
    }
  }
}

class CodeView {
  static #titles = {source: "Source", il: "IL", native: "Native code"};
  #options;
  #switches = [];
  #heading = element("div", {id: "heading"});
  #panes = element("div", {id: "panes"});
  #scrollers = {};
  #method = null;
  #rows = null;
  #pinned = null;
  #inlinee = null;
  /** By method, so that going back from a callee returns to the call. */
  #scrollPositions = new WeakMap();

  /**
   * `addressOfCallee(index)` gives the changes that open a method, or null. `close()`, if there is one, is
   * for a button. The switches that `hidden` names start off.
   */
  constructor(options) {
    this.#options = {addressOfCallee: () => null, ...options};
    const {onlyNative, hasAddresses, hasBytes, close, hidden = []} = options;
    const switches = [...onlyNative ? [] : Object.entries(CodeView.#titles),
      ...hasAddresses ? [["addresses", "Addresses"]] : [], ...hasBytes ? [["bytes", "Bytes"]] : [],
      ["positions", "Positions"], ["gc", "GC"], ["unwind", "Unwind"], ["comments", "Comments"]];
    const bar = element("div", {id: "switches"},
      ...switches.map(([name, title]) => this.#makeSwitch(name, title, name !== "bytes" && !hidden.includes(name))));
    if (close) {
      bar.append(element("button", {id: "close", onclick: close}, "Close"));
    }
    for (const id of onlyNative ? ["native"] : Object.keys(CodeView.#titles)) {
      const ariaLabel = CodeView.#titles[id];
      this.#scrollers[id] = element("div", {className: "scroll", tabIndex: 0, role: "group", ariaLabel,
        onkeydown: event => this.#onKey(event, this.#rows.panes[id])});
      const title = element("h3", {hidden: Boolean(onlyNative)}, ariaLabel);
      (id === "native" ? this.#panes : this.#panes.firstChild ?? this.#panes.appendChild(div("origins")))
        .append(element("section", {id, className: "pane"}, title, this.#scrollers[id]));
    }
    this.#panes.onclick = event => this.#onClick(event);
    this.#panes.onmouseover = event => this.#highlight("lit", event.target.closest(".row"));
    this.#panes.onmouseleave = () => this.#highlight("lit", null);
    this.element = element("article", {className: "code-view"}, div("top", this.#heading, bar), this.#panes);
  }

  /** `heading()` gives the elements above the code. The code of `inlinee`, a whole name, is marked. */
  show(method, heading, inlinee = null) {
    for (const [name, box, isUsual] of this.#switches) {
      box.checked = isUsual !== (address.get(name) !== "");
      this.element.classList.toggle(`no-${name}`, !box.checked);
    }
    const isAnother = method !== this.#method;
    if (isAnother) {
      this.#fill(method);
    }
    if (isAnother || inlinee !== this.#inlinee) {
      this.#heading.replaceChildren(...heading());
      this.#markInlinee(inlinee);
    }
    const [pane, index] = address.get("row").split("-");
    this.#pin(Object.hasOwn(this.#scrollers, pane) ? this.#rows.panes[pane].rows[Number(index)] : undefined);
  }

  #makeSwitch(name, title, isUsual) {
    const box = element("input", {type: "checkbox", id: `show-${name}`});
    box.onchange = () => address.amend({[name]: box.checked === isUsual ? null : box.checked ? "on" : "off"});
    this.#switches.push([name, box, isUsual]);
    return element("label", {}, box, ` ${title}`);
  }

  #fill(method) {
    const scrollers = Object.entries(this.#scrollers);
    if (this.#method !== null) {
      this.#scrollPositions.set(this.#method, scrollers.map(([, each]) => each.scrollTop));
    }
    this.#method = method;
    this.#rows = new CodeRows(method, this.#options);
    this.#pinned = null;
    this.element.classList.toggle("sampled", method.samples > 0);
    for (const [id, scroller] of scrollers) {
      scroller.replaceChildren(this.#rows.panes[id].element);
      scroller.parentNode.classList.toggle("empty", this.#rows.panes[id].rows.length === 0);
    }
    scrollers.forEach(([, each], index) => each.scrollTo(0, this.#scrollPositions.get(method)?.[index] ?? 0));
  }

  /** Goes to its hottest instruction too, or without an inlinee to the hottest of all. */
  #markInlinee(inlinee) {
    this.#inlinee = inlinee;
    let hottest = null;
    for (const row of this.#rows.panes.native.rows) {
      const {context, samples} = this.#rows.facts.get(row);
      const isMarked = inlinee !== null && this.#rows.inlinees(context).some(each => each.name.whole === inlinee);
      row.classList.toggle("marked", isMarked);
      if ((isMarked || inlinee === null) && samples > (this.#rows.facts.get(hottest)?.samples ?? (isMarked ? -1 : 0))) {
        hottest = row;
      }
    }
    if (hottest !== null && address.get("row") === "") {
      this.#revealWithKin(hottest);
    }
  }

  #kin(row) {
    return (this.#rows?.facts.get(row)?.groups ?? []).flatMap(group => this.#rows.rowsOfGroup.get(group));
  }

  /** Gives the class to the rows that stand for this one, and to no others. */
  #highlight(className, row) {
    this.#panes.querySelectorAll(`.${className}`).forEach(each => each.classList.remove(className));
    this.#kin(row).forEach(each => each.classList.add(className));
  }

  #pin(row = null) {
    if (row !== this.#pinned) {
      this.#pinned?.classList.remove("cursor");
      this.#pinned = row;
      this.#highlight("pinned", row);
      if (row !== null) {
        row.classList.add("cursor");
        this.#revealWithKin(row);
      }
    }
  }

  #revealWithKin(row) {
    // An inlinee's own line says more than the line that calls it, and its group comes last.
    const kin = this.#rows.facts.get(row).groups.toReversed().flatMap(group => this.#rows.rowsOfGroup.get(group));
    for (const scroller of Object.values(this.#scrollers)) {
      const shown = [row, ...kin].find(each => scroller.contains(each));
      const top = shown?.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
      if (shown?.offsetHeight > 0 && (top < 0 || top + shown.offsetHeight > scroller.clientHeight)) {
        scroller.scrollTop += top - scroller.clientHeight / 3;
      }
    }
  }

  #addressOf(row) {
    const facts = this.#rows.facts.get(row);
    return {row: facts ? `${facts.pane.id}-${facts.index}` : null};
  }

  #follow(link) {
    address.amend(this.#addressOf(link.closest(".row")));
    address.go(link.changes ? {...link.changes, row: null} : this.#addressOf(this.#rows.labels.get(link.textContent)));
  }

  #onClick(event) {
    if (!event.target.matches("a")) {
      if (event.target.closest(".rows")) {
        address.amend(this.#addressOf(event.target.closest(".row")));
      }
    } else if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      this.#follow(event.target);
    }
  }

  #onKey(event, pane) {
    const rows = pane.rows.filter(row => row.checkVisibility());
    const isHere = rows.includes(this.#pinned);
    const scroller = this.#scrollers[pane.id];
    // The keyboard starts from what stands for the pinned row, or else from what is in sight.
    const start = isHere ? this.#pinned : this.#kin(this.#pinned).find(row => rows.includes(row)) ??
      rows.find(row => row.getBoundingClientRect().top >= scroller.getBoundingClientRect().top);
    const rowsInPage = Math.floor(scroller.clientHeight / (start?.offsetHeight || 1));
    const index = movedBy(event, rows.indexOf(start), rows.length, rowsInPage);
    if (index !== null) {
      address.amend(this.#addressOf(isHere || !event.key.startsWith("Arrow") ? rows[index] : start));
    } else if (event.key === "Enter" && isHere && start.querySelector("a") !== null) {
      this.#follow(start.querySelector("a"));
    }
  }
}
