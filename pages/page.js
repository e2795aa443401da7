// What the scripts of every page share. Text from an input goes into a page only as text, never through innerHTML.

/* exported element, pageData */
"use strict";

/** A new element with those properties, such as className. A child that is a string stays text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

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
