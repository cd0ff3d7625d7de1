// Draws what stands around the run: the lanes, their names and the axis.

const TICK_SPACING = 100;
const FLAG_WIDTH = 70;

/** @param {CanvasRenderingContext2D} pen @param {View} view */
function paintLanes(pen, view) {
  for (const lane of view.lanesInView()) {
    pen.fillStyle = lane % 2 === 0 ? "#f5f7fa" : "#fff";
    pen.fillRect(0, view.laneTop(lane), view.width, view.laneHeight(lane));
    pen.fillStyle = "#dfe3e9";
    pen.fillRect(GUTTER, Math.round(view.y(lane)), view.width, 1);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {View} view */
function paintNames(pen, view) {
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, GUTTER, view.height);
  const involved = new Set(run.landmarks.map((id) => events[id].lane));
  for (const lane of view.lanesInView()) {
    pen.font = involved.has(lane) ? BOLD_FONT : FONT;
    pen.fillStyle = INK;
    pen.fillText(run.lanes[lane], 12, view.y(lane));
  }
  pen.fillStyle = "#b6bec9";
  pen.fillRect(GUTTER - 1, 0, 1, view.height);
  pen.fillRect(0, Math.round(view.clientsTop()), view.width, 1);
  if (view.overflow() === 0) return;
  const room = view.height - view.clientsTop();
  const share = room / (room + view.overflow());
  pen.fillStyle = DIM;
  pen.fillRect(2, view.clientsTop() + view.scroll * share, 5, Math.max(8, room * share));
}

/**
 * Ticks are evenly spaced on the screen, so on a squeezed axis their times are not.
 * @param {CanvasRenderingContext2D} pen @param {View} view @param {number} violationX
 */
function paintAxis(pen, view, violationX) {
  pen.fillStyle = "#eef1f5";
  pen.fillRect(GUTTER, 0, view.width, AXIS);
  const isFlagged = violationX >= GUTTER && violationX <= view.width;
  const flag = isFlagged ? clamp(violationX - FLAG_WIDTH / 2, GUTTER, view.width - FLAG_WIDTH) : -Infinity;
  /** @type {{x: number, time: number}[]} */
  const ticks = [];
  for (let x = Math.max(GUTTER, view.x(0)); x <= Math.min(view.width - 70, view.x(Infinity)); x += TICK_SPACING) {
    ticks.push({ x, time: view.timeAt(x) });
  }
  const leastStep = Math.min(1e3, ...ticks.slice(1).map((tick, index) => tick.time - ticks[index].time));
  pen.font = FONT;
  pen.fillStyle = DIM;
  for (const { x, time } of ticks) {
    const label = clock(time, Math.min(6, Math.ceil(6 - Math.log10(leastStep))));
    if (x < flag + FLAG_WIDTH && x + pen.measureText(label).width + 6 > flag) continue;
    pen.fillRect(x, 6, 1, AXIS - 6);
    pen.fillText(label, x + 4, AXIS / 2);
  }
  if (!isFlagged) return;
  pen.fillStyle = RED;
  pen.fillRect(flag, 3, FLAG_WIDTH, AXIS - 3);
  pen.font = BOLD_FONT;
  pen.fillStyle = "#fff";
  pen.fillText("violation", flag + (FLAG_WIDTH - pen.measureText("violation").width) / 2, AXIS / 2 + 1);
}
