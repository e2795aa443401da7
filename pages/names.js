// Names, which come in the parts of model/short_name.h, and the search that every page has.
/* global address, div, element, span */
/* exported Name, Query, searchBox */
"use strict";

class Name {
  #lowered = null;

  /** What is not a type or a method has only its whole text. */
  constructor([whole, owner = "", type = "", member = whole, tail = "", genericArguments = "", variant = ""]) {
    Object.assign(this, {whole, owner, type, member, tail, genericArguments, variant});
  }

  /** A tier or the like, which is shown and searched with it. */
  qualify(words) {
    if (words !== "") {
      this.whole += ` ${words}`;
      this.variant = `${this.variant} ${words}`.trim();
    }
    return this;
  }

  get lowered() {
    return this.#lowered ??= this.whole.toLowerCase();
  }

  /** `Add(int) [Tier1]` */
  get own() {
    return `${this.member}${this.tail} ${this.variant}`.trimEnd();
  }

  /** `List.Add` */
  get brief() {
    return this.type === "" ? this.member : `${this.type}.${this.member}`;
  }

  /** `List<int>.Add(int) [Tier1]` */
  get short() {
    return this.owner === "" ? this.own : `${this.owner}.${this.own}`;
  }

  /** What tells it from the other instances and bodies of its definition. */
  get instance() {
    return `${this.genericArguments && `<${this.genericArguments}>`} ${this.variant}`.trim() || this.own;
  }

  /** For a list: the member first, so that no owner is too long, and then the owner and any remarks. */
  lines(...remarks) {
    const below = [this.owner, ...remarks].filter(Boolean).join(" · ");
    return element("div", {className: "name", title: this.whole},
      div("own", span("member", this.member), this.tail, this.variant && ` ${this.variant}`),
      div("owner", below && element("bdi", {}, below)));
  }

  /** For the top of a listing. However long it is, it leaves room for that. */
  heading() {
    return element("h2", {id: "name", className: "code", title: this.whole}, this.whole);
  }
}

/** Words that must all be in a name, in any letter case. Punctuation parts them, so a pasted name is found too. */
class Query {
  constructor(text) {
    this.text = text.trim().toLowerCase();
    this.words = this.text.split(/[\s.,:*()<>[\]]+/).filter(Boolean);
    this.isEmpty = this.words.length === 0;
  }

  matches(name) {
    return this.words.every(word => name.lowered.includes(word));
  }

  namesMember(name) {
    return this.words.some(word => Query.#isWord(name.member.toLowerCase(), word));
  }

  /** Those that match, exact names first. Equals keep their order. */
  find(items, nameOf) {
    if (this.isEmpty) {
      return items;
    }
    const found = items.filter(item => this.matches(nameOf(item)));
    const byDistance = Map.groupBy(found, item => this.#distance(nameOf(item)));
    return [...byDistance.keys()].sort((left, right) => left - right).flatMap(key => byDistance.get(key));
  }

  static #isWord(part, word) {
    return part === word || part === `.${word}`;
  }

  #distance(name) {
    if (name.lowered === this.text) {
      return -1;
    }
    const [member, type, owner] = [name.member, name.type, name.owner].map(part => part.toLowerCase());
    return this.words.reduce((sum, word) => {
      const places = [Query.#isWord(member, word), type === word, member.startsWith(word), type.startsWith(word),
        member.includes(word), owner.includes(word), true];
      // One exact word outweighs a better place for another.
      const place = places.indexOf(true);
      return sum + place + (place > 1 ? places.length : 0);
    }, 0);
  }
}

/**
 * The box for the address's `search`. Typing also makes the changes in `reset`. `/` goes to it from anywhere, and
 * Enter and Down lead on to the list. Its `query` brings it up to date.
 */
function searchBox(list, reset = {}) {
  const box = element("input", {id: "search", type: "search", placeholder: "Search names", ariaLabel: "Search names"});
  box.oninput = () => {
    const changes = {...reset, search: box.value};
    address.get("search") === "" ? address.go(changes) : address.amend(changes);
  };
  box.onkeydown = async event => {
    if (event.key === "Enter" || event.key === "ArrowDown") {
      event.preventDefault();
      // What was typed last may not have been searched yet.
      await address.redraw();
      list.enter(event.key === "Enter");
    }
  };
  box.query = () => {
    if (box.value !== address.get("search")) {
      box.value = address.get("search");
    }
    return new Query(box.value);
  };
  addEventListener("keydown", event => {
    if (event.key === "/" && event.target !== box) {
      event.preventDefault();
      box.select();
      box.focus();
    }
  });
  return box;
}
