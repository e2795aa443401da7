// The treemap of `size`. Only cells large enough to see are laid out and named, so the cost of a view does not grow
// with the input. A group is a number, and the first stands for everything. The address has `focus`, `skip` for the
// largest of its children that are left out, `method`, `body` and `search`.
/* global address, CodeView, commas, counted, d3, div, element, linkTo, List, Name, PackedList, pageData, percentOf,
   searchBox, signed, span, unpack */
"use strict";

const CLOSED = {method: null, body: null, row: null};
const deepestCell = 3;
const mostCells = 1000;
/** In square pixels. */
const smallestCell = 180;
const smallestParent = 3600;

const data = pageData();
/** For each group: [name, rank, bytes of code, methods, listing...]. */
const details = new PackedList(data.details ?? []);
const listings = new PackedList(data.listings ?? []);
/** Columns by group: level, children (their count), size and perhaps base, and then parent and firstChild. */
let tree = null;
const names = [];
let filter = null;
let view = null;

const crumbs = element("nav", {ariaLabel: "Path"});
const map = element("div", {id: "map"});
const footer = element("footer", {});
const tableHead = div("list-head");
const table = new List({id: "groups", label: "Groups", cells: rowCells, open: openGroup, point: showSummary});
const search = searchBox(table, {...CLOSED, focus: null, skip: null});
const code = new CodeView({onlyNative: true, close: goUp});

// Groups

const childrenOf = group => Array.from({length: tree.children[group]}, (_, index) => tree.firstChild[group] + index);
const nameOf = group => names[group] ??= new Name(details.at(group)[0]);
const listingsOf = group => details.at(group).slice(4);
const growthOf = group => tree.size[group] - tree.base[group];
/** None for a group that is ours and not the program's. */
const levelOf = group => data.levels[tree.level[group]];
/** Namespaces and assemblies differ at their ends, so they lose their starts. */
const isDotted = group => ["assembly", "namespace"].includes(levelOf(group));

function linkTree() {
  const count = tree.size.length;
  Object.assign(tree, {parent: new Int32Array(count).fill(-1), firstChild: new Uint32Array(count)});
  for (let group = 0, next = 1; group < count; group++) {
    tree.firstChild[group] = next;
    tree.parent.fill(group, next, next += tree.children[group]);
  }
}

function pathTo(group) {
  return group < 0 ? [] : [...pathTo(tree.parent[group]), group];
}

/** A level with only one group is not worth a click. */
function home() {
  let group = 0;
  while (tree.children[group] === 1 && tree.children[tree.firstChild[group]] > 0 &&
      levelOf(tree.firstChild[group]) !== "method") {
    group = tree.firstChild[group];
  }
  return group;
}

// Text

function roughly(bytes) {
  const [unit, name] = bytes >= 1e6 ? [1e6, "MB"] : [1e3, "kB"];
  return bytes < 1e3 ? `${bytes} B` : `${(bytes / unit).toFixed(bytes < 100 * unit ? 1 : 0)} ${name}`;
}

/** Without what its place in the map already says. */
function labelOf(group) {
  const [name, parent] = [nameOf(group), tree.parent[group]];
  const [level, parentLevel] = [levelOf(group), levelOf(parent)];
  if (level === "instance" || (level === "method" && parentLevel === "definition")) {
    return name.instance;
  }
  if (level === "method" || level === "definition") {
    return [name.type, name.member].includes(nameOf(parent).member) ? name.own : `${name.type}.${name.own}`;
  }
  return name.short;
}

function summaryOf(group) {
  const [, , codeSize, methods] = details.at(group);
  const [size, shown] = [tree.size[group], filter.size[group]];
  const facts = [counted(shown, "byte"), `${(100 * shown / (tree.size[0] || 1)).toFixed(2)}% of all`];
  if (shown !== size) {
    return `${facts.join(", ")}, found in ${nameOf(group).whole}`;
  }
  if (tree.base) {
    facts.push(`${signed(growthOf(group))} since the base`);
  }
  if (codeSize > 0) {
    facts.push(`${commas(codeSize)} of code in ${counted(methods, "method")}`);
  }
  return `${facts.join(", ")}: ${nameOf(group).whole}`;
}

function showSummary(group) {
  footer.textContent = summaryOf(group ?? view.method ?? view.focus);
}

/** A method opens where it is. Anything else is zoomed to, or to as near as has parts. */
function addressOf(group) {
  if (listingsOf(group).length > 0) {
    return {...CLOSED, method: group};
  }
  return {...CLOSED, focus: tree.children[group] > 0 ? group : Math.max(0, tree.parent[group]), skip: null};
}

function openGroup(group) {
  address.go(addressOf(group));
}

function goUp() {
  if (view.method !== null) {
    address.go(CLOSED);
    table.element.focus();
  } else {
    address.go({focus: view.skip > 0 ? view.focus : Math.max(0, tree.parent[view.focus]), skip: null});
  }
}

// Search

/** How many of each group's bytes are in groups that match, and which groups are the results. */
function filterBy(query) {
  const count = tree.size.length;
  if (query.isEmpty) {
    return {query, size: tree.size, base: tree.base, isFound: new Uint8Array(count).fill(1)};
  }
  const isFound = new Uint8Array(count);
  const results = [];
  for (let group = 1; group < count; group++) {
    const parent = tree.parent[group];
    const matches = query.matches(nameOf(group));
    isFound[group] = isFound[parent] || matches;
    // What lies in a result is one too only if it is named exactly, and is more than an instance of it.
    if (matches && (!isFound[parent] || (query.namesMember(nameOf(group)) && !query.namesMember(nameOf(parent))))) {
      results.push(group);
    }
  }
  const found = column => {
    const bytes = Float64Array.from(column, (size, group) => isFound[group] ? size : 0);
    for (let group = count - 1; group > 0; group--) {
      bytes[tree.parent[group]] += isFound[tree.parent[group]] ? 0 : bytes[group];
    }
    return bytes;
  };
  results.sort((left, right) => details.at(left)[1] - details.at(right)[1]);
  return {query, size: found(tree.size), base: tree.base && found(tree.base), isFound,
    results: query.find(results, nameOf)};
}

// The map

const childrenByArea = group => childrenOf(group).filter(child => view.bytes[child] > 0)
  .sort((left, right) => view.bytes[right] - view.bytes[left]);
const bytesOf = groups => groups.reduce((sum, group) => sum + view.bytes[group], 0);

/** The group as a tree of cells, each with `area` times its bytes in pixels. Those too small to see become one. */
function cellsOf(group, area, depth) {
  const cell = {group, bytes: view.bytes[group]};
  if (depth === deepestCell || (depth > 0 && (cell.bytes * area < smallestParent || levelOf(group) === "method"))) {
    return cell;
  }
  const skip = depth === 0 ? view.skip : 0;
  const children = childrenByArea(group).slice(skip);
  const large = children.filter((child, index) => depth === 0 ? index < mostCells
    : view.bytes[child] * area >= smallestCell);
  const rest = {group, bytes: bytesOf(children.slice(large.length)), smaller: children.length - large.length,
    skip: skip + large.length};
  if (large.length > 0 && (depth === 0 || rest.bytes < cell.bytes / 2)) {
    cell.children = large.map(child => cellsOf(child, area, depth + 1));
    if (rest.smaller > 0) {
      cell.children.push(rest.smaller === 1 ? cellsOf(children.at(-1), area, deepestCell) : rest);
    }
  }
  return cell;
}

function layOut() {
  const size = [map.clientWidth, map.clientHeight];
  const area = size[0] * size[1] / (bytesOf(childrenByArea(view.focus).slice(view.skip)) || 1);
  const root = d3.hierarchy(cellsOf(view.focus, area, 0)).sum(cell => cell.children ? 0 : cell.bytes);
  const margin = node => node.depth > 0 ? 2 : 0;
  d3.treemap().size(size).tile(d3.treemapSquarify.ratio(1.4)).round(true).paddingInner(1).paddingOuter(margin)
    .paddingTop(node => node.depth > 0 && node.y1 - node.y0 >= 36 ? 18 : margin(node))(root);
  return root.descendants().slice(1);
}

/** With a base, red for growth and green for shrinking. Otherwise a hue for each of the outermost cells. */
function colourOf(node) {
  const {group, smaller} = node.data;
  if (tree.base) {
    const growth = smaller ? 0 : growthOf(group);
    const change = Math.min(Math.abs(growth) / (tree.base[group] || 1), 1);
    return [growth > 0 ? 4 : 140, growth === 0 ? 0 : 15 + 55 * Math.sqrt(change)];
  }
  const outermost = node.ancestors().at(-2);
  const place = outermost.parent.children.indexOf(outermost);
  return [(210 + 137.5 * place) % 360, levelOf(group) === undefined && !node.children ? 4 : 42];
}

function cellElement(node) {
  const {group, bytes, smaller, skip} = node.data;
  const [width, height] = [node.x1 - node.x0, node.y1 - node.y0];
  const changes = smaller ? {...CLOSED, focus: group, skip} : addressOf(group);
  const title = smaller ? `${counted(bytes, "byte")} in ${commas(smaller)} smaller groups of ${nameOf(group).whole}`
    : nameOf(group).whole;
  const cell = element("div", {className: "cell", title, onclick: () => address.go(changes),
    onmouseover: () => (footer.textContent = smaller ? title : summaryOf(group))});
  cell.classList.toggle("parent", Boolean(node.children));
  cell.classList.toggle("selected", group === view.method);
  const [hue, saturation] = colourOf(node);
  const hasAmount = node.children ? width >= 140 : height >= 32 && width >= 52;
  cell.style.cssText = `left: ${node.x0}px; top: ${node.y0}px; width: ${width}px; height: ${height}px; ` +
    `--hue: ${hue}; --saturation: ${saturation}%; --depth: ${node.depth - 1}; ` +
    `--lines: ${node.children ? 1 : Math.max(1, Math.floor((height - 3) / 14) - hasAmount)}`;
  if (width >= 36 && height >= (node.children ? 36 : 16)) {
    const label = element("bdi", {}, smaller ? `${commas(smaller)} smaller` : labelOf(group));
    cell.append(span(!smaller && isDotted(group) ? "label dotted" : "label", label));
    if (hasAmount) {
      cell.append(span("amount", roughly(bytes)));
    }
  }
  return cell;
}

// The table

function rowCells(group) {
  const name = nameOf(group);
  const [size, growth] = [tree.size[group], tree.base && growthOf(group)];
  const isInstance = !view.isSearch && labelOf(group) === name.instance && name.instance !== name.own;
  const instances = levelOf(group) === "definition" ? `in ${commas(tree.children[group])} parts` : "";
  const fate = !tree.base ? "" : size === 0 ? "removed" : tree.base[group] === 0 ? "added" : "";
  const where = view.isSearch && name.owner === "" && tree.parent[group] > 0 ? nameOf(tree.parent[group]).whole : "";
  const shown = isInstance ? new Name([name.whole, "", "", name.instance]) : name;
  const lines = shown.lines(where, instances, fate);
  lines.firstChild.classList.toggle("dotted", isDotted(group));
  return [lines, span("number", commas(size)),
    tree.base ? span(`number ${growth > 0 ? "up" : growth < 0 ? "down" : "muted"}`, signed(growth))
      : span("number muted", percentOf(size, filter.size[view.focus]))];
}

function tableGroups() {
  if (view.isSearch) {
    return filter.results.filter(group => pathTo(group).includes(view.focus));
  }
  const smaller = new Set(childrenByArea(view.focus).slice(view.skip));
  return childrenOf(view.focus).filter(group => view.skip === 0 || smaller.has(group));
}

// The page

/** The uses that made the compiler include a method. A capture has none. */
function causeOf({root, chain}) {
  if (!chain) {
    return [];
  }
  const steps = chain.map((step, index) => div("step", step, ...index === 0 ? [span("muted", `: ${root}`)] : []));
  const summary = element("summary", {}, `Why it is here: ${chain.length === 1 ? root : chain[0]}`);
  return [element("details", {className: "cause"}, summary, ...steps)];
}

async function drawListing(isStale) {
  const numbers = listingsOf(view.method);
  const body = address.index("body", numbers.length) ?? 0;
  const [listing] = await listings.load([numbers[body]]);
  const link = index => linkTo({body: index, row: null}, ` ${index + 1} `);
  const heading = () => [new Name([listing.name ?? nameOf(view.method).whole]).heading(),
    span("muted", [listing.tier, listing.code && counted(listing.size, "byte")].filter(Boolean).join(", ")),
    ...numbers.length > 1 ? [span("muted", `, body ${body + 1} of:`), ...numbers.map((_, index) => link(index))] : [],
    ...causeOf(listing)];
  if (!isStale()) {
    code.show(listing, heading);
  }
}

function drawPath() {
  const link = group => linkTo({...CLOSED, focus: group, skip: null}, labelOf(group), nameOf(group).whole);
  const notes = [view.skip > 0 && `all but the ${commas(view.skip)} largest`,
    view.bytes === filter.base && "removed, so shown as it was in the base"];
  const hadFocus = crumbs.contains(document.activeElement);
  crumbs.replaceChildren(...pathTo(view.focus).map(link), ...notes.filter(Boolean).map(note => span("muted", note)));
  if (hadFocus) {
    table.element.focus();
  }
}

async function draw(isStale) {
  const query = search.query();
  const focus = address.index("focus", tree.size.length) ?? home();
  const method = address.index("method", tree.size.length);
  await (query.isEmpty ? details.load([...pathTo(focus), ...childrenOf(focus), method ?? 0]) : details.loadAll());
  if (isStale()) {
    return;
  }
  filter = filter?.query.text === query.text ? filter : filterBy(query);
  view = {focus, skip: address.index("skip", tree.children[focus]) ?? 0, isSearch: !filter.isFound[focus],
    method: method !== null && listingsOf(method).length > 0 ? method : null,
    bytes: filter.size[focus] === 0 && filter.base?.[focus] > 0 ? filter.base : filter.size};
  code.element.hidden = view.method === null;
  drawPath();
  showSummary(null);
  const groups = tableGroups();
  tableHead.replaceChildren(span("", view.isSearch ? `${commas(groups.length)} found` : "Name"),
    span("number", "Bytes"), span("number", tree.base ? "Growth" : "Share"));
  table.show(`${focus} ${view.skip} ${query.text}`, groups, view.method);
  const cells = layOut();
  await Promise.all([details.load(cells.map(node => node.data.group)), view.method !== null && drawListing(isStale)]);
  if (!isStale()) {
    map.replaceChildren(...cells.map(cellElement));
  }
}

async function start() {
  document.body.ariaBusy = true;
  tree = await unpack(data.columns);
  linkTree();
  const legend = tree.base ? [span("muted", "Red grew, green shrank")] : [];
  document.body.append(element("header", {}, element("h1", {}, document.title), ...legend, crumbs, search),
    element("main", {}, map, element("aside", {}, tableHead, table.element)), code.element, footer);
  map.onmouseleave = () => showSummary(null);
  addEventListener("keydown", event => event.key === "Escape" && event.target !== search && view !== null && goUp());
  addEventListener("resize", () => address.redraw());
  address.watch(draw);
}

if (data.columns) {
  start();
}
