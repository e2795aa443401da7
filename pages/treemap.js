// The treemap of `size`. Only cells large enough to see are laid out, so the cost of a view does not grow with the
// input. The address holds the view, as #FOCUS or #FOCUS/METHOD, which makes links and the browser's history work.

/* global d3, element, pageData */
"use strict";

const deepestCell = 3;
/** In square pixels. */
const smallestCell = 180;
const smallestParent = 3600;
const longestTable = 500;

const data = pageData();
/** By their numbers. The first stands for everything. */
const groups = [];
const view = {focus: null, method: null, words: []};
let hasBase = false;

const crumbs = element("nav", {});
const search = element("input", {id: "search", type: "search", placeholder: "Search names", ariaLabel: "Search names"});
const map = element("div", {id: "map"});
const panel = element("aside", {});
const footer = element("footer", {});

function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).text();
}

async function listingOf(number) {
  let index = number;
  const chunk = data.listings.find(each => (index -= each.count) < 0);
  return (await unpack(chunk.packed)).split("\f")[index + chunk.count];
}

/** `levels` starts with that of the group's children. */
function addGroup(group, parent, levels) {
  Object.assign(group, {number: groups.length, parent, shown: group.size});
  groups.push(group);
  const below = levels.slice(levels[0] === "instance" && group.name === "[not generic]" ? 1 : 0);
  const rest = below.slice(1);
  for (const child of group.groups) {
    child.level = below[0];
    addGroup(child, group, rest);
  }
}

// Text

const commas = number => number.toLocaleString("en-US");
const signed = number => (number > 0 ? "+" : "") + commas(number);
const isOurs = group => /^\[[^\]]*\]$/.test(group.name);

function roughly(bytes) {
  const [unit, name] = bytes >= 1e6 ? [1e6, "MB"] : [1e3, "kB"];
  return bytes < 1e3 ? `${bytes} B` : `${(bytes / unit).toFixed(bytes < 100 * unit ? 1 : 0)} ${name}`;
}

/** Without what its place in the map already says. */
function shortName(group) {
  if (isOurs(group) || !["type", "method", "generic", "instance"].includes(group.level)) {
    return group.name;
  }
  const prefix = group.parent.name + ".";
  const own = group.name.startsWith(prefix) ? group.name.slice(prefix.length) : null;
  return own !== null && group.level === "type" ? own : (own ?? group.name).replace(/(?<![\w.])(\w+\.)+/g, "");
}

/** Namespaces and assemblies differ at their ends, so they lose their starts. */
function fittedName(group, width) {
  const characterWidth = 7.5;
  const parts = shortName(group).split(".");
  const count = parts.length;
  while (["assembly", "namespace"].includes(group.level) && !isOurs(group) && parts.length > 1 &&
      parts.join(".").length * characterWidth > width) {
    parts.shift();
  }
  return (parts.length < count ? "…" : "") + parts.join(".");
}

function summary(group) {
  const facts = [`${commas(group.shown)} bytes`, `${(100 * group.shown / (groups[0].size || 1)).toFixed(2)}% of all`];
  if (group.shown !== group.size) {
    return `${facts.join(", ")}, found in ${group.name}`;
  }
  if (hasBase) {
    facts.push(`${signed(group.growth)} since the base`);
  }
  if (group.code > 0) {
    facts.push(`${commas(group.code)} of code in ${commas(group.methods)} method${group.methods === 1 ? "" : "s"}`);
  }
  return `${facts.join(", ")}: ${group.name}`;
}

/** A method opens where it is. Anything else is zoomed to, or to as near as has parts. */
function addressOf(group) {
  if (group.compiled) {
    return `#${view.focus.number}/${group.number}`;
  }
  return `#${(group.groups.length > 0 ? group : group.parent ?? group).number}`;
}

// Search

/** Sets how many of each group's bytes are in groups whose names have all the words. */
function filter() {
  for (const group of groups) {
    group.lowered = group.lowered ?? group.name.toLowerCase();
    group.isFound = group.parent ?
      group.parent.isFound || view.words.every(word => group.lowered.includes(word)) : view.words.length === 0;
    group.shown = group.isFound ? group.size : 0;
  }
  for (let index = groups.length - 1; index > 0; --index) {
    const group = groups[index];
    group.parent.shown += group.parent.isFound ? 0 : group.shown;
  }
}

function outermostFound(group) {
  return group.groups.flatMap(child => child.isFound ? [child] : outermostFound(child));
}

// The map

/** The group as a tree of cells, each with `area` times its bytes in pixels. Those too small to see become one. */
function cellsOf(group, area, depth) {
  const cell = {group, bytes: group.shown};
  if (depth === deepestCell || (depth > 0 && (group.shown * area < smallestParent || group.compiled))) {
    return cell;
  }
  const children = group.groups.filter(child => child.shown > 0).sort((left, right) => right.shown - left.shown);
  const large = children.filter((child, index) => child.shown * area >= smallestCell || (depth === 0 && index < 1000));
  const bytes = large.reduce((rest, child) => rest - child.shown, group.shown);
  if (large.length > 0 && (depth === 0 || bytes < group.shown / 2)) {
    cell.children = large.map(child => cellsOf(child, area, depth + 1));
    if (bytes > 0) {
      cell.children.push({group, bytes, smaller: children.length - large.length});
    }
  }
  return cell;
}

/** With a base, red for growth and green for shrinking. Otherwise a hue for each of the outermost cells. */
function colourOf(node) {
  const {group} = node.data;
  if (hasBase) {
    const change = Math.min(Math.abs(group.growth) / (group.base_size || 1), 1);
    return [group.growth > 0 ? 4 : 140, group.growth === 0 ? 0 : 15 + 55 * Math.sqrt(change)];
  }
  const outermost = node.ancestors().at(-2) ?? node;
  const place = outermost.parent?.children.indexOf(outermost) ?? 0;
  return [(210 + 137.5 * place) % 360, isOurs(group) && !node.children ? 4 : 42];
}

function cellElement(node) {
  const {group, bytes, smaller} = node.data;
  const [width, height] = [node.x1 - node.x0, node.y1 - node.y0];
  const href = smaller ? `#${group.number}` : addressOf(group);
  const cell = element("a", {className: "cell", href, tabIndex: -1});
  cell.dataset.group = group.number;
  cell.classList.toggle("parent", Boolean(node.children));
  cell.classList.toggle("selected", group === view.method);
  const [hue, saturation] = colourOf(node);
  cell.style.cssText = `left: ${node.x0}px; top: ${node.y0}px; width: ${width}px; height: ${height}px; ` +
    `--hue: ${hue}; --saturation: ${saturation}%; --depth: ${node.depth - 1}`;
  if (width >= 36 && height >= 16) {
    cell.append(smaller ? `${commas(smaller)} smaller` : fittedName(group, width));
    if (node.children || (height >= 32 && width >= 52)) {
      cell.append(element("span", {className: "amount"}, ` ${roughly(bytes)}`));
    }
  }
  return cell;
}

function drawMap() {
  const size = [map.clientWidth, map.clientHeight];
  const root = d3.hierarchy(cellsOf(view.focus, size[0] * size[1] / (view.focus.shown || 1), 0))
    .sum(cell => cell.children ? 0 : cell.bytes);
  const margin = node => node.depth > 0 ? 2 : 0;
  d3.treemap().size(size).tile(d3.treemapSquarify.ratio(1.4)).round(true).paddingInner(1).paddingOuter(margin)
    .paddingTop(node => node.depth > 0 && node.y1 - node.y0 >= 36 ? 18 : margin(node))(root);
  map.replaceChildren(...root.descendants().slice(1).map(cellElement));
}

// The panel

function drawTable() {
  const isSearch = !view.focus.isFound;
  const all = isSearch ? outermostFound(view.focus).sort((left, right) => right.size - left.size) : view.focus.groups;
  const row = group => {
    const name = isSearch ? group.name : shortName(group);
    const opens = group.compiled || group.groups.length > 0 || isSearch;
    const made = element("tr", {},
      element("td", {className: "name"}, opens ? element("a", {href: addressOf(group)}, name) : name),
      element("td", {}, commas(group.size)),
      element("td", {className: "muted"},
        hasBase ? signed(group.growth) : `${(100 * group.size / (view.focus.shown || 1)).toFixed(1)}%`));
    made.dataset.group = group.number;
    return made;
  };
  const headings = [isSearch ? `${commas(all.length)} found` : "Name", "Bytes", hasBase ? "Growth" : "Share"];
  panel.replaceChildren(element("table", {},
    element("thead", {}, element("tr", {}, ...headings.map(heading => element("th", {}, heading)))),
    element("tbody", {}, ...all.slice(0, longestTable).map(row))));
  if (all.length > longestTable) {
    panel.append(element("p", {className: "muted"}, `Search to reach the other ${commas(all.length - longestTable)}.`));
  }
}

function lineElement(line) {
  const span = (className, text) => element("span", {className}, text);
  const instruction = /^( +\S+)(.*?)( {2}; .*)?$/.exec(line);
  if (instruction) {
    return element("div", {}, span("mnemonic", instruction[1]), instruction[2], span("remark", instruction[3] ?? ""));
  }
  return element("div", {className: line.startsWith(";") ? "muted" : "label"}, line);
}

async function drawListing() {
  const {method} = view;
  const listings = await Promise.all(method.compiled.map(listingOf));
  if (method !== view.method) {
    return;
  }
  const code = element("pre", {});
  listings.join("").trimEnd().split("\n").forEach(line => code.append(lineElement(line || " ")));
  const close = element("a", {id: "close", href: `#${view.focus.number}`}, "Close");
  panel.replaceChildren(element("header", {}, element("h2", {}, method.name), close), code);
}

// The page

/** A level with only one group is not worth a click. */
function home() {
  let group = groups[0];
  while (group.groups.length === 1 && group.groups[0].groups.length > 0 && !group.groups[0].compiled) {
    group = group.groups[0];
  }
  return group;
}

function draw() {
  const [focus, method] = location.hash.slice(1).split("/").map(number => /^\d+$/.test(number) ? groups[number] : null);
  view.focus = focus ?? home();
  view.method = method?.compiled ? method : null;
  const path = [];
  for (let group = view.focus; group; group = group.parent) {
    path.unshift(element("a", {href: `#${group.number}`}, shortName(group)));
  }
  crumbs.replaceChildren(...path);
  footer.textContent = summary(view.method ?? view.focus);
  panel.classList.toggle("open", view.method !== null);
  panel.scrollTo(0, 0);
  drawMap();
  view.method ? drawListing() : drawTable();
}

function onSearch() {
  view.words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  filter();
  history.replaceState(null, "", `#${home().number}`);
  draw();
}

function onKey(event) {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && event.target !== search) {
    location.hash = (view.method ? view.focus : view.focus.parent ?? view.focus).number;
  }
}

async function start() {
  const sizes = JSON.parse(await unpack(data.packed));
  const total = key => sizes.groups.reduce((sum, group) => sum + group[key], 0);
  hasBase = "base_file_size" in sizes;
  addGroup({name: "All", size: sizes.file_size, growth: total("growth"), code: total("code"), methods: total("methods"),
    groups: sizes.groups}, null, sizes.by);
  filter();
  const legend = hasBase ? [element("span", {className: "muted"}, "Red grew, green shrank")] : [];
  const main = element("main", {}, map, panel);
  const header = element("header", {}, element("h1", {}, document.title), crumbs, ...legend, search);
  document.body.append(header, main, footer);
  main.addEventListener("mouseover", event => {
    const number = event.target.closest("[data-group]")?.dataset.group;
    footer.textContent = summary(groups[number] ?? view.method ?? view.focus);
  });
  search.addEventListener("input", onSearch);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", draw);
  addEventListener("resize", drawMap);
  draw();
}

if (data.packed) {
  start();
}
