// Two listings side by side, from the lines of a unified diff.
/* global commas, element */
/* exported sideBySide */
"use strict";

const CONTEXT = 4;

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
  if (end - start < CONTEXT || (isFirst && isLast)) {
    lines.forEach(line => body.append(sameRow(line)));
    return;
  }
  const unfold = element("button", {}, `${commas(end - start)} unchanged lines`);
  const fold = element("tr", {className: "fold"}, element("td", {colSpan: 2}, unfold));
  unfold.onclick = () => {
    fold.closest("[tabindex]").focus({preventScroll: true});
    lines.slice(start, end).forEach(line => fold.before(sameRow(line)));
    fold.remove();
  };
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
