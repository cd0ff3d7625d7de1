// Colours and sizes.

const INK = "#1c2430";
const DIM = "#5b6675";
const RED = "#c81e1e";
const FONT = "11px system-ui, sans-serif";
const BOLD_FONT = `bold ${FONT}`;
const FAULT_BAND = "rgba(200, 30, 30, 0.13)";

/** The width of the lanes' names and the height of the axis, in pixels. */
const GUTTER = 84;
const AXIS = 26;

/** @type {Record<MessageKind, string>} */
const ARROW_COLOURS = {
  request: "#1d63d1",
  reply: "#0e8a8a",
  notification: "#c026a6",
  connection: "#8a5a2b",
  election: "#7c5cd6",
  replication: "#a3adba",
  ping: "#c2b280",
};

/** @type {Record<MarkKind, string>} In the order in which they get room for their labels. */
const MARK_COLOURS = {
  fault: RED,
  upset: "#9a3412",
  note: INK,
  commit: DIM,
  routine: DIM,
  call: "#1d4f9c",
  aside: DIM,
};

/** @type {Record<State, {name: string, fill: string, text: string}>} */
const STATE_LOOKS = {
  leads: { name: "leads", fill: "#3b4a9e", text: "#fff" },
  follows: { name: "follows", fill: "#d5dcf2", text: INK },
  looks: { name: "looks for a leader", fill: "#cbb5f0", text: INK },
  down: { name: "down", fill: "#3d434c", text: "#fff" },
  waits: { name: "waits", fill: "#fbe7ab", text: INK },
  holds: { name: "holds", fill: "#15803d", text: "#fff" },
  stale: { name: "holds, session ended", fill: "#ea6a0c", text: "#fff" },
  disconnected: { name: "disconnected", fill: "#e879a6", text: INK },
};
