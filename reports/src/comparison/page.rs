//! A comparison as a page that works offline, and has no script.

use super::axis::Axis;
use super::charts::{self, Frame, Line};
use super::columns::{Grid, grids};
use super::{LoadPoint, Measurement, Source, Swept, conclusion::comparison_conclusion, focus, setting_in_words};
use askama::Template;

#[derive(Template)]
#[template(path = "comparison.html")]
struct Page<'a> {
    setting: &'a str,
    sections: Vec<Section>,
    grids: Vec<Grid>,
    conclusion: String,
}

struct Section {
    title: String,
    hint: &'static str,
    figures: Vec<Figure>,
}

struct Figure {
    title: String,
    remark: String,
    svg: String,
}

impl Figure {
    /// Its SVG, as an image that its caption and its section's title name.
    fn named_by(&self, section: &usize, figure: &usize) -> String {
        let ids = format!("s{section}-{figure} s{section}");
        self.svg.replacen("<svg ", &format!(r#"<svg role="img" aria-labelledby="{ids}" "#), 1)
    }
}

/// The measurements as one self-contained HTML file. `setting` says how they were made.
pub fn comparison_html(setting: &str, rows: &[Measurement]) -> String {
    let focus = focus(rows);
    let calm: Vec<_> = rows.iter().filter(|row| !row.failover).collect();
    let (failovers, mut focused): (Vec<_>, Vec<_>) =
        rows.iter().filter(|row| row.swept == focus).partition(|row| row.failover);
    focused.sort_by_key(|row| row.source as u8);
    let words = setting_in_words(&focus);
    let mut sections = vec![load_curves(&focused, &words), failover(&failovers, &words), order(&focused, &words)];
    sections.extend((0..focus.len()).map(|place| sweep(&calm, &focus, place)));
    sections.retain(|section| !section.figures.is_empty());
    Page { setting, sections, grids: grids(rows), conclusion: comparison_conclusion(rows) }.to_string()
}

/// What a chart's height shows.
#[derive(Clone, Copy)]
struct Unit {
    name: &'static str,
    /// The widest ratio of values that a linear axis may have.
    widest_linear: f64,
}

impl Unit {
    const MILLISECONDS: Self = Self { name: "ms", widest_linear: 30.0 };

    const fn linear(name: &'static str) -> Self {
        Self { name, widest_linear: f64::INFINITY }
    }
}

/// Nothing if there are no points.
fn figure(title: &str, unit: Unit, x: (Axis, &str), mark: Option<f64>, lines: &[Line]) -> Option<Figure> {
    let mut values = lines.iter().flat_map(|line| &line.points).map(|(_, y)| *y).peekable();
    values.peek()?;
    let frame = Frame { x, y: (Axis::of_numbers(values, unit.widest_linear), unit.name), mark };
    Some(Figure { title: title.into(), remark: String::new(), svg: frame.lines(lines) })
}

fn load_curves(rows: &[&Measurement], setting: &str) -> Section {
    let rate = rows.first().and_then(|row| row.rate);
    let chart = |title, wait: fn(&LoadPoint) -> f64| {
        let line = |&row: &_| Line { row, points: row.load_curve.iter().map(|it| (it.offered, wait(it))).collect() };
        let lines: Vec<_> = rows.iter().map(line).collect();
        let offered = lines.iter().flat_map(|line| &line.points).map(|(offered, _)| *offered).chain(rate);
        figure(title, Unit::MILLISECONDS, (Axis::of_numbers(offered, 200.0), "requests offered a second"), rate, &lines)
    };
    let figures = [chart("Median wait", |it| it.wait_p50_ms), chart("Wait, 99th percentile", |it| it.wait_p99_ms)];
    Section {
        title: format!("Wait against offered load, with {setting}"),
        hint: match rate {
            Some(_) => "A lock is of use up to the knee of its line. The upright line is your load.",
            None => "Requests come at random here. A lock is of use up to the knee of its line.",
        },
        figures: figures.into_iter().flatten().collect(),
    }
}

fn failover(rows: &[&Measurement], setting: &str) -> Section {
    let chart = |&row: &&Measurement| {
        let x = Axis::of_numbers(row.around_failover.iter().map(|(time, _)| *time), f64::INFINITY);
        let line = Line { row, points: row.around_failover.clone() };
        let chart =
            figure(&row.name(), Unit::linear("requests a second"), (x, "seconds after the crash"), Some(0.0), &[line])?;
        Some(Figure { remark: format!("stalls for {:.0} ms", row.stall_ms?), ..chart })
    };
    Section {
        title: format!("Through a crash of the leader, with {setting}"),
        hint: "Each line is the first seed's run, and each stall the median of all.",
        figures: rows.iter().filter_map(chart).collect(),
    }
}

fn order(rows: &[&Measurement], setting: &str) -> Section {
    let figure = |row: &&Measurement| Figure {
        title: row.name(),
        remark: format!("{} of {} out of order", row.out_of_order_grants, row.acquires),
        svg: charts::order(row),
    };
    Section {
        title: format!("Who is served when, with {setting}"),
        hint: "Each dot is an acquire. First come, first served is the diagonal.",
        figures: rows.iter().map(figure).collect(),
    }
}

/// The rows that differ from `focus` only in the setting at `place`, if they have several values of it.
fn sweep(rows: &[&Measurement], focus: &[Swept], place: usize) -> Section {
    let others = |swept: &[Swept]| [&swept[..place], &swept[place + 1..]].concat();
    let mut rows: Vec<_> = rows.iter().copied().filter(|row| others(&row.swept) == others(focus)).collect();
    let (name, x) = (focus[place].name, |row: &Measurement| row.swept[place].value);
    if rows.iter().all(|row| row.swept == focus) {
        rows.clear();
    }
    rows.sort_by(|a, b| (a.source as u8, a.series).cmp(&(b.source as u8, b.series)).then(x(a).total_cmp(&x(b))));
    let chart = |title, unit, value: fn(&Measurement) -> Option<f64>| {
        let of_one_lock = rows.chunk_by(|a, b| (a.series, a.source) == (b.series, b.source));
        let points = |rows: &[&Measurement]| rows.iter().filter_map(|row| Some((x(row), value(row)?))).collect();
        let lines: Vec<_> = of_one_lock.map(|rows| Line { row: rows[0], points: points(rows) }).collect();
        let ticks = rows.iter().map(|row| (x(row), row.swept[place].label.clone()));
        figure(title, unit, (Axis::of_labels(ticks.collect()), name), None, &lines)
    };
    let figures = [
        chart("Median wait", Unit::MILLISECONDS, |row| Some(row.wait_p50_ms)),
        chart("Wait, 99th percentile", Unit::MILLISECONDS, |row| Some(row.wait_p99_ms)),
        chart("Greatest rate", Unit::linear("grants a second"), |row| Some(row.max_grants_per_second)),
        chart("Leader busy", Unit::linear("percent of the time"), |row| {
            row.leader_utilisation.map(|share| 100.0 * share)
        }),
        chart("Requests", Unit::linear("per acquire"), |row| Some(row.requests_per_acquire)),
        chart("Notifications", Unit::linear("per acquire"), |row| Some(row.notifications_per_acquire)),
        chart("Reply bytes", Unit::linear("per acquire"), |row| Some(row.reply_bytes_per_acquire)),
        chart("A bystander's reads, 99th percentile", Unit::MILLISECONDS, |row| row.read_p99_ms),
    ];
    let rest = Some(setting_in_words(&others(focus))).filter(|words| !words.is_empty());
    let has_real = rows.iter().any(|row| row.source == Source::Real);
    Section {
        title: format!("By {name}{}", rest.map(|words| format!(", with {words}")).unwrap_or_default()),
        hint: if has_real { "Dashed lines, marked *, are the real ensemble." } else { "" },
        figures: figures.into_iter().flatten().collect(),
    }
}
