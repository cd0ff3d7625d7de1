//! A comparison for a terminal and for a spreadsheet.

use super::{Measurement, Source};
use comfy_table::{CellAlignment, Table, presets};

pub(super) const UNITS: &str = "Traffic is per acquire and release. Waits are in milliseconds.";
pub(super) const HEADINGS: [&str; 11] = [
    "clients",
    "lock",
    "requests",
    "notifications",
    "reply\nbytes",
    "server\nmsgs",
    "wait\np50",
    "wait\np99",
    "wait\nmax",
    "out of\norder",
    "Jain",
];

pub(super) fn name(row: &Measurement) -> String {
    if row.source == Source::Real { format!("{} (real)", row.lock) } else { row.lock.clone() }
}

pub(super) fn cells(row: &Measurement) -> [String; HEADINGS.len()] {
    [
        row.clients.to_string(),
        name(row),
        format!("{:.2}", row.requests_per_acquire),
        format!("{:.2}", row.notifications_per_acquire),
        row.reply_bytes_per_acquire.round().to_string(),
        row.server_messages_per_acquire.map_or("-".into(), |messages| format!("{messages:.1}")),
        format!("{:.1}", row.wait_p50_ms),
        format!("{:.1}", row.wait_p99_ms),
        format!("{:.1}", row.wait_max_ms),
        row.out_of_order_grants.to_string(),
        format!("{:.2}", row.jain_index),
    ]
}

/// The measurements as aligned text, with a gap wherever the number of clients changes.
pub fn comparison_table(rows: &[Measurement]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(HEADINGS);
    for group in rows.chunk_by(|a, b| a.clients == b.clients) {
        table.add_row([""]).add_rows(group.iter().map(cells));
    }
    for (column, heading) in table.column_iter_mut().zip(HEADINGS) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if heading == "lock" { CellAlignment::Left } else { CellAlignment::Right });
    }
    format!("{}\n\n{UNITS}", table.trim_fmt())
}

/// The measurements as CSV, with the keys of their JSON as the header.
pub fn comparison_csv(rows: &[Measurement]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row)).expect("a measurement is one flat record");
    String::from_utf8(writer.into_inner().expect("a vector takes every write")).expect("every field is UTF-8")
}
