//! A comparison for a terminal and for a spreadsheet.

use super::{
    Measurement,
    columns::{Grid, grids},
};
use comfy_table::{CellAlignment, Table, presets};

/// The measurements as aligned text, with a gap wherever the setting changes.
pub fn comparison_table(rows: &[Measurement]) -> String {
    let text = |Grid { title, headings, name_column, groups, .. }| {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(headings);
        for group in groups {
            table.add_row([""]).add_rows(group);
        }
        for (place, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            column.set_cell_alignment(if place == name_column { CellAlignment::Left } else { CellAlignment::Right });
        }
        format!("{title}\n\n{}", table.trim_fmt())
    };
    grids(rows).into_iter().map(text).collect::<Vec<_>>().join("\n\n")
}

/// The measurements as CSV, with the keys of their JSON as the header.
pub fn comparison_csv(rows: &[Measurement]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for mut row in rows.iter().cloned() {
        // A spreadsheet would take such a name for a formula.
        if row.lock.trim_start().starts_with(['=', '+', '-', '@']) {
            row.lock.insert(0, '\'');
        }
        writer.serialize(row).expect("a measurement is one flat record");
    }
    String::from_utf8(writer.into_inner().expect("a vector takes every write")).expect("every field is UTF-8")
}
