//! Line charts on logarithmic axes.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;

use crate::driver::Contender;

pub type Line = (Contender, Vec<(f64, f64)>);

/// Okabe and Ito's, which stay apart for colour-blind readers, and two more.
const COLOURS: [(u8, u8, u8); 9] = [
    (213, 94, 0),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (0, 114, 178),
    (0, 158, 115),
    (0, 90, 60),
    (150, 150, 150),
    (0, 0, 0),
];

/// Ours are the thick lines.
pub fn draw(svg: &Path, [title, x_name, y_name]: [&str; 3], lines: &[Line]) -> Result<(), Box<dyn Error>> {
    let range = |axis: fn(&(f64, f64)) -> f64, headroom: f64| {
        let values = lines.iter().flat_map(|line| &line.1).map(axis);
        (values.clone().fold(f64::MAX, f64::min) * 0.9..values.fold(0.0, f64::max) * headroom).log_scale()
    };
    // The legend stands above the lines.
    let headroom = 1.2_f64.powi(lines.len() as i32);
    let area = SVGBackend::new(svg, (900, 480)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(format!("{title} (lower is better)"), ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(range(|point| point.0, 1.1), range(|point| point.1, headroom))?;
    let label =
        |&value: &f64| if value < 1e4 { format!("{}", (value * 1e3).round() / 1e3) } else { format!("{value:.0e}") };
    let mut mesh = chart.configure_mesh();
    mesh.label_style(("sans-serif", 15))
        .x_desc(x_name)
        .y_desc(y_name)
        .x_label_formatter(&label)
        .y_label_formatter(&label);
    mesh.light_line_style(BLACK.mix(0.04)).draw()?;
    for ((contender, points), (red, green, blue)) in lines.iter().zip(COLOURS) {
        let is_ours = contender.driver == "shared";
        let style = RGBColor(red, green, blue).stroke_width(if is_ours { 3 } else { 1 });
        chart
            .draw_series(LineSeries::new(points.iter().copied(), style))?
            .label(if is_ours { format!("libbloom-rs {}", contender.name) } else { contender.name.into() })
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 14))
        .background_style(WHITE.mix(0.85))
        .draw()?;
    Ok(area.present()?)
}
