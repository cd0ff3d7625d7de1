// Writes words beside marks, as far as there is room.

const LINE = 14;
const LONGEST_LABEL = 80;
/** Each label needs about this many pixels of a row for the lane to stay readable. */
const ROOM_PER_LABEL = 260;

/** Cuts the middle, since a lock node's number is at the end. @param {string} words @returns {string} */
function shorten(words) {
  const plain = words.replace(/0{6,}/g, "0…0");
  return plain.length <= LONGEST_LABEL ? plain : `${plain.slice(0, LONGEST_LABEL - 17)}…${plain.slice(-16)}`;
}

/** The labels of one lane in one frame. Whatever is written first gets the room. */
class LaneLabels {
  /** @param {CanvasRenderingContext2D} pen @param {View} view @param {number} lane */
  constructor(pen, view, lane) {
    this.pen = pen;
    this.view = view;
    const [middle, edge] = [view.y(lane), view.barHeight(lane) / 2 + 2];
    const rowsEachSide = Math.floor((view.laneHeight(lane) / 2 - edge + 2) / LINE);
    const offsets = Array.from({ length: rowsEachSide }, (_, row) => edge + (row + 0.5) * LINE);
    /** A lane too thin for rows has its key events written over its bar. */
    this.isThin = rowsEachSide === 0;
    /** @type {{y: number, taken: [number, number][]}[]} Nearest to the bar first. */
    this.rows = (this.isThin ? [0] : offsets.flatMap((offset) => [-offset, offset])).map((offset) => ({
      y: middle + offset,
      taken: [],
    }));
    this.capacity = this.isThin ? 0 : (Math.min(4, this.rows.length) * (view.width - GUTTER)) / ROOM_PER_LABEL;
  }

  /** @param {number} x @param {string} words @param {string} colour @param {string} font */
  write(x, words, colour, font) {
    const { pen, view } = this;
    pen.font = font;
    const text = shorten(words);
    const [width, gap] = [pen.measureText(text).width, this.isThin ? 14 : 4];
    for (const left of [x + gap, x - gap - width].filter((left) => left >= GUTTER && left + width <= view.width)) {
      const row = this.rows.find(({ taken }) => taken.every(([from, to]) => from > left + width + 8 || left > to + 8));
      if (row === undefined) continue;
      row.taken.push([left, left + width]);
      // An outline keeps the words clear of arrows, and leaves a fault's band to be seen.
      Object.assign(pen, { strokeStyle: "rgba(255, 255, 255, 0.9)", lineWidth: 4, lineJoin: "round" });
      pen.strokeText(text, left, row.y);
      pen.fillStyle = colour;
      pen.fillText(text, left, row.y);
      if (!this.isThin) pen.fillRect(Math.round(x), row.y - LINE / 2, 1, LINE);
      return;
    }
  }
}

/**
 * Labels a lane's key events, and then whole kinds of mark while they fit, so that zooming in tells more.
 * @param {LaneLabels} labels @param {View} view @param {RunEvent[]} marks @param {Set<number>} key
 */
function labelLane(labels, view, marks, key) {
  const keyMarks = marks.filter((mark) => key.has(mark.id)).reverse();
  for (const { id, at, kind, words } of keyMarks) {
    labels.write(view.x(at), words, id === run.violation || kind === "fault" ? RED : INK, BOLD_FONT);
  }
  let count = keyMarks.length;
  for (const [kind, colour] of Object.entries(MARK_COLOURS)) {
    const ofKind = marks.filter((mark) => mark.kind === kind && !key.has(mark.id));
    count += ofKind.length;
    if (count > labels.capacity) return;
    ofKind.forEach(({ at, words }) => labels.write(view.x(at), words, colour, FONT));
  }
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {RunEvent[]} marks */
function paintLabels(pen, view, marks) {
  const key = new Set(run.landmarks);
  /** @type {Map<number, RunEvent[]>} */
  const lanes = new Map(view.lanesInView().map((lane) => [lane, []]));
  marks.forEach((mark) => lanes.get(mark.lane)?.push(mark));
  // The event that names a band may be out of view.
  const unnamed = run.faults.filter(
    ({ fired, from, to }) => fired && view.x(events[from].at) < GUTTER && stretch(view, from, to),
  );
  for (const [lane, ofLane] of lanes) {
    const labels = new LaneLabels(pen, view, lane);
    for (const fault of unnamed.filter((fault) => (fault.lanes[0] ?? 0) === lane)) {
      labels.write(GUTTER, `fault: ${fault.kind}`, RED, BOLD_FONT);
    }
    labelLane(labels, view, ofLane, key);
  }
}
