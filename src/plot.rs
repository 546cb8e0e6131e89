//! SVG plots, for `sweep` and `eval`.

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use std::{error::Error, ops::Range};

const PANEL: (u32, u32) = (520, 400);
/// Colours that stay apart for colour-blind readers.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 140, 100), RGBColor(0, 100, 180), RGBColor(190, 70, 150), RGBColor(210, 120, 0)];
const FONT: &str = "sans-serif";

type Drawn = Result<(), Box<dyn Error>>;

#[derive(Default)]
pub struct Series {
    /// One without a name stays out of the legend.
    pub name: String,
    /// Chooses its colour and its marker.
    pub style: usize,
    pub points: Vec<(f64, f64)>,
    pub line: bool,
    pub markers: bool,
    /// Written beside the points.
    pub notes: Vec<String>,
}

pub struct Panel {
    pub x: &'static str,
    pub y: String,
    pub series: Vec<Series>,
}

fn svg(size: (u32, u32), draw: impl FnOnce(DrawingArea<SVGBackend, Shift>) -> Drawn) -> String {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    area.fill(&WHITE).map_err(Into::into).and_then(|()| draw(area)).expect("drawing into a string cannot fail");
    text
}

/// The values, with some room around them.
fn range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let (low, high) = if low > high { (0.0, 1.0) } else { (low, high) };
    let room = (0.1 * (high - low)).max(0.01);
    low - room..high + room
}

/// Scatter plots side by side, under one title and one legend.
pub fn panels(title: &str, panels: &[Panel]) -> String {
    svg((PANEL.0 * panels.len() as u32, PANEL.1 + 60), |area| {
        let (legend, area) = area.titled(title, (FONT, 20))?.split_vertically(30);
        let mut x = 70;
        for series in panels[0].series.iter().filter(|series| !series.name.is_empty()) {
            marker(&legend, series, (x, 15))?;
            legend.draw(&Text::new(series.name.clone(), (x + 14, 9), (FONT, 15)))?;
            x += 44 + 7 * series.name.len() as i32;
        }
        for (panel, area) in panels.iter().zip(area.split_evenly((1, panels.len()))) {
            let points = || panel.series.iter().flat_map(|series| &series.points);
            let mut builder = ChartBuilder::on(&area);
            builder.margin(12).x_label_area_size(44).y_label_area_size(56);
            let mut chart = builder
                .build_cartesian_2d(range(points().map(|point| point.0)), range(points().map(|point| point.1)))?;
            let mut mesh = chart.configure_mesh();
            mesh.light_line_style(TRANSPARENT)
                .max_light_lines(1)
                .x_labels(8)
                .y_labels(8)
                .label_style((FONT, 14))
                .x_desc(panel.x)
                .y_desc(&panel.y)
                .draw()?;
            let (left, top) = area.get_base_pixel();
            for series in &panel.series {
                chart.draw_series(LineSeries::new(
                    series.points.iter().copied().filter(|_| series.line),
                    COLOURS[series.style].stroke_width(2),
                ))?;
                for (index, point) in series.points.iter().enumerate().filter(|_| series.markers) {
                    let (x, y) = chart.backend_coord(point);
                    marker(&area, series, (x - left, y - top))?;
                    let note = series
                        .notes
                        .get(index)
                        .map(|note| Text::new(note.clone(), (x - left + 6, y - top - 16), (FONT, 13)));
                    note.map(|note| area.draw(&note)).transpose()?;
                }
            }
        }
        Ok(())
    })
}

fn marker(area: &DrawingArea<SVGBackend, Shift>, series: &Series, (x, y): (i32, i32)) -> Drawn {
    let colour = COLOURS[series.style];
    Ok(match series.style {
        _ if !series.markers => area.draw(&PathElement::new([(x - 10, y), (x + 10, y)], colour.stroke_width(2))),
        0 => area.draw(&Rectangle::new([(x - 4, y - 4), (x + 5, y + 5)], colour.filled())),
        1 => area.draw(&TriangleMarker::new((x, y), 6, colour.filled())),
        2 => area.draw(&Circle::new((x, y), 5, colour.filled())),
        _ => area.draw(&Cross::new((x, y), 5, colour.stroke_width(3))),
    }?)
}

/// A group of bars for each category, with one bar for each named series.
pub fn bars(title: &str, y: &str, categories: &[String], series: &[(&str, Vec<usize>)]) -> String {
    svg((140 + 56 * categories.len().max(10) as u32, PANEL.1 + 40), |area| {
        let most = series.iter().flat_map(|(_, values)| values).max().map_or(1, |most| most + most / 10 + 1);
        let mut builder = ChartBuilder::on(&area);
        builder.caption(title, (FONT, 20)).margin(12).x_label_area_size(30).y_label_area_size(60);
        let mut chart = builder.build_cartesian_2d(0.0..categories.len().max(1) as f64, 0..most)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .x_label_formatter(&|_| String::new())
            .set_all_tick_mark_size(0)
            .light_line_style(TRANSPARENT)
            .max_light_lines(1)
            .label_style((FONT, 14))
            .y_desc(y)
            .draw()?;
        let centred = TextStyle::from((FONT, 14)).pos(Pos::new(HPos::Center, VPos::Top));
        for (index, name) in categories.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(index as f64 + 0.5, 0));
            area.draw(&Text::new(printable(name), (x, y + 8), centred.clone()))?;
        }
        let width = 0.8 / series.len() as f64;
        for (place, (name, values)) in series.iter().enumerate() {
            let (colour, start) =
                (COLOURS[(1 + 2 * place) % 4], |index: usize| index as f64 + 0.1 + width * place as f64);
            let bars = values.iter().enumerate().map(|(index, &value)| {
                Rectangle::new([(start(index), 0), (start(index) + width, value)], colour.filled())
            });
            chart
                .draw_series(bars)?
                .label(printable(name))
                .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 12, y + 6)], colour.filled()));
        }
        Ok(chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .label_font((FONT, 15))
            .background_style(WHITE)
            .draw()?)
    })
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
