// Draws what lasts: each node's states as bars, and faults as bands.

/** @typedef {{left: number, width: number}} Stretch In pixels. */
/** @typedef {Stretch & {lane: number, state: State, words: string}} Bar */

/**
 * The part of the screen that the events `from` to `to` span, or null if they are out of view.
 * @param {View} view @param {number} from @param {number} to @returns {Stretch|null}
 */
function stretch(view, from, to) {
  const [left, right] = [Math.max(GUTTER, view.x(events[from].at)), Math.min(view.width, view.x(events[to].at))];
  return right < left ? null : { left, width: Math.max(2, right - left) };
}

/** @param {CanvasRenderingContext2D} pen @param {View} view */
function paintFaults(pen, view) {
  for (const fault of run.faults) {
    const band = fault.fired && stretch(view, fault.from, fault.to);
    if (!band) continue;
    for (const lane of fault.lanes.length > 0 ? fault.lanes : view.lanesInView()) {
      if (!view.showsLane(lane)) continue;
      pen.fillStyle = FAULT_BAND;
      pen.fillRect(band.left, view.laneTop(lane), Math.max(6, band.width), view.laneHeight(lane));
    }
  }
}

/** @param {View} view @returns {Bar[]} */
function barsInView(view) {
  const [first, last] = [view.timeAt(GUTTER), view.timeAt(view.width)];
  return run.spans.flatMap(([lane, state, from, to, words]) => {
    const bar = events[to].at >= first && events[from].at <= last && view.showsLane(lane) && stretch(view, from, to);
    return bar ? [{ ...bar, lane, state, words: run.words[words] }] : [];
  });
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Bar[]} bars */
function paintBars(pen, view, bars) {
  for (const { left, width, lane, state } of bars) {
    const height = view.barHeight(lane);
    pen.fillStyle = STATE_LOOKS[state].fill;
    if (state === "disconnected") pen.fillRect(left, view.y(lane) + height / 2, width, 3);
    else pen.fillRect(left, view.y(lane) - height / 2, width, height);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Bar[]} bars */
function nameBars(pen, view, bars) {
  pen.font = FONT;
  for (const { left, width, lane, state, words } of bars) {
    const height = view.barHeight(lane);
    if (height < 11 || width < 40 || words === "") continue;
    const needed = pen.measureText(words).width;
    if (needed + 14 > width) continue;
    pen.fillStyle = STATE_LOOKS[state].fill;
    pen.fillRect(left + 10, view.y(lane) - height / 2, needed + 4, height);
    pen.fillStyle = STATE_LOOKS[state].text;
    pen.fillText(words, left + 12, view.y(lane));
  }
}
