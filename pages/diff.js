// The page of `diff`. The command has made every ranking, for each metric. The address has `metric`, `files` and
// `ranking` for the two that are shown, `file`, `search` and `method`.
/* global address, choice, commas, div, element, List, Name, PackedList, pageData, searchBox, sideBySide, signed, span,
   unpack */
"use strict";

const STATUS_WORDS = {added: "added", removed: "removed", lost: "no longer precompiled", gained: "newly precompiled",
  il: "IL only", same: "same code", unchecked: "not fully checked"};
const STATUS_REMARKS = {
  same: "Its code is the same. To compare its tables too, make the page with --debug-info or --gc.",
  unchecked: "No difference shows, but what it refers to is not at hand.",
};

const data = pageData();
const listings = new PackedList(data.listings ?? []);
/** For each: [name, tiers, base name, file, status, listing or -1], and then base and new for each metric. */
let methods = [];
const names = [];
const summaries = [];
/** What is on the screen. */
const shown = {metric: null, filter: null, filtered: [], others: null, method: undefined};

const nameOf = method => names[method] ??= new Name(methods[method][0]).qualify(methods[method][1]);
const measuresOf = (method, metric) => methods[method].slice(6 + 2 * metric, 8 + 2 * metric);

function factsOf(method) {
  const [, , baseName, file, status, listing] = methods[method];
  return {baseName, file: data.files[file], status, listing};
}

const metricChoice = choice("metric", "Metric", metric => address.go({metric, method: null}));
const othersChoice = choice("files-ranking", "Ranking of files", files => address.go({files}));
const rankingChoice = choice("ranking", "Ranking of methods", ranking => address.go({ranking, method: null}));
const fileChoice = choice("file", "File", file => address.go({file, method: null}));
const othersList = new List({id: "files", label: "Files", rowHeight: 22, cells: otherCells,
  open: ([file]) => shown.others.is_of_files &&
    address.go({file: file === address.get("file") ? null : file, ranking: null, method: null})});
const methodList = new List({id: "methods", label: "Methods", cells: methodCells,
  open: method => address.go({method}), reach: method => address.amend({method})});
const search = searchBox(methodList, {ranking: null, method: null});
const summaryView = element("div", {id: "summary", tabIndex: 0, role: "group", ariaLabel: "Summary"});
const othersView = element("div", {id: "of-files"}, div("controls", othersChoice), othersList.element);
const heading = div("top");
const listingView = element("div", {id: "listing", tabIndex: 0, role: "group", ariaLabel: "Listings"});

// Rows

const trendOf = change => change > 0 ? "up" : change < 0 ? "down" : "muted";

/** Rounded as the text report does. */
function percentChange(base, now) {
  const hundredths = Math.round(Math.abs(now - base) * 1e4 / base);
  return base === now || base === 0 ? "" : `${now > base ? "+" : "-"}${(hundredths / 100).toFixed(2)}%`;
}

function otherCells([name, base, now]) {
  // An assembly that lost its code is no saving.
  const trend = `number ${shown.others.is_of_files ? trendOf(now - base) : ""}`;
  const numbers = [span(`change ${trend}`, signed(now - base)), span(trend, percentChange(base, now))];
  return [element("div", {className: "name", title: name}, name), ...shown.others.has_numbers ? numbers : []];
}

function methodCells(method) {
  const {file, status} = factsOf(method);
  const [base, now] = measuresOf(method, shown.metric);
  // Code that is left to the JIT is no saving.
  const trend = status === "lost" ? "up" : trendOf(now - base);
  const numbers = div("number", div(trend, span("change", signed(now - base)), " ", percentChange(base, now)),
    div("number sizes muted", `${commas(base)} → ${commas(now)}`));
  const hasCode = measuresOf(method, 0).some(size => size > 0);
  return [nameOf(method).lines(STATUS_WORDS[status], file), ...hasCode ? [numbers] : []];
}

// The parts of the page

function drawSummary({totals, sentences, failures}) {
  const cell = (className, text) => element("td", {className}, text);
  const row = ([label, base, now]) => element("tr", {}, cell("", label), cell("", commas(base)), cell("", commas(now)),
    cell(trendOf(now - base), signed(now - base)), cell(trendOf(now - base), percentChange(base, now)));
  const head = element("tr", {}, ...["", "Base", "New", "Change", "Percent"].map(each => element("th", {}, each)));
  summaryView.replaceChildren(...failures.map(text => element("p", {className: "over"}, text)),
    element("table", {id: "totals"}, head, ...totals.map(row)), ...sentences.map(text => element("p", {}, text)));
}

/** Offers those that have rows. Gives the index of the one in the address, or else of the first that has numbers. */
function offerRankings(select, key, rankings, rowsOf) {
  const offered = [...rankings.keys()].filter(index => rowsOf(index)?.length > 0);
  const chosen = offered.includes(address.index(key)) ? address.index(key)
    : offered.find(index => rankings[index].has_numbers) ?? offered[0];
  select.offer(offered.map(index => [index, `${rankings[index].title} (${commas(rowsOf(index).length)})`]), chosen);
  select.disabled = offered.length === 0;
  return chosen;
}

function drawOthers(rankings) {
  const index = offerRankings(othersChoice, "files", rankings, each => rankings[each].rows);
  othersView.hidden = index === undefined;
  if (index !== undefined) {
    shown.others = rankings[index];
    const chosen = shown.others.rows.find(([name]) => shown.others.is_of_files && name === address.get("file"));
    othersList.show(`${shown.metric} ${index}`, shown.others.rows, chosen);
  }
}

/** Gives the method to show. */
function drawMethods(rankings) {
  const query = search.query();
  const file = data.files.includes(address.get("file")) ? address.get("file") : "";
  const filter = JSON.stringify([shown.metric, file, query.text]);
  // A search looks through all the rankings at once, unless one is chosen.
  const all = {title: "All that are found"};
  const offered = [...rankings, all];
  if (filter !== shown.filter) {
    const fileIndex = data.files.indexOf(file);
    const narrow = rows => query.find(rows.filter(method => file === "" || methods[method][3] === fileIndex), nameOf);
    const everyMethod = () => rankings.flatMap(ranking => ranking.is_reordering ? [] : ranking.methods ?? []);
    shown.filter = filter;
    shown.filtered = [...rankings.map(ranking => narrow(ranking.methods ?? [])),
      query.isEmpty ? [] : narrow(everyMethod())];
  }
  let index = offerRankings(rankingChoice, "ranking", offered, each => shown.filtered[each]);
  if (!query.isEmpty && index !== address.index("ranking")) {
    rankingChoice.value = index = rankings.length;
  }
  fileChoice.offer([["", "All files"], ...data.files.map(name => [name, name])], file);
  const rows = shown.filtered[index] ?? [];
  const method = address.index("method", methods.length) ?? rows[0] ?? null;
  methodList.show(`${filter} ${index}`, rows, method);
  return method;
}

async function drawMethod(method, isStale) {
  if (method === null) {
    const isNarrowed = address.get("search") + address.get("file") !== "";
    heading.replaceChildren(span("muted", isNarrowed ? "No such method differs." : "No method differs."));
    listingView.replaceChildren();
    shown.method = method;
    return;
  }
  const {baseName, file, status, listing} = factsOf(method);
  const [lines] = await listings.load(listing < 0 ? [] : [listing]);
  if (isStale()) {
    return;
  }
  const measures = data.metrics.flatMap(({label}, metric) => {
    const [base, now] = measuresOf(method, metric);
    return base !== now || (metric === 0 && base > 0) ? [`${label} ${commas(base)} → ${commas(now)}`] : [];
  });
  const facts = [STATUS_WORDS[status], ...measures, file, baseName && `was ${baseName}`];
  const remarks = [STATUS_REMARKS[status],
    !lines && "This page has no listing of it. Make the page with a PATTERN, or with --listings all."];
  heading.replaceChildren(nameOf(method).heading(), div("facts muted", facts.filter(Boolean).join(" · ")));
  listingView.replaceChildren(...remarks.filter(Boolean).map(text => element("p", {className: "remark"}, text)),
    lines ? sideBySide(lines) : "");
  listingView.scrollTop = 0;
  shown.method = method;
}

async function draw(isStale) {
  const indexOf = option => data.metrics.findIndex(each => each.option === option);
  const metric = indexOf(address.get("metric")) < 0 ? indexOf(data.metric) : indexOf(address.get("metric"));
  const summary = await (summaries[metric] ??= unpack(data.metrics[metric].summary));
  if (isStale()) {
    return;
  }
  if (metric !== shown.metric) {
    shown.metric = metric;
    metricChoice.offer(data.metrics.map(({option, label}) => [option, label]), data.metrics[metric].option);
    drawSummary(summary);
  }
  drawOthers(summary.rankings);
  const method = drawMethods(summary.rankings);
  if (method !== shown.method) {
    await drawMethod(method, isStale);
  }
}

async function start() {
  document.body.ariaBusy = true;
  methods = await new PackedList(data.methods).loadAll();
  fileChoice.hidden = data.files.length === 0;
  document.body.append(
    element("header", {}, element("h1", {}, data.base, span("muted", " → "), data.new), metricChoice),
    element("main", {},
      element("nav", {}, element("section", {id: "overview"}, summaryView, othersView),
        element("section", {id: "ranked"}, div("controls", search, fileChoice), div("controls", rankingChoice),
          methodList.element)),
      element("article", {}, heading, listingView)));
  address.watch(draw);
}

// A run that failed has only its diagnostics.
if (data.metrics) {
  start();
}
