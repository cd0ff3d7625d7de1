// Reads the run that the page carries, and puts its events into words.

/**
 * @typedef {"ping"|"connection"|"request"|"reply"|"notification"|"election"|"replication"} MessageKind
 * @typedef {"note"|"upset"|"fault"|"routine"|"call"|"commit"|"aside"} MarkKind
 * @typedef {"leads"|"follows"|"looks"|"down"|"waits"|"holds"|"stale"|"disconnected"} State
 *
 * @typedef {object} Run What `timeline/mod.rs` writes. Events, lanes and words are named by their positions.
 * @property {string[]} lanes
 * @property {number} pinned How many lanes are not clients'.
 * @property {[number, number, MessageKind|MarkKind, number, [number, number]?][]} events
 * @property {[number, State, number, number, number][]} spans
 * @property {{lanes: number[], from: number, to: number, kind: string, fired: boolean}[]} faults
 * @property {[number, number, number|null, number, number|null][]} nodes
 * @property {string[]} words
 * @property {number|null} violation
 * @property {number[]} landmarks
 * @property {number} started
 *
 * @typedef {object} RunEvent Times are in microseconds. A mark is its own origin.
 * @property {number} id
 * @property {number} at
 * @property {number} lane
 * @property {MessageKind|MarkKind} kind
 * @property {string} words
 * @property {boolean} isMessage
 * @property {number} fromLane
 * @property {number} sent
 */

/** @param {string} selector @returns {HTMLElement} */
function element(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * A new element. Strings among its children stay text.
 * @param {string} tag @param {string} className @param {...(Node|string)} children @returns {HTMLElement}
 */
function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @type {Run} */
const run = JSON.parse(element("#run").textContent ?? "");

/** @type {RunEvent[]} */
const events = run.events.map(([at, lane, kind, words, origin], id) => {
  const [fromLane, sent] = origin ?? [lane, at];
  return { id, at, lane, kind, words: run.words[words], isMessage: origin !== undefined, fromLane, sent };
});

/** @param {number} micros @param {number} digits @returns {string} */
function clock(micros, digits = 4) {
  return `${(micros / 1e6).toFixed(digits)}s`;
}

/** @param {RunEvent} event @returns {string} */
function sentence(event) {
  if (event.isMessage) return `${run.lanes[event.fromLane]} → ${run.lanes[event.lane]}: ${event.words}`;
  if (event.kind === "commit") return `commit for ${event.words}`;
  const isWhole = event.kind === "fault" || (event.lane === 0 && ["note", "aside"].includes(event.kind));
  return isWhole ? event.words : `${run.lanes[event.lane]} ${event.words}`;
}

/**
 * The first position below `length` that passes `test`, given that all later ones do too; else `length`.
 * @param {number} length @param {(position: number) => boolean} test @returns {number}
 */
function bisect(length, test) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {number} value @param {number} low @param {number} high @returns {number} */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
