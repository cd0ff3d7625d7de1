//! A comparison as a page that works offline, and has no script.

use super::{
    Measurement, Source, charts,
    table::{HEADINGS, UNITS, cells, name},
};
use askama::Template;

#[derive(Template)]
#[template(path = "comparison.html")]
struct Page<'a> {
    setting: &'a str,
    sections: [Section; 2],
    groups: Vec<Vec<[String; HEADINGS.len()]>>,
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

/// The measurements as one self-contained HTML file. `setting` says how they were made.
pub fn comparison_html(setting: &str, rows: &[Measurement]) -> String {
    let groups = rows.chunk_by(|a, b| a.clients == b.clients).map(|group| group.iter().map(cells).collect()).collect();
    Page { setting, sections: [order(rows), growth(rows)], groups }.to_string()
}

fn order(rows: &[Measurement]) -> Section {
    let most = rows.iter().map(|row| row.clients).max().unwrap_or(0);
    let mut largest: Vec<_> = rows.iter().filter(|row| row.clients == most).collect();
    largest.sort_by_key(|row| row.source as u8);
    let figure = |row: &Measurement| Figure {
        title: name(row),
        remark: format!("{} of {} out of order", row.out_of_order_grants, row.acquires),
        svg: charts::order(row),
    };
    Section {
        title: format!("Who is served when, with {most} contending"),
        hint: "Each dot is an acquire. First come, first served is the diagonal.",
        figures: largest.into_iter().map(figure).collect(),
    }
}

fn growth(rows: &[Measurement]) -> Section {
    let has_real = rows.iter().any(|row| row.source == Source::Real);
    let figure = |title: &str, remark: &str, value| Figure {
        title: title.into(),
        remark: remark.into(),
        svg: charts::growth(rows, value),
    };
    Section {
        title: "What it costs as contenders grow".into(),
        hint: if has_real {
            "Lower is better. Dashed lines, marked *, are the real ensemble."
        } else {
            "Lower is better."
        },
        figures: vec![
            figure("Requests", "per acquire", |row| row.requests_per_acquire),
            figure("Notifications", "per acquire", |row| row.notifications_per_acquire),
            figure("Reply bytes", "per acquire", |row| row.reply_bytes_per_acquire),
            figure("Wait", "99th percentile, in ms", |row| row.wait_p99_ms),
        ],
    }
}
