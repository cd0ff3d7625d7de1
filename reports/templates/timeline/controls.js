// Ties the pointer, the keys and the toolbar to the view, and opens the page.

const ZOOM_STEP = 1.6;
/** How many pixels the pointer may miss an event by, and may move before a click is a drag. */
const REACH = 10;
const SLACK = 4;

const view = new View();
const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const squeeze = /** @type {HTMLInputElement} */ (element("#squeeze"));
/** @type {RunEvent[]} */
let drawn = [];
let pendingFrame = 0;

function drawNow() {
  pendingFrame = 0;
  view.resize(canvas.clientWidth, canvas.clientHeight);
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const frame = paint(pen, view);
  drawn = frame.drawn;
  const times = `${clock(view.timeAt(GUTTER))} to ${clock(view.timeAt(view.width))}`;
  const advice = frame.messages > MOST_ARROWS ? " (zoom in to see them)" : "";
  element("#status").textContent = `${times}, ${frame.messages} messages${advice}`;
}

function redraw() {
  pendingFrame ||= requestAnimationFrame(drawNow);
}

/** @param {RunEvent|undefined} event */
function select(event) {
  if (event === undefined) return;
  view.selected = event.id;
  view.reveal(event);
  fillPanel(view);
  redraw();
}

/** Shows the violation with what led to it, or else the workload. */
function goHome() {
  if (events.length === 0) return;
  const [first, last] = run.violation === null ? [run.started, events.length - 1] : [run.landmarks[0], run.violation];
  view.show(events[first < last ? first : Math.min(run.started, last)].at, events[last].at);
  select(events[run.violation ?? run.landmarks[0] ?? run.started]);
}

/** @param {number} factor */
function zoomOnSelection(factor) {
  const x = view.x(events[view.selected]?.at ?? 0);
  view.zoom(factor, x >= GUTTER && x <= view.width ? x : (GUTTER + view.width) / 2);
  redraw();
}

/** The drawn event nearest to the pointer. A mark wins over an arrow that passes by.
 * @param {MouseEvent} pointer @returns {RunEvent|undefined} */
function eventAt({ offsetX: x, offsetY: y }) {
  let [nearest, least] = [/** @type {RunEvent|undefined} */ (undefined), REACH];
  for (const event of drawn) {
    const [x0, y0, x1, y1] = ends(view, event);
    const along = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1), 0, 1);
    const distance = Math.hypot(x - x0 - along * (x1 - x0), y - y0 - along * (y1 - y0)) + (event.isMessage ? 4 : 0);
    if (distance <= least) [nearest, least] = [event, distance];
  }
  return nearest;
}

/** @param {MouseEvent} pointer */
function showTip(pointer) {
  const [tip, event] = [element("#tip"), eventAt(pointer)];
  tip.hidden = event === undefined;
  if (event === undefined) return;
  tip.textContent = `${clock(event.at, 6)} ${sentence(event)}`;
  tip.style.left = `${clamp(pointer.offsetX + 12, 0, view.width - tip.offsetWidth)}px`;
  tip.style.top = `${clamp(pointer.offsetY + 16, 0, view.height - tip.offsetHeight)}px`;
}

function listenToPointer() {
  let [lastX, lastY, travelled] = [0, 0, 0];
  canvas.onpointerdown = (pointer) => {
    canvas.setPointerCapture(pointer.pointerId);
    [lastX, lastY, travelled] = [pointer.clientX, pointer.clientY, 0];
  };
  canvas.onpointermove = (pointer) => {
    if (!canvas.hasPointerCapture(pointer.pointerId)) return showTip(pointer);
    const [dx, dy] = [lastX - pointer.clientX, lastY - pointer.clientY];
    [lastX, lastY, travelled] = [pointer.clientX, pointer.clientY, travelled + Math.hypot(dx, dy)];
    element("#tip").hidden = true;
    view.pan(dx);
    view.scrollBy(dy);
    redraw();
  };
  canvas.onpointerleave = () => (element("#tip").hidden = true);
  canvas.onclick = (pointer) => {
    if (travelled > SLACK) return;
    const time = view.timeAt(pointer.offsetX);
    const latest = view.shown[Math.max(0, bisect(view.shown.length, (at) => view.shown[at].at > time) - 1)];
    const event = eventAt(pointer) ?? latest;
    view.selected = event?.id ?? view.selected;
    fillPanel(view);
    redraw();
  };
  canvas.onwheel = (wheel) => {
    wheel.preventDefault();
    if (wheel.offsetX < GUTTER) view.scrollBy(wheel.deltaY);
    else view.zoom(Math.exp(-wheel.deltaY / 300), wheel.offsetX);
    view.pan(wheel.deltaX);
    redraw();
  };
  element("aside").onclick = ({ target }) => {
    const row = /** @type {HTMLElement} */ (target).closest("button");
    if (row) select(events[Number(row.dataset.event)]);
  };
}

function listenToKeys() {
  /** @param {number} id */
  const firstShownFrom = (id) => bisect(view.shown.length, (at) => view.shown[at].id >= id);
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: () => select(view.shown[firstShownFrom(view.selected) - 1]),
    ArrowRight: () => select(view.shown[firstShownFrom(view.selected + 1)]),
    "+": () => zoomOnSelection(ZOOM_STEP),
    "-": () => zoomOnSelection(1 / ZOOM_STEP),
    Home: goHome,
  };
  document.onkeydown = (key) => {
    if (key.ctrlKey || key.metaKey || key.altKey || !(key.key in actions)) return;
    key.preventDefault();
    actions[key.key]();
  };
}

function refilter() {
  view.rescale(squeeze.checked);
  fillPanel(view);
  redraw();
}

function buildToolbar() {
  element("#zoom-in").onclick = () => zoomOnSelection(ZOOM_STEP);
  element("#zoom-out").onclick = () => zoomOnSelection(1 / ZOOM_STEP);
  element("#whole").onclick = () => {
    view.setWindow(-0.01 * view.scale.length, 1.01 * view.scale.length);
    redraw();
  };
  element("#home").onclick = goHome;
  if (run.violation === null) element("#home").textContent = "Workload";
  squeeze.onchange = refilter;
  for (const [kind, colour] of Object.entries(ARROW_COLOURS)) {
    const box = document.createElement("input");
    Object.assign(box, { type: "checkbox", checked: !view.hiddenKinds.has(kind) });
    box.style.accentColor = colour;
    box.onchange = () => {
      view.hiddenKinds[box.checked ? "delete" : "add"](kind);
      refilter();
    };
    element("#kinds").append(make("label", "", box, kind));
  }
}

function buildLegend() {
  const states = new Set(run.spans.map(([, state]) => state));
  const looks = Object.entries(STATE_LOOKS).filter(([state]) => states.has(/** @type {State} */ (state)));
  const fault = run.faults.some((fault) => fault.fired) ? [{ name: "fault", fill: FAULT_BAND }] : [];
  for (const { name, fill } of [...looks.map(([, look]) => look), ...fault]) {
    const swatch = make("i", "");
    swatch.style.background = fill;
    element("#states").append(make("span", "", swatch, name));
  }
}

buildToolbar();
buildLegend();
listenToPointer();
listenToKeys();
view.rescale(squeeze.checked);
view.resize(canvas.clientWidth, canvas.clientHeight);
goHome();
drawNow();
new ResizeObserver(redraw).observe(canvas);
