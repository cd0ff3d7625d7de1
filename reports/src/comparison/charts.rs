//! The charts of a comparison, as SVG.

use super::{Measurement, Source};
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use std::{collections::BTreeSet, error::Error};

const SIZE: (u32, u32) = (310, 280);
const FONT: (&str, u32) = ("sans-serif", 14);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xee);
const AXIS: RGBColor = RGBColor(0x5b, 0x66, 0x75);
/// Dots that share a cell of a grid this wide are drawn once, which bounds the size of the file.
const CELLS: usize = 100;
const MOST_TICKS: usize = 5;
/// The height of a label at a line's end, in pixels.
const LABEL_HEIGHT: i32 = 15;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0xd5, 0x5e, 0x00), RGBColor(0xcc, 0x79, 0xa7), RGBColor(0x00, 0x72, 0xb2), RGBColor(0x00, 0x9e, 0x73)];

fn svg(draw: impl FnOnce(&Area) -> Result<(), Box<dyn Error>>) -> String {
    let mut svg = String::new();
    draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area()).expect("a string takes every write");
    svg
}

/// At most three digits that matter, and thousands as `k`.
fn short(value: f64) -> String {
    let (value, suffix) = match value {
        1e6.. => (value / 1e6, "M"),
        1e4.. => (value / 1e3, "k"),
        _ => (value, ""),
    };
    let scale = 10_f64.powi((2 - value.max(1e-3).log10().floor() as i32).max(0));
    format!("{}{suffix}", (value * scale).round() / scale)
}

/// The order of arrival against the order of grants.
pub(super) fn order(row: &Measurement) -> String {
    let count = row.arrival_places.len();
    let mut cells = BTreeSet::new();
    let turns = row.arrival_places.iter().enumerate();
    let dots = turns.filter(|(grant, arrival)| cells.insert((*grant * CELLS / count, **arrival * CELLS / count)));
    let style = COLOURS[row.series % COLOURS.len()].filled();
    let radius = if count > CELLS { 2 } else { 3 };
    svg(|area| {
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .margin_right(18)
            .x_label_area_size(36)
            .y_label_area_size(52)
            .build_cartesian_2d(0..count + 1, 0..count + 1)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .axis_style(AXIS)
            .label_style(FONT)
            .x_labels(6)
            .y_labels(6)
            .x_label_formatter(&|place| short(*place as f64))
            .y_label_formatter(&|place| short(*place as f64))
            .x_desc("order of arrival")
            .y_desc("order of grant")
            .draw()?;
        chart.draw_series(LineSeries::new([(0, 0), (count + 1, count + 1)], AXIS.mix(0.5)))?;
        chart.draw_series(dots.map(|(grant, arrival)| Circle::new((arrival + 1, grant + 1), radius, style)))?;
        Ok(())
    })
}

/// One line a lock, of `value` against the number of contenders, with the lock's name and last value at its end.
pub(super) fn growth(rows: &[Measurement], value: fn(&Measurement) -> f64) -> String {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| (row.source as u8, row.series, row.clients));
    let sizes: BTreeSet<_> = rows.iter().map(|row| row.clients).collect();
    let (fewest, most) = (*sizes.first().unwrap_or(&1) as f64, *sizes.last().unwrap_or(&1) as f64);
    let ticks = sizes.iter().rev().step_by(sizes.len().div_ceil(MOST_TICKS).max(1)).map(|size| *size as f64).collect();
    let top = rows.iter().map(|row| value(row)).reduce(f64::max).filter(|top| *top > 0.0).unwrap_or(1.0);
    svg(|area| {
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .margin_left(0)
            .margin_right(92)
            .x_label_area_size(36)
            .y_label_area_size(44)
            .build_cartesian_2d((fewest / 1.2..most * 1.1).log_scale().with_key_points(ticks), 0.0..top * 1.04)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .axis_style(AXIS)
            .label_style(FONT)
            .y_labels(6)
            .x_label_formatter(&|size| short(*size))
            .y_label_formatter(&|value| short(*value))
            .x_desc("contenders (log scale)")
            .draw()?;
        let mut ends = Vec::new();
        for line in rows.chunk_by(|a, b| (a.series, a.source) == (b.series, b.source)) {
            let (lock, series, is_real) =
                (&line[0].lock, line[0].series % COLOURS.len(), line[0].source == Source::Real);
            let points: Vec<_> = line.iter().map(|row| (row.clients as f64, value(row))).collect();
            let (end, stroke) = (points[points.len() - 1], COLOURS[series].stroke_width(2));
            let label = format!("{lock}{} {}", if is_real { "*" } else { "" }, short(end.1));
            ends.push((chart.backend_coord(&end), label, COLOURS[series]));
            // Each lock's dots are smaller than those under them, so that lines which coincide stay visible.
            let (radius, dot) = (5 - series as i32, if is_real { stroke } else { stroke.filled() });
            chart.draw_series(points.iter().map(|point| Circle::new(*point, radius, dot)))?;
            match is_real {
                true => chart.draw_series(DashedLineSeries::new(points, 5, 4, stroke))?,
                false => chart.draw_series(LineSeries::new(points, stroke))?,
            };
        }
        label_ends(area, ends)
    })
}

/// Writes each label beside its pixel, moved up or down as far as it takes to keep clear of the others.
fn label_ends(area: &Area, mut ends: Vec<((i32, i32), String, RGBColor)>) -> Result<(), Box<dyn Error>> {
    ends.sort_by_key(|((_, y), ..)| -y);
    let mut below = i32::MAX;
    for (done, ((x, y), label, colour)) in ends.iter().enumerate() {
        below = (*y).min(below - LABEL_HEIGHT).max((ends.len() - done) as i32 * LABEL_HEIGHT);
        let style = FONT.into_font().style(FontStyle::Bold).color(colour).pos(Pos::new(HPos::Left, VPos::Center));
        area.draw_text(label, &style, (x + 9, below))?;
    }
    Ok(())
}
