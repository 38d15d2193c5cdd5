//! Time a key against the size of the filter, from L1 to 1 GB.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;

use crate::contenders::*;
use crate::driver::Contender;
use crate::keys::Shape;
use crate::race::{Case, Step, Track};
use crate::table::{Table, slashed};

const ENTRIES: [u64; 11] = [
    10_000,
    30_000,
    100_000,
    300_000,
    1_000_000,
    3_000_000,
    10_000_000,
    30_000_000,
    100_000_000,
    300_000_000,
    800_000_000,
];
/// A hit costs the same at any fill, so the largest filters get only this many keys.
const MOST_KEYS: f64 = 3e6;
/// The colours are Okabe and Ito's, which stay apart for colour-blind readers. Ours are the thick lines.
const LINES: [(Contender, RGBColor, u32); 9] = [
    (LIBBLOOM, RGBColor(213, 94, 0), 1),
    (FASTBLOOM, RGBColor(204, 121, 167), 1),
    (CLASSIC[0], RGBColor(230, 159, 0), 3),
    (BLOCKED[0], RGBColor(86, 180, 233), 3),
    (SBBF, RGBColor(150, 150, 150), 1),
    (BOOST[0], RGBColor(0, 158, 115), 1),
    (BOOST_BULK[0], RGBColor(0, 90, 60), 1),
    (BLOCKED_BATCH[0], RGBColor(0, 114, 178), 3),
    (RANDOM_LINES, BLACK, 1),
];

pub fn cache_wall(track: &mut Track, svg: &Path) -> Result<String, Box<dyn Error>> {
    let shape = Shape::Bytes(8);
    let races = ENTRIES.map(|entries| {
        let case = Case { load: (MOST_KEYS / entries as f64).min(1.0), ..Case::new(entries, 0.01) };
        track.race("wall", &LINES.map(|line| line.0), case, &[shape], &[Step::Hit])
    });
    let points_of = |contender| {
        let entries = races.iter().flatten().filter(move |entry| entry.contender == contender);
        entries.filter_map(|entry| Some((entry.bytes as f64, entry.time(shape, Step::Hit)?)))
    };

    let area = SVGBackend::new(svg, (900, 520)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption("Checking a present 8-byte key at 1% error (lower is better)", ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d((1e4..1.3e9).log_scale(), (0.1..400.0).log_scale())?;
    let size_label = |&bytes: &f64| {
        [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")]
            .iter()
            .find(|unit| bytes >= unit.0 * 0.99)
            .map_or(String::new(), |(unit, name)| format!("{:.0} {name}", bytes / unit))
    };
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(("sans-serif", 15))
        .x_desc("size of the filter")
        .y_desc("ns a key")
        .x_label_formatter(&size_label)
        .y_label_formatter(&|time| format!("{time}"))
        .draw()?;
    let mut table = Table::new(
        "The chart's points: ns for a hit, by entries",
        [String::new()].into_iter().chain(ENTRIES.map(|entries| format!("{:e}", entries as f64))),
    );
    for (contender, colour, width) in LINES {
        let style = colour.stroke_width(width);
        let label = if width > 1 { format!("libbloom-rs {}", contender.name) } else { contender.name.into() };
        chart
            .draw_series(LineSeries::new(points_of(contender), style))?
            .label(label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        table.row(
            [contender.name.into()].into_iter().chain(points_of(contender).map(|(_, time)| slashed([Some(time)]))),
        );
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 14))
        .background_style(WHITE.mix(0.85))
        .draw()?;
    area.present()?;
    Ok(table.finish())
}
