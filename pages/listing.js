// The page of `disasm --format html`. Its address has `method` and `search`, and those of the view of code.
/* global address, CodeView, commas, counted, element, linkTo, List, Name, pageData, searchBox, span */
"use strict";

const data = pageData();
const methods = data.methods ?? [];
const methodsByIndex = new Map(methods.map(method => [method.index, method]));

const addressOf = method => ({method: method.index, row: null});

const list = new List({
  id: "methods",
  label: "Methods",
  cells: method => [method.name.lines()],
  open: method => address.go(addressOf(method)),
  reach: method => address.amend(addressOf(method)),
});
const search = searchBox(list);
const count = element("div", {id: "count", className: "muted"});
const code = new CodeView({
  hasAddresses: data.has_addresses,
  hasBytes: data.has_bytes,
  addressOfCallee: index => methodsByIndex.has(index) ? {method: index} : null,
});
let found = {text: null, methods};

function headingOf(method) {
  const facts = [...data.has_addresses ? [`token ${method.token}`, `rva 0x${method.rva.toString(16)}`] : [],
    counted(method.size, "byte"), method.member && `in ${method.member}`];
  const otherBodies = methods.filter(each => each !== method && each.tier !== "" && each.declared === method.declared);
  return [method.name.heading(), span("muted", facts.filter(Boolean).join(", ")),
    element("span", {id: "tiers"}, ...otherBodies.map(each => linkTo(addressOf(each), each.tier)))];
}

function draw() {
  const query = search.query();
  if (query.text !== found.text) {
    found = {text: query.text, methods: query.find(methods, method => method.name)};
  }
  const method = methodsByIndex.get(address.index("method")) ?? methods[0];
  const some = query.isEmpty ? "" : `${commas(found.methods.length)} of `;
  count.textContent = some + counted(methods.length, "method");
  list.show(found.text, found.methods, method);
  code.show(method, () => headingOf(method));
}

function start() {
  const target = data.image ? `${data.image.os}-${data.image.architecture}, ${data.image.release ?? ""}` : "";
  document.body.prepend(element("header", {}, element("h1", {}, document.title), span("muted", target)));
  if (methods.length === 0) {
    document.body.append(element("p", {className: "remark"}, "There are no methods to show."));
    return;
  }
  for (const method of methods) {
    method.declared = method.name[0];
    method.name = new Name(method.name).qualify(method.tier && `[${method.tier}]`);
  }
  const nav = element("nav", {hidden: methods.length === 1}, search, count, list.element);
  document.body.append(element("main", {}, nav, code.element));
  address.watch(draw);
}

start();
