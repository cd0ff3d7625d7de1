//! Where values go on an axis, and which of them get a label.

use super::rounded;

/// An axis has positions from 0 to this.
pub(super) const LENGTH: i32 = 10_000;
/// About how wide a character is, in pixels.
pub(super) const CHAR_WIDTH: i32 = 8;
/// The longest label, in characters.
const MAX_LABEL: usize = 16;

pub(super) struct Axis {
    ends: (f64, f64),
    pub is_log: bool,
    /// From the most wanted to the least.
    ticks: Vec<(f64, String)>,
}

/// Thousands as `k`.
pub(super) fn short(value: f64) -> String {
    match value {
        1e6.. => rounded(value / 1e6) + "M",
        1e4.. => rounded(value / 1e3) + "k",
        _ => rounded(value),
    }
}

pub(super) fn clipped(label: &str) -> String {
    if label.chars().count() <= MAX_LABEL {
        label.into()
    } else {
        label.chars().take(MAX_LABEL - 1).chain(['…']).collect()
    }
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0))
}

impl Axis {
    /// With round numbers as ticks. It is logarithmic if the greatest value is over `widest` times the least.
    pub fn of_numbers(values: impl Iterator<Item = f64>, widest: f64) -> Self {
        let (least, most) = range(values);
        let is_log = least > 0.0 && most > widest * least;
        let ends = if is_log { (least / 1.3, most * 1.3) } else { (least.min(0.0), most.max(1e-3) * 1.04) };
        let round = |steps: [f64; 3], power: i32| steps.map(|step| step * 10_f64.powi(power));
        let ticks: Vec<_> = if is_log {
            (0..3).flat_map(|pass| (-3..12).map(move |power| round([1.0, 3.0, 2.0], power)[pass])).collect()
        } else {
            let mut steps = (-4..12).flat_map(|power| round([1.0, 2.0, 5.0], power));
            let step = steps.find(|step| 6.0 * step >= ends.1 - ends.0).unwrap_or(ends.1);
            (-6..=6).map(|count| f64::from(count) * step).collect()
        };
        let ticks = ticks.into_iter().filter(|tick| (ends.0..=ends.1).contains(tick));
        Self { ends, is_log, ticks: ticks.map(|tick| (tick, short(tick))).collect() }
    }

    /// With these values as ticks, of which the outermost are the most wanted.
    pub fn of_labels(mut ticks: Vec<(f64, String)>) -> Self {
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ticks.dedup();
        let last = ticks.len().min(1);
        ticks.rotate_right(last);
        let (least, most) = range(ticks.iter().map(|(value, _)| *value));
        let is_log = least > 0.0 && most > 8.0 * least;
        let margin = if most > least { (most - least) / 20.0 } else { 1.0 };
        let ends = if is_log { (least / 1.2, most * 1.1) } else { (least - margin, most + margin) };
        Self { ends, is_log, ticks: ticks.into_iter().map(|(value, label)| (value, clipped(&label))).collect() }
    }

    pub fn position(&self, value: f64) -> i32 {
        let scaled = |value: f64| if self.is_log { value.ln() } else { value };
        let (start, end) = (scaled(self.ends.0), scaled(self.ends.1));
        ((scaled(value) - start) / (end - start) * f64::from(LENGTH)) as i32
    }

    /// The ticks that keep clear of each other on an axis of so many pixels, given how many a label takes.
    pub fn labels(&self, pixels: i32, size: fn(&str) -> i32) -> Vec<(i32, &str)> {
        let mut kept: Vec<(i32, &str)> = Vec::new();
        for (position, label) in self.ticks.iter().map(|(value, label)| (self.position(*value), &**label)) {
            let is_clear = |(other, words): &(i32, &str)| {
                (position - other).abs() * pixels / LENGTH >= (size(label) + size(words)) / 2
            };
            kept.extend(kept.iter().all(is_clear).then_some((position, label)));
        }
        kept
    }
}
