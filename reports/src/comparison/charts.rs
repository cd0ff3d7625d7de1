//! The charts of a comparison, as SVG.

use super::axis::{Axis, CHAR_WIDTH, LENGTH, clipped};
use super::{Measurement, Source};
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use std::{collections::BTreeSet, error::Error};

/// The pixels between the ends of the axes, and those to their left and below them.
const PLOT: (i32, i32) = (230, 230);
const MARGINS: (i32, i32) = (66, 42);
const FONT: (&str, u32) = ("sans-serif", 16);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xee);
const AXIS: RGBColor = RGBColor(0x5b, 0x66, 0x75);
/// Dots that share a cell of a grid this wide are drawn once, which bounds the size of the file.
const CELLS: usize = 100;
/// The height of a label, in pixels.
const LABEL_HEIGHT: i32 = 16;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
];

/// The points of one lock.
pub(super) struct Line<'a> {
    pub row: &'a Measurement,
    pub points: Vec<(f64, f64)>,
}

/// Two axes, and what they measure.
pub(super) struct Frame<'a> {
    pub x: (Axis, &'a str),
    pub y: (Axis, &'a str),
    /// A value of x to mark with an upright line.
    pub mark: Option<f64>,
}

fn colour(row: &Measurement) -> RGBColor {
    COLOURS[row.series % COLOURS.len()]
}

fn text_at(horizontal: HPos, vertical: VPos) -> TextStyle<'static> {
    FONT.into_font().color(&AXIS).pos(Pos::new(horizontal, vertical))
}

fn width_of(label: &str) -> i32 {
    (label.chars().count() as i32 + 1) * CHAR_WIDTH
}

impl Frame<'_> {
    fn pixel(&self, (x, y): (f64, f64)) -> (i32, i32) {
        Self::at(self.x.0.position(x), self.y.0.position(y))
    }

    fn at(x: i32, y: i32) -> (i32, i32) {
        (MARGINS.0 + x * PLOT.0 / LENGTH, LABEL_HEIGHT + PLOT.1 - y * PLOT.1 / LENGTH)
    }

    /// The chart that `draw` fills, with so many pixels to the right of the axes and below its titles.
    fn svg(&self, (right, below): (i32, i32), draw: impl FnOnce(&Area) -> Drawn) -> String {
        let size = (MARGINS.0 + PLOT.0 + right, LABEL_HEIGHT + PLOT.1 + MARGINS.1 + below);
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (size.0 as u32, size.1 as u32)).into_drawing_area();
            self.draw_axes(&area).and_then(|()| draw(&area)).expect("a string takes every write");
        }
        svg
    }

    fn draw_axes(&self, area: &Area) -> Drawn {
        let ((left, bottom), (right, top)) = (Self::at(0, 0), Self::at(LENGTH, LENGTH));
        for (position, label) in self.x.0.labels(PLOT.0, width_of) {
            let (x, _) = Self::at(position, 0);
            area.draw(&PathElement::new([(x, top), (x, bottom)], GRID))?;
            area.draw_text(label, &text_at(HPos::Center, VPos::Center), (x, bottom + 14))?;
        }
        for (position, label) in self.y.0.labels(PLOT.1, |_| 2 * LABEL_HEIGHT) {
            let (_, y) = Self::at(0, position);
            area.draw(&PathElement::new([(left, y), (right, y)], GRID))?;
            area.draw_text(label, &text_at(HPos::Right, VPos::Center), (left - 6, y - 3))?;
        }
        area.draw(&PathElement::new([(left, top), (left, bottom), (right, bottom)], AXIS))?;
        if let Some((x, _)) = self.mark.map(|x| Self::at(self.x.0.position(x).clamp(0, LENGTH), 0)) {
            area.draw(&PathElement::new([(x, top), (x, bottom)], AXIS.stroke_width(2)))?;
        }
        let title = |(axis, title): &(Axis, &str)| format!("{title}{}", if axis.is_log { " (log)" } else { "" });
        let centred = text_at(HPos::Center, VPos::Center);
        area.draw_text(&title(&self.x), &centred, (left.midpoint(right), bottom + 32))?;
        Ok(area.draw_text(&title(&self.y), &centred.transform(FontTransform::Rotate270), (11, top.midpoint(bottom)))?)
    }

    /// The lines, with their locks' names to the right, each as near to its line's end as the others allow.
    pub fn lines(&self, lines: &[Line]) -> String {
        let name = |row: &Measurement| clipped(&row.lock) + if row.source == Source::Real { "*" } else { "" };
        let mut ends: Vec<_> = lines.iter().filter_map(|it| Some((self.pixel(*it.points.last()?).1, it.row))).collect();
        ends.sort_by_key(|(y, _)| -y);
        let widest = ends.iter().map(|(_, row)| width_of(&name(row)) * 9 / 8).max().unwrap_or(0);
        self.svg((widest.max(64) + 10, (ends.len() as i32 * LABEL_HEIGHT - PLOT.1).max(0)), |area| {
            for (place, Line { row, points }) in lines.iter().enumerate() {
                let pixels: Vec<_> = points.iter().map(|point| self.pixel(*point)).collect();
                let (stroke, is_real) = (colour(row).stroke_width(2), row.source == Source::Real);
                // Each lock's dots are smaller than those under them, so that lines which coincide stay visible.
                let (radius, dot) = ((5 - place as i32).max(2), if is_real { stroke } else { stroke.filled() });
                for pixel in pixels.iter().filter(|_| pixels.len() < 20) {
                    area.draw(&Circle::new(*pixel, radius, dot))?;
                }
                match is_real {
                    true => area.draw(&plotters::element::DashedPathElement::new(pixels, 5, 4, stroke))?,
                    false => area.draw(&PathElement::new(pixels, stroke))?,
                }
            }
            let (right, bottom) = Self::at(LENGTH, 0);
            let mut below = bottom + 6;
            for (done, (y, row)) in ends.iter().enumerate() {
                below = (*y).min(below - LABEL_HEIGHT).max((ends.len() - done) as i32 * LABEL_HEIGHT);
                let style = FONT.into_font().style(FontStyle::Bold).color(&colour(row));
                area.draw_text(&name(row), &style.pos(Pos::new(HPos::Left, VPos::Center)), (right + 8, below))?;
            }
            Ok(())
        })
    }
}

/// The order of arrival against the order of grants.
pub(super) fn order(row: &Measurement) -> String {
    let count = row.arrival_places.len();
    let axis = |title| (Axis::of_numbers([0.0, count as f64].into_iter(), f64::INFINITY), title);
    let (frame, mut cells) =
        (Frame { x: axis("order of arrival"), y: axis("order of grant"), mark: None }, BTreeSet::new());
    let turns = row.arrival_places.iter().enumerate();
    let dots = turns.filter(|(grant, arrival)| cells.insert((*grant * CELLS / count, **arrival * CELLS / count)));
    frame.svg((74, 0), |area| {
        area.draw(&PathElement::new([Frame::at(0, 0), Frame::at(LENGTH, LENGTH)], AXIS.mix(0.5)))?;
        for pixel in dots.map(|(grant, arrival)| frame.pixel((*arrival as f64 + 1.0, grant as f64 + 1.0))) {
            area.draw(&Circle::new(pixel, if count > CELLS { 2 } else { 3 }, colour(row).filled()))?;
        }
        Ok(())
    })
}
