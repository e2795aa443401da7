// The flame graph of a profile, with its root at the top. d3-flame-graph is given only the frames that are wide enough
// to see, so the cost of a view does not grow with the profile.
/* global d3, element, flamegraph */
/* exported CallTree, FlameGraph */
"use strict";

/** Some samples as a tree of frames, whose children are made when they are first asked for. */
class CallTree {
  #calls;
  /** For each call, its samples with all that it called, and the calls that it made. */
  #totals;
  #callees = new Map();

  /**
   * `calls` has the columns `caller` and `frame`, and a stack is [call, samples]. An inverted tree leads from where
   * the samples were to their callers.
   */
  constructor(calls, stacks, isInverted) {
    this.#calls = calls;
    this.#totals = new Float64Array(calls.caller.length);
    stacks.forEach(([call, samples]) => (this.#totals[call] += samples));
    for (let call = calls.caller.length - 1; call >= 0; call--) {
      const caller = calls.caller[call];
      if (this.#totals[call] > 0) {
        (this.#callees.get(caller) ?? this.#callees.set(caller, []).get(caller)).push(call);
        if (caller >= 0) {
          this.#totals[caller] += this.#totals[call];
        }
      }
    }
    const samples = CallTree.#sum(stacks);
    this.root = {frame: null, parent: null, depth: 0, samples, ...isInverted ? {stacks} : {call: -1}};
  }

  static #sum(stacks) {
    return stacks.reduce((sum, [, samples]) => sum + samples, 0);
  }

  /** The widest first. */
  childrenOf(node) {
    node.children ??= (node.stacks ? this.#callersOf(node) : this.#calleesOf(node))
      .map(child => ({...child, parent: node, depth: node.depth + 1}))
      .sort((left, right) => right.samples - left.samples || left.frame - right.frame);
    return node.children;
  }

  #calleesOf(node) {
    return (this.#callees.get(node.call) ?? [])
      .map(call => ({frame: this.#calls.frame[call], samples: this.#totals[call], call}));
  }

  #callersOf(node) {
    const byFrame = Map.groupBy(node.stacks.filter(([call]) => call >= 0), ([call]) => this.#calls.frame[call]);
    return [...byFrame].map(([frame, stacks]) => ({frame, samples: CallTree.#sum(stacks),
      stacks: stacks.map(([call, samples]) => [this.#calls.caller[call], samples])}));
  }

  /** The nodes from below the root to this one. */
  static pathTo(node) {
    const path = [];
    for (let at = node; at.parent !== null; at = at.parent) {
      path.push(at);
    }
    return path.reverse();
  }

  /** As far along the frames as the tree goes. */
  follow(frames) {
    let node = this.root;
    frames.every(frame => {
      const child = this.childrenOf(node).find(each => each.frame === frame);
      node = child ?? node;
      return child !== undefined;
    });
    return node;
  }

  /** The samples whose stacks have such a frame, each counted once. */
  samplesWith(isWanted) {
    const {caller, frame} = this.#calls;
    const isWithin = new Uint8Array(caller.length);
    let samples = 0;
    caller.forEach((above, call) => {
      isWithin[call] = isWithin[above] || isWanted(frame[call]);
      samples += isWithin[call] && !isWithin[above] ? this.#totals[call] : 0;
    });
    return samples;
  }
}

class FlameGraph {
  static #rowHeight = 18;
  /** In pixels. */
  static #narrowest = 1.5;
  /** Below the focus. Zooming in shows more. */
  static #deepest = 400;
  #options;
  #tree = null;
  #focus = null;
  #cursor = null;
  /** Of the nodes that are drawn. */
  #elements = new Map();

  /**
   * `label(node, pixels)`, `title(node)` and `kind(node)` give text. `open(node)` is for a click or Enter, and
   * `point(node)` for the one under the mouse or the cursor, or null.
   */
  constructor(options) {
    this.#options = options;
    this.element = element("div", {id: "flames", tabIndex: 0, role: "application", ariaLabel: "Flame graph",
      onkeydown: event => this.#onKey(event), onmouseleave: () => options.point(null)});
  }

  /** `classesOf(node)` gives the classes that a frame has, as a record of flags. */
  show(tree, focus, classesOf) {
    const isAnother = focus !== this.#focus;
    if (isAnother || this.element.firstChild.getAttribute("width") !== String(this.element.clientWidth)) {
      [this.#tree, this.#focus] = [tree, focus];
      const {scrollTop} = this.element;
      this.#draw();
      this.element.scrollTop = isAnother ? (focus.depth - 2) * FlameGraph.#rowHeight : scrollTop;
      this.#moveTo(focus);
    }
    for (const [node, frame] of this.#elements) {
      Object.entries(classesOf(node)).forEach(([name, isOn]) => frame.classList.toggle(name, isOn));
    }
  }

  /** In the library's form. The callers of the focus are faded, and as wide as it. */
  #visibleFrames(width) {
    const least = this.#focus.samples * FlameGraph.#narrowest / width;
    const frameOf = node => ({node, name: "", value: node.samples,
      children: node.depth - this.#focus.depth === FlameGraph.#deepest ? []
        : this.#tree.childrenOf(node).filter(child => child.samples >= least).map(frameOf)});
    let frames = frameOf(this.#focus);
    for (let node = this.#focus.parent; node !== null; node = node.parent) {
      frames = {node, name: "", value: node.samples, fade: true, children: [frames]};
    }
    return frames;
  }

  #draw() {
    const {label, title, kind, open, point} = this.#options;
    const width = this.element.clientWidth;
    const chart = flamegraph.default().width(width).cellHeight(FlameGraph.#rowHeight).inverted(true)
      .transitionDuration(0).setLabelHandler(frame => title(frame.data.node))
      .onClick(frame => open(frame.data.node)).onHover(frame => point(frame.data.node));
    this.element.replaceChildren();
    const frames = d3.select(this.element).datum(this.#visibleFrames(width)).call(chart).selectAll("g");
    // The library lets boxes grow and labels appear over time.
    const pixels = frame => (frame.x1 - frame.x0) * width;
    frames.attr("data-kind", frame => kind(frame.data.node));
    frames.select("rect").interrupt().attr("width", pixels);
    frames.select("div").interrupt().text(frame => label(frame.data.node, pixels(frame)));
    this.#elements = new Map(frames.nodes().map(frame => [d3.select(frame).datum().data.node, frame]));
  }

  #moveTo(node) {
    this.#elements.get(this.#cursor)?.classList.remove("cursor");
    this.#cursor = node;
    this.#elements.get(node).classList.add("cursor");
  }

  #onKey(event) {
    const siblings = this.#cursor.parent === null ? [] : this.#tree.childrenOf(this.#cursor.parent);
    const moves = {
      ArrowUp: () => this.#cursor.parent,
      ArrowDown: () => this.#tree.childrenOf(this.#cursor).find(child => this.#elements.has(child)),
      ArrowLeft: () => siblings[siblings.indexOf(this.#cursor) - 1],
      ArrowRight: () => siblings[siblings.indexOf(this.#cursor) + 1],
      Home: () => this.#tree.root,
    };
    if (event.key === "Enter") {
      this.#options.open(this.#cursor);
    } else if (event.key in moves && !event.altKey) {
      event.preventDefault();
      const next = moves[event.key]();
      if (this.#elements.has(next)) {
        this.#moveTo(next);
        this.#elements.get(next).scrollIntoView({block: "nearest"});
        this.#options.point(next);
      }
    }
  }
}
