// Fills the lists beside the picture: the key events, the events around the selected one, and the tree.

const NEIGHBOURS = 30;
const MOST_NODES = 1000;

/** @param {RunEvent} event @param {View} view @returns {HTMLElement} */
function eventRow(event, view) {
  const row = make("button", "event", make("time", "", clock(event.at)), make("span", "", sentence(event)));
  row.dataset.event = String(event.id);
  row.classList.toggle("violation", event.id === run.violation);
  if (event.id === view.selected) row.ariaCurrent = "true";
  return row;
}

/** @param {HTMLElement} list @param {HTMLElement[]} rows */
function fillList(list, rows) {
  list.replaceChildren(...rows);
  const current = rows.find((row) => row.ariaCurrent);
  if (current) list.scrollTop = current.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
}

/** The committed tree just after an event, each node under its parent. @param {number} id @returns {HTMLElement[]} */
function treeRows(id) {
  const alive = run.nodes.filter(([, , , from, to]) => from <= id && (to === null || id < to));
  // No path holds a NUL, and it sorts before all else.
  const sorted = alive.map((node) => ({ node, key: run.words[node[0]].replaceAll("/", "\0") }));
  sorted.sort((a, b) => (a.key < b.key ? -1 : 1));
  const paths = new Set(alive.map(([path]) => run.words[path]));
  const rows = sorted.slice(0, MOST_NODES).map(({ node: [pathId, data, owner, from] }) => {
    const path = run.words[pathId];
    const parent = path.slice(0, path.lastIndexOf("/"));
    const isNested = paths.has(parent);
    const row = make("p", from === id && id > 0 ? "changed" : "");
    row.append(make("code", "", isNested ? path.slice(parent.length + 1) : path));
    if (isNested) row.style.paddingLeft = `${10 + 14 * Math.min(8, parent.split("/").length - 1)}px`;
    if (owner !== null) row.append(make("span", "dim", ` owned by ${run.lanes[owner]}`));
    if (run.words[data] !== "") row.append(" = ", make("code", "data", run.words[data]));
    return row;
  });
  if (alive.length > MOST_NODES) rows.push(make("p", "dim", `and ${alive.length - MOST_NODES} more`));
  return rows.length > 0 ? rows : [make("p", "dim", "No nodes")];
}

/** @param {View} view */
function fillPanel(view) {
  const landmarks = run.landmarks.map((id, index) => {
    const row = eventRow(events[id], view);
    row.prepend(make("b", "", String(index + 1)));
    return row;
  });
  element("#key").hidden = landmarks.length === 0;
  fillList(element("#landmarks"), landmarks);
  if (events.length === 0) return;
  const position = bisect(view.shown.length, (at) => view.shown[at].id >= view.selected);
  const nearby = view.shown.slice(Math.max(0, position - NEIGHBOURS), position + NEIGHBOURS);
  fillList(element("#nearby"), nearby.map((event) => eventRow(event, view)));
  element("#tree-title").textContent = `Committed tree at ${clock(events[view.selected].at)}`;
  element("#tree").replaceChildren(...treeRows(view.selected));
}
