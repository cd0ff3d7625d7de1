// What part of the run is on the screen, and where.

/** The least and the most height of a server's lane and of a client's, in pixels. */
const SERVER_LANE = { least: 26, most: 76 };
const CLIENT_LANE = { least: 12, most: 140 };
/** The narrowest window, in the scale's units: about 100 microseconds. */
const MIN_WINDOW = 1;

class View {
  /** @type {Set<string>} */
  hiddenKinds = new Set(["ping"]);
  /** @type {RunEvent[]} The events that are not hidden. */
  shown = [];
  scale = new Scale([], true);
  /** The window, as places on the scale. */
  left = 0;
  right = 1;
  /** How far the clients' lanes are scrolled, in pixels. */
  scroll = 0;
  width = 0;
  height = 0;
  serverHeight = SERVER_LANE.least;
  clientHeight = CLIENT_LANE.least;
  selected = run.violation ?? run.started;

  /** Takes up a change of `hiddenKinds` or of the axis, and keeps the window on the same times.
   * @param {boolean} isSqueezed */
  rescale(isSqueezed) {
    const [from, to] = [this.scale.time(this.left), this.scale.time(this.right)];
    this.shown = events.filter((event) => !this.hiddenKinds.has(event.kind));
    this.scale = new Scale(this.shown, isSqueezed);
    this.setWindow(this.scale.place(from), this.scale.place(to));
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    Object.assign(this, { width, height });
    const share = (height - AXIS) / run.lanes.length;
    this.serverHeight = clamp(0.85 * share, SERVER_LANE.least, SERVER_LANE.most);
    const rest = (height - this.clientsTop()) / Math.max(1, run.lanes.length - run.pinned);
    this.clientHeight = clamp(rest, CLIENT_LANE.least, CLIENT_LANE.most);
    this.scrollBy(0);
  }

  /** @param {number} left @param {number} right */
  setWindow(left, right) {
    const size = clamp(right - left, MIN_WINDOW, 1.5 * this.scale.length);
    const middle = clamp((left + right) / 2, 0, this.scale.length);
    [this.left, this.right] = [middle - size / 2, middle + size / 2];
  }

  /** Shows the times from `from` to `to`, with a margin and room for labels.
   * @param {number} from @param {number} to */
  show(from, to) {
    const [left, right] = [this.scale.place(from), this.scale.place(to)];
    const size = right - left;
    const end = Math.min(right + Math.max(0.15 * size, 20), this.scale.length + 0.05 * size);
    this.setWindow(left - Math.max(0.06 * size, 20), end);
  }

  /** @param {number} factor @param {number} x The pixel that stays where it is. */
  zoom(factor, x) {
    const fixed = this.left + (x - GUTTER) / this.pixelsPerPlace();
    const size = this.right - this.left;
    const ratio = clamp(size / factor, MIN_WINDOW, 1.5 * this.scale.length) / size;
    this.setWindow(fixed - (fixed - this.left) * ratio, fixed + (this.right - fixed) * ratio);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const shift = pixels / this.pixelsPerPlace();
    this.setWindow(this.left + shift, this.right + shift);
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    this.scroll = clamp(this.scroll + pixels, 0, this.overflow());
  }

  /** Moves the least that brings an event on the screen. @param {RunEvent} event */
  reveal(event) {
    const [x, y] = [this.x(event.at), this.y(event.lane)];
    this.pan(x - clamp(x, GUTTER + 30, this.width - 30));
    if (event.lane < run.pinned) return;
    this.scrollBy(y - clamp(y, this.clientsTop() + 2 * this.clientHeight, this.height - 2 * this.clientHeight));
  }

  /** @returns {number} The height of the lanes that do not fit. */
  overflow() {
    return Math.max(0, Math.round(this.clientsTop() + (run.lanes.length - run.pinned) * this.clientHeight - this.height));
  }

  /** @returns {number} */
  pixelsPerPlace() {
    return Math.max(1, this.width - GUTTER) / (this.right - this.left);
  }

  /** @param {number} time @returns {number} */
  x(time) {
    return GUTTER + (this.scale.place(time) - this.left) * this.pixelsPerPlace();
  }

  /** @param {number} x @returns {number} */
  timeAt(x) {
    return this.scale.time(this.left + (x - GUTTER) / this.pixelsPerPlace());
  }

  /** @returns {number} Where the lanes that scroll begin. */
  clientsTop() {
    return AXIS + run.pinned * this.serverHeight;
  }

  /** @param {number} lane @returns {number} Its middle. */
  y(lane) {
    if (lane < run.pinned) return AXIS + (lane + 0.5) * this.serverHeight;
    return this.clientsTop() + (lane - run.pinned + 0.5) * this.clientHeight - this.scroll;
  }

  /** @param {number} lane @returns {number} */
  laneHeight(lane) {
    return lane < run.pinned ? this.serverHeight : this.clientHeight;
  }

  /** @param {number} lane @returns {number} */
  laneTop(lane) {
    return this.y(lane) - this.laneHeight(lane) / 2;
  }

  /** @param {number} lane @returns {number} */
  barHeight(lane) {
    return clamp(this.laneHeight(lane) - 4, 8, lane < run.pinned ? 15 : 19);
  }

  /** @param {number} lane @returns {boolean} */
  showsLane(lane) {
    return lane < run.pinned || (this.y(lane) > this.clientsTop() && this.y(lane) < this.height);
  }

  /** @returns {number[]} */
  lanesInView() {
    return [...run.lanes.keys()].filter((lane) => this.showsLane(lane));
  }

  /** @returns {RunEvent[]} The marks in the window, and the messages that cross it. */
  eventsInView() {
    const [from, to] = [this.timeAt(GUTTER), this.timeAt(this.width)];
    const inView = [];
    for (let at = bisect(this.shown.length, (at) => this.shown[at].at >= from); at < this.shown.length; at++) {
      const event = this.shown[at];
      if (event.sent <= to && this.showsLane(event.lane) && this.showsLane(event.fromLane)) inView.push(event);
    }
    return inView;
  }
}
