// The page of `profile`. A frame is twice its function's index, plus one if it was inlined. The address has `thread`,
// `inverted`, `focus` as the frames that lead to it, `ranking`, `search`, `function`, `body`, and `line` as a
// place in that ranking.
/* global address, CallTree, choice, CodeView, counted, div, element, FlameGraph, List, Name, PackedList, pageData,
   percentOf, searchBox, span, unpack */
"use strict";

const KINDS = {managed: "Managed", inlined: "Inlined", runtime: "Runtime", native: "Other native", kernel: "Kernel"};
const CLOSED = {function: null, body: null, row: null, line: null};

const data = pageData();
const listings = new PackedList(data.listings ?? []);
/** What report/profile/profile_page.cpp packs. */
let profile = null;
let functions = [];
const shown = {treeKey: null, tree: null, focus: null, query: null, isFound: [], function: null};

const flames = new FlameGraph({label: frameLabel, title: frameSummary, kind: frameKind, open: openFrame,
  point: node => showStatus(node && frameSummary(node))});
const list = new List({id: "functions", label: "Ranking", cells: rowCells,
  open: row => row.function && openRow(row),
  point: row => showStatus(row?.function?.name.whole)});
const search = searchBox(list);
const rankingChoice = choice("ranking", "Ranking", ranking => address.go({ranking}));
const threadChoice = choice("thread", "Thread", thread => address.go({thread, focus: null}));
const invert = element("input", {id: "inverted", type: "checkbox",
  onchange: () => address.go({inverted: invert.checked ? "on" : null, focus: null})});
const bodyChoice = choice("body", "Body", body => address.go({body, row: null}));
const listHead = div("list-head");
const footer = element("footer", {});
const code = new CodeView({hasAddresses: true, hidden: ["addresses", "positions", "gc", "unwind"], close: goUp,
  addressOfCallee: body => ({function: profile.bodies[body][0], body})});

// Frames

const functionOf = node => functions[node.frame >> 1];
const isInlined = node => node.frame % 2 === 1;
const focusOf = node => CallTree.pathTo(node).map(each => each.frame).join(".");

function frameKind(node) {
  return node.frame === null ? "root" : isInlined(node) ? "inlined" : functionOf(node).kind;
}

function frameLabel(node, pixels) {
  if (node.frame === null) {
    return "All";
  }
  const characterWidth = 6.5;
  const {name} = functionOf(node);
  const label = name.brief + (isInlined(node) ? " (inlined)" : "");
  return name.brief.length * characterWidth < pixels ? label : name.member;
}

function frameSummary(node) {
  const share = `${percentOf(node.samples, shown.tree.root.samples)}, ${counted(node.samples, "sample")}`;
  if (node.frame === null) {
    return share;
  }
  const {name, library} = functionOf(node);
  return `${share}${isInlined(node) ? ", inlined" : ""}${library && `, ${library}`}: ${name.whole}`;
}

/** An inlinee opens in a body of the method that it was inlined into here, if its path tells which. */
function openFrame(node) {
  const {index = null, bodies = []} = node.frame === null ? {} : functionOf(node);
  let host = node;
  while (host.frame !== null && isInlined(host) && !invert.checked) {
    host = host.parent;
  }
  const body = bodies.find(each => profile.bodies[each][0] === host.frame >> 1) ?? null;
  address.go({...CLOSED, focus: focusOf(node), function: index, body});
}

function goUp() {
  if (shown.function?.bodies.length > 0) {
    address.go(CLOSED);
    if (!document.activeElement.matches("#flames, .list")) {
      flames.element.focus();
    }
  } else {
    address.go({...CLOSED, focus: focusOf(shown.focus.parent ?? shown.focus)});
  }
}

function showStatus(text) {
  if (text || shown.query.isEmpty) {
    footer.textContent = text || data.caveat;
  } else {
    shown.found ??= shown.tree.samplesWith(frame => shown.isFound[frame >> 1]);
    footer.textContent = `${percentOf(shown.found, shown.tree.root.samples)} of the samples have a frame that matches`;
  }
  footer.title = footer.textContent;
}

// Rankings

function rowCells(row) {
  const shares = row.samples.map(samples => span("number", percentOf(samples, data.samples)));
  if (!row.function) {
    return [div("name", row.text), ...shares];
  }
  const {name, library, inlined, total} = row.function;
  const inlining = inlined > 0 && (inlined === total ? "inlined" : "partly inlined");
  return [name.lines(row.text, !name.whole.startsWith(library) && library, inlining), ...shares];
}

/** A line of source opens pinned. */
async function openRow({function: {index, bodies}, line = null, file, number}) {
  const [listing] = await listings.load(line === null ? [] : bodies.slice(0, 1));
  const place = (listing?.files ?? [])
    .flatMap(({path, rows}) => rows.map(([each]) => each === number && path.endsWith(file))).indexOf(true);
  address.go({...CLOSED, function: index, line, row: place < 0 ? null : `source-${place}`});
}

function makeRankings() {
  const ofFunction = index => ({function: functions[index], samples: [functions[index].self, functions[index].total]});
  return [
    {title: "Methods, by their own time", columns: ["Self", "Total"], rows: profile.by_self.map(ofFunction)},
    {title: "Managed methods, with what they call", columns: ["Self", "Total"], rows: profile.by_total.map(ofFunction)},
    {title: "Lines", columns: ["Self"],
      rows: profile.lines.map(([index, file, number, self], line) =>
        ({function: functions[index], line, file, number, text: `${file}:${number}`, samples: [self]}))},
    {title: "Kinds of code", columns: ["Share"],
      rows: profile.parts.map(([text, samples]) => ({text, samples: [samples]}))},
  ];
}

function drawRanking() {
  const index = address.index("ranking", profile.rankings.length) ?? 0;
  const {columns, rows} = profile.rankings[index];
  const found = shown.query.find(rows, row => row.function?.name ?? new Name([row.text]));
  rankingChoice.offer(profile.rankings.map(({title}, each) => [each, title]), index);
  listHead.replaceChildren(span("", threadChoice.value === "" ? "" : "Of all threads"),
    ...columns.map(title => span("number", title)));
  const chosen = found.find(row => row.function === shown.function &&
    (row.line === undefined || row.line === address.index("line")));
  list.show(`${index} ${shown.query.text}`, found, chosen);
}

// The page

function chooseTree() {
  const thread = address.index("thread", profile.threads.length);
  const threadLabel = ([, id, name, samples]) => `${percentOf(samples, data.samples)} ${name} ${id || ""}`;
  threadChoice.offer([["", "All threads"], ...profile.threads.map(each => [each[0], threadLabel(each)])], thread ?? "");
  invert.checked = address.get("inverted") !== "";
  if (shown.treeKey !== `${thread} ${invert.checked}`) {
    const stacks = profile.stacks.filter(stack => thread === null || stack[2] === thread);
    Object.assign(shown, {treeKey: `${thread} ${invert.checked}`, found: null,
      tree: new CallTree(profile.calls, stacks, invert.checked)});
  }
  shown.focus = shown.tree.follow(address.get("focus").split(".").filter(Boolean).map(Number));
}

async function drawCode(isStale) {
  const {index, name, bodies} = shown.function;
  const body = bodies.includes(address.index("body")) ? address.index("body") : bodies[0];
  const [listing] = await listings.load([body]);
  if (isStale()) {
    return;
  }
  const [host, , self] = profile.bodies[body];
  const bodyLabel = each => {
    const [owner, tier, samples] = profile.bodies[each];
    return `${percentOf(samples, data.samples)} ${tier || "ReadyToRun"} ${functions[owner].name.short}`;
  };
  bodyChoice.offer(bodies.map(each => [each, bodyLabel(each)]), body);
  const shares = self > 0 ? `Shares are of this body's ${counted(self, "sample")}.`
    : "All its samples are in what it calls.";
  const heading = () => [name.heading(),
    div("facts muted", host === index ? "Body" : "Inlined, and marked green, in", bodyChoice, span("", shares))];
  code.show(listing, heading, host === index ? null : name.whole);
}

async function draw(isStale) {
  const query = search.query();
  if (query.text !== shown.query?.text) {
    const isFound = functions.map(each => !query.isEmpty && query.matches(each.name));
    Object.assign(shown, {query, isFound, found: null});
  }
  chooseTree();
  shown.function = functions[address.index("function")] ?? null;
  code.element.hidden = !(shown.function?.bodies.length > 0);
  drawRanking();
  flames.show(shown.tree, shown.focus, node => ({found: node.frame !== null && shown.isFound[node.frame >> 1],
    chosen: node.frame !== null && functionOf(node) === shown.function}));
  showStatus(null);
  if (!code.element.hidden) {
    await drawCode(isStale);
  }
}

async function start() {
  document.body.ariaBusy = true;
  profile = await unpack(data.profile);
  functions = profile.functions.map(([name, library, kind, self, total, inlined, ...bodies], index) =>
    ({index, name: new Name(name), library, kind, self, total, inlined, bodies}));
  profile.rankings = makeRankings();
  const swatch = ([kind, label]) => {
    const made = span("swatch", label);
    made.dataset.kind = kind;
    return made;
  };
  document.body.append(
    element("header", {}, element("h1", {}, document.title), element("span", {id: "summary"}, data.summary)),
    div("toolbar", threadChoice, element("label", {}, invert, " Inverted"),
      span("legend", ...Object.entries(KINDS).map(swatch)), search),
    element("main", {}, flames.element, element("aside", {}, rankingChoice, listHead, list.element)),
    code.element, footer);
  addEventListener("keydown", event => event.key === "Escape" && event.target !== search && goUp());
  addEventListener("resize", () => address.redraw());
  address.watch(draw);
}

// A run that failed has only its diagnostics.
if (data.profile) {
  start();
}
