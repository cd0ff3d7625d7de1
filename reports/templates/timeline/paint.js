// Draws the part of the run that is in view.

/** More arrows than this are a solid block, and slow to draw. */
const MOST_ARROWS = 3000;
/** Among more marks than this, the routine ones would hide the bars. */
const CROWD = 400;

/** @param {View} view @param {RunEvent} event @returns {[number, number, number, number]} Its tail and head. */
function ends(view, event) {
  const [tail, head] = [view.y(event.fromLane), view.y(event.lane)];
  const inset = (/** @type {number} */ lane) => (Math.sign(head - tail) * view.barHeight(lane)) / 2;
  return [view.x(event.sent), tail + inset(event.fromLane), view.x(event.at), head - inset(event.lane)];
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {RunEvent} event @param {number} weight */
function paintArrow(pen, view, event, weight) {
  const [x0, y0, x1, y1] = ends(view, event);
  const [angle, size] = [Math.atan2(y1 - y0, x1 - x0), 5 + 2 * weight];
  pen.strokeStyle = pen.fillStyle = ARROW_COLOURS[/** @type {MessageKind} */ (event.kind)];
  pen.lineWidth = weight;
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(x1, y1);
  for (const side of [-0.4, 0.4]) pen.lineTo(x1 - size * Math.cos(angle + side), y1 - size * Math.sin(angle + side));
  pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {RunEvent[]} marks */
function paintMarks(pen, view, marks) {
  /** @type {number[]} */
  const lastX = [];
  const isCrowded = marks.length > CROWD;
  for (const mark of marks) {
    if (isCrowded && (mark.kind === "call" || mark.kind === "routine")) continue;
    const x = Math.round(view.x(mark.at));
    if (lastX[mark.lane] === x) continue;
    lastX[mark.lane] = x;
    const size = isCrowded ? 2 : 4;
    pen.fillStyle = MARK_COLOURS[/** @type {MarkKind} */ (mark.kind)];
    pen.fillRect(x - size / 2, view.y(mark.lane) - size / 2, size, size);
  }
}

/** Numbers the key events as the list does. @param {CanvasRenderingContext2D} pen @param {View} view */
function paintLandmarks(pen, view) {
  /** @type {number[]} */
  const lastX = [];
  pen.font = BOLD_FONT;
  run.landmarks.forEach((id, index) => {
    const { at, lane } = events[id];
    if (!view.showsLane(lane)) return;
    const x = (lastX[lane] = Math.max(view.x(at), (lastX[lane] ?? -Infinity) + 16));
    pen.beginPath();
    pen.arc(x, view.y(lane), 9, 0, 2 * Math.PI);
    pen.fillStyle = id === run.violation ? RED : INK;
    pen.fill();
    pen.strokeStyle = pen.fillStyle = "#fff";
    pen.lineWidth = 1.5;
    pen.stroke();
    const number = String(index + 1);
    pen.fillText(number, x - pen.measureText(number).width / 2, view.y(lane) + 0.5);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {RunEvent} event */
function paintSelection(pen, view, event) {
  pen.fillStyle = "rgba(250, 204, 21, 0.35)";
  pen.fillRect(view.x(event.at) - 4, AXIS, 8, view.height);
  if (!view.showsLane(event.lane)) return;
  if (event.isMessage) paintArrow(pen, view, event, 3);
  pen.strokeStyle = "#d9a400";
  pen.lineWidth = 2.5;
  pen.beginPath();
  pen.arc(view.x(event.at), view.y(event.lane), 11, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen @param {View} view
 * @returns {{drawn: RunEvent[], messages: number}} What was drawn, and how many messages cross the window.
 */
function paint(pen, view) {
  const inView = view.eventsInView();
  const messages = inView.filter((event) => event.isMessage);
  const marks = inView.filter((event) => !event.isMessage && event.kind !== "aside");
  const arrows = messages.length > MOST_ARROWS ? [] : messages;
  const violationX = run.violation === null ? -1 : view.x(events[run.violation].at);
  pen.textBaseline = "middle";
  paintLanes(pen, view);
  paintFaults(pen, view);
  const bars = barsInView(view);
  paintBars(pen, view, bars);
  pen.globalAlpha = clamp(250 / arrows.length, 0.15, 0.8);
  arrows.forEach((arrow) => paintArrow(pen, view, arrow, 1));
  pen.globalAlpha = 1;
  paintMarks(pen, view, marks);
  nameBars(pen, view, bars);
  if (view.selected < events.length) paintSelection(pen, view, events[view.selected]);
  pen.fillStyle = RED;
  pen.fillRect(violationX - 1, AXIS, 2, view.height);
  paintLabels(pen, view, marks);
  paintLandmarks(pen, view);
  paintAxis(pen, view, violationX);
  paintNames(pen, view);
  return { drawn: [...marks, ...arrows], messages: messages.length };
}
