// The page of `diff`, built from its JSON.

/* global element, pageData */
"use strict";

const METRICS = {
  size: "Code size",
  prolog_size: "Prolog size",
  instructions: "Instructions",
  gc_size: "GC info size",
  debug_size: "Debug info size",
  bounds: "Bounds",
  variables: "Variable ranges",
  ...("base_time" in data.totals && {time: "Time in ms"}),
};
const CONTEXT = 4;
const ROWS_AT_ONCE = 200;
/** What a row shows in place of a percentage. */
const STATUS_WORDS = {
  added: "added",
  removed: "removed",
  lost: "no longer precompiled",
  gained: "newly precompiled",
  unchecked: "not fully checked",
};
const STATUSES = ["changed", ...Object.keys(STATUS_WORDS)];

const data = pageData();
const methods = STATUSES.flatMap(status => (data[status] ?? []).map(each => ({...each, status})));
const view = {metric: data.metric, order: "change", words: [], file: null, chosen: null};

const count = number => number.toLocaleString("en-US");
const delta = (record, metric) => record[`new_${metric}`] - record[`base_${metric}`];
/** Code that is left to the JIT is no saving, so this counts it as still there. */
const withLost = (record, metric) => ({
  ...record,
  [`new_${metric}`]: record[`new_${metric}`] + record[`lost_${metric}`],
});
const signed = (number, text) => (number > 0 ? "+" : "") + text;

/** An element that acts on a click, or on Enter when it has the focus. */
function actionable(made, act) {
  made.tabIndex = 0;
  made.addEventListener("click", act);
  made.addEventListener("keydown", event => event.key === "Enter" && act());
  return made;
}

function growthRow(record, metric, name, title = name) {
  const base = record[`base_${metric}`];
  const change = delta(record, metric);
  const percent = change !== 0 && base !== 0 ? signed(change, `${(100 * change / base).toFixed(2)}%`) : "";
  const trend = {className: record.status === "lost" || change > 0 ? "up" : change === 0 ? "muted" : "down"};
  return element("tr", {},
    element("td", {}, count(base)),
    element("td", {}, count(base + change)),
    element("td", trend, signed(change, count(change))),
    element("td", trend, STATUS_WORDS[record.status] ?? (record.il_only ? "IL" : percent)),
    element("td", {title}, name));
}

function growthTable(id, subject, rows) {
  const headings = ["Base", "New", "Change", "Percent", subject].map(each => element("th", {}, each));
  return element("table", {id}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}

/** The command has ranked them in every way, as lists of indices. */
const ranked = (records, orders) => orders[view.metric][view.order].map(index => records[index]);

function titleOf(method) {
  const tiers = [method.base_tier, method.tier ?? (method.base_tier === undefined ? undefined : "")]
    .filter(tier => tier !== undefined).map(tier => tier || "ReadyToRun");
  return method.name + (tiers.length > 0 ? ` [${tiers.join(" → ")}]` : "");
}

/** Without the result and namespaces, so that a narrow column shows what tells methods apart. */
function shortTitleOf(method) {
  return titleOf({...method, name: method.short_name});
}

/** The words of a line, with those marked that lie between what it shares with the other at either end. */
function markedAgainst(line, other) {
  const [own, others] = [line, other].map(text => text.match(/\w+|\W/gu) ?? []);
  const shortest = Math.min(own.length, others.length);
  let start = 0;
  while (start < shortest && own[start] === others[start]) {
    start++;
  }
  let end = 0;
  while (start + end < shortest && own[own.length - 1 - end] === others[others.length - 1 - end]) {
    end++;
  }
  const part = (from, to) => own.slice(from, to).join("");
  const isAlike = /\w/.test(part(0, start));
  const stop = own.length - end;
  return isAlike ? [part(0, start), element("mark", {}, part(start, stop)), part(stop)] : [line];
}

function lineCell(line, other, kind) {
  if (line === undefined) {
    return element("td", {className: "gap"});
  }
  const className = kind === "same" && line.startsWith(";") ? "same note" : kind;
  return element("td", {className}, ...(kind === "same" || other === undefined ? [line] : markedAgainst(line, other)));
}

const sameRow = line => element("tr", {}, lineCell(line, line, "same"), lineCell(line, line, "same"));

function appendUnchanged(body, lines, isFirst, isLast) {
  const start = isFirst ? 0 : CONTEXT;
  const end = lines.length - (isLast ? 0 : CONTEXT);
  if (end - start < CONTEXT) {
    body.append(...lines.map(sameRow));
    return;
  }
  const fold = element("tr", {className: "fold"}, element("td", {colSpan: 2}, `${count(end - start)} unchanged lines`));
  actionable(fold, () => {
    lines.slice(start, end).forEach(line => fold.before(sameRow(line)));
    fold.remove();
  });
  body.append(...lines.slice(0, start).map(sameRow), fold, ...lines.slice(end).map(sameRow));
}

function sideBySide(listing) {
  const body = element("tbody");
  let next = 0;
  const take = mark => {
    const lines = [];
    while (listing[next]?.[0] === mark) {
      lines.push(listing[next++].slice(1));
    }
    return lines;
  };
  while (next < listing.length) {
    const isFirst = next === 0;
    appendUnchanged(body, take(" "), isFirst, next === listing.length);
    const [olds, news] = [take("-"), take("+")];
    for (let row = 0; row < Math.max(olds.length, news.length); row++) {
      const cells = [lineCell(olds[row], news[row], "removed"), lineCell(news[row], olds[row], "added")];
      body.append(element("tr", {}, ...cells));
    }
  }
  const head = element("thead", {}, element("tr", {}, element("th", {}, "Base"), element("th", {}, "New")));
  return element("table", {className: "sides code"}, head, body);
}

function showMethod(method, row) {
  view.chosen = method;
  document.querySelector("#methods .chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  const facts = Object.keys(METRICS).filter(metric => metric === "size" || delta(method, metric) !== 0)
    .map(metric => `${METRICS[metric]} ${count(method[`base_${metric}`])} → ${count(method[`new_${metric}`])}`);
  const origin = [STATUS_WORDS[method.status], method.file, method.base_name && `was ${method.base_name}`]
    .filter(Boolean);
  const noListing = method.status === "unchecked" ? "No difference shows, but what it refers to is not at hand."
    : "This page has no listing of it. Make the page with a PATTERN, or with --listings all.";
  const article = document.querySelector("article");
  article.replaceChildren(
    element("h2", {}, titleOf(method)),
    element("p", {className: "muted"}, [...facts, ...origin].join(" · ")),
    method.listing ? sideBySide(method.listing) : element("p", {}, noListing));
  article.scrollTop = 0;
}

function methodRow(method) {
  const row = growthRow(method, view.metric, shortTitleOf(method), titleOf(method));
  row.classList.toggle("chosen", method === view.chosen);
  row.lastChild.classList.toggle("muted", !method.listing);
  return actionable(row, () => showMethod(method, row));
}

function fileRow(file) {
  const row = growthRow(file, view.metric, file.name);
  row.classList.toggle("chosen", file.name === view.file);
  return actionable(row, () => {
    view.file = view.file === file.name ? null : file.name;
    showLists();
  });
}

function showLists() {
  const files = ranked(data.files, data.file_orders)
    .map(file => (file.status === "lost" ? file : withLost(file, view.metric)));
  const shown = ranked(methods, data.method_orders)
    .filter(method => (view.file === null || method.file === view.file) &&
                      view.words.every(word => method.name.toLowerCase().includes(word)));
  const table = growthTable("methods", "Method", []);
  const more = element("button", {id: "more"});
  const addRows = () => {
    const body = table.tBodies[0];
    body.append(...shown.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(methodRow));
    more.textContent = `Show more of ${count(shown.length)}`;
    more.hidden = body.rows.length === shown.length;
  };
  more.addEventListener("click", addRows);
  addRows();
  const ofFiles = element("details", {open: document.querySelector("#lists details")?.open ?? files.length <= 12},
    element("summary", {}, `Files that differ: ${files.length} of ${data.files.length}`),
    growthTable("files", "File", files.map(fileRow)));
  document.getElementById("lists").replaceChildren(...(files.length > 0 ? [ofFiles] : []), table, more);
}

function choice(id, labels) {
  const options = Object.entries(labels).map(([value, label]) => element("option", {value}, label));
  const select = element("select", {id, ariaLabel: id}, ...options);
  select.value = view[id];
  select.addEventListener("change", () => {
    view[id] = select.value;
    showLists();
  });
  return select;
}

function budgetLines() {
  const {growth, allowed} = data.budget;
  const isOver = growth > allowed;
  const lines = [element("p", {id: "budget", className: isOver ? "over" : ""},
    `${METRICS[data.metric]} is ${isOver ? "over" : "within"} its budget of ${signed(allowed, count(allowed))}.`)];
  if (data.lost_assemblies.length > 0) {
    lines.push(element("p", {className: "over"}, "No budget allows an assembly to lose its native code."));
  }
  return lines;
}

/** What differs in whole assemblies, images and files. */
function wholeDifferences() {
  const list = (id, title, items) => (items.length === 0 ? [] : [
    element("h2", {}, title), element("ul", {id}, ...items.map(item => element("li", {}, item)))]);
  const parts = [
    ...list("lost", "Assemblies no longer precompiled", data.lost_assemblies.map(each => `${each.file}: ${each.name}`)),
    ...list("conditions", "Conditions for all the code of an image", data.image_conditions.flatMap(each => [
      ...each.removed.map(text => `${each.file}: was: ${text}`),
      ...each.added.map(text => `${each.file}: now: ${text}`)]))];
  const others = data.other_files;
  if (others.length > 0) {
    parts.push(element("details", {open: others.length <= 12},
      element("summary", {},
        `IL-only and other files that differ: ${others.length} of ${others.length + data.other_files_unchanged}`),
      growthTable("others", "File", others.map(file => growthRow(file, "size", file.name)))));
  }
  return parts;
}

function summary() {
  const rows = Object.entries(METRICS).map(([metric, label]) => growthRow(data.totals, metric, label));
  const label = METRICS[data.metric];
  if (data.lost.length > 0) {
    rows.push(growthRow(withLost(data.totals, data.metric), data.metric, `${label}, counting the lost code`));
  }
  if (methods.length > data.changed.length + data.unchecked.length) {
    rows.push(growthRow(data.totals_in_both, data.metric, `${label} of the methods in both`));
  }
  const counts = STATUSES.filter(status => ["changed", "added", "removed"].includes(status) || data[status].length > 0)
    .map(status => `${count(data[status].length)} ${STATUS_WORDS[status] ?? status}`);
  const unchanged = count(data.unchanged + data.unchanged_il_only);
  return [element("h2", {}, "Totals"), growthTable("totals", "Metric", rows), ...(data.budget ? budgetLines() : []),
    ...wholeDifferences(), element("h2", {id: "counts"}, `Methods: ${counts.join(", ")}, ${unchanged} unchanged`)];
}

function showPage() {
  const search = element("input", {type: "search", id: "search", placeholder: "Filter by name"});
  search.addEventListener("input", () => {
    view.words = search.value.toLowerCase().split(/[\s*]+/);
    showLists();
  });
  const orders = {change: "Largest change", growth: "Regressions", shrinkage: "Improvements", percent: "By percentage"};
  const controls = element("div", {className: "controls"}, search, choice("metric", METRICS), choice("order", orders));
  document.body.append(
    element("header", {}, element("h1", {}, data.base, element("span", {className: "muted"}, " → "), data.new)),
    element("main", {}, element("nav", {}, ...summary(), controls, element("div", {id: "lists"})),
      element("article", {}, element("p", {className: "muted"}, "No method differs."))));
  showLists();
  document.querySelector("#methods tbody tr")?.click();
}

// A run that failed has only its diagnostics.
if (data.totals) {
  showPage();
}
