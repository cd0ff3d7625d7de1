// Maps time to a place along the axis, and back.

/**
 * A message takes microseconds and a session timeout takes seconds, so a linear axis shows one or the other.
 * A squeezed axis gives each gap between two events a width that grows with the logarithm of its length.
 */
class Scale {
  /** @param {RunEvent[]} shown @param {boolean} isSqueezed */
  constructor(shown, isSqueezed) {
    const times = new Float64Array(2 * shown.length + 2);
    shown.forEach((event, index) => {
      times[2 * index] = event.at;
      times[2 * index + 1] = event.sent;
    });
    times[times.length - 1] = (events.at(-1)?.at ?? 0) + 1;
    /** Rising, and at least two. */
    this.times = times.sort().filter((time, index) => index === 0 || time > times[index - 1]);
    this.places = new Float64Array(this.times.length);
    for (let index = 1; index < this.times.length; index++) {
      const gap = this.times[index] - this.times[index - 1];
      this.places[index] = this.places[index - 1] + (isSqueezed ? Math.log2(1 + gap / 100) : gap / 100);
    }
    this.length = this.places[this.places.length - 1];
  }

  /** @param {number} time @returns {number} */
  place(time) {
    return interpolate(this.times, this.places, time);
  }

  /** @param {number} place @returns {number} */
  time(place) {
    return interpolate(this.places, this.times, place);
  }
}

/** @param {Float64Array} inputs @param {Float64Array} outputs @param {number} input @returns {number} */
function interpolate(inputs, outputs, input) {
  const next = clamp(bisect(inputs.length, (index) => inputs[index] >= input), 1, inputs.length - 1);
  const share = clamp((input - inputs[next - 1]) / (inputs[next] - inputs[next - 1]), 0, 1);
  return outputs[next - 1] + share * (outputs[next] - outputs[next - 1]);
}
