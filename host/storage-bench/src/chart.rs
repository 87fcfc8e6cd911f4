//! Throughput against workers: a row for each workload, a panel for each operation, a line for each size.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use tempfile::NamedTempFile;

use crate::{Measurement, Report};

const PANEL: (u32, u32) = (360, 250);
const LEGEND_WIDTH: u32 = 55;
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
];

/// Made before the measuring starts, so that a wrong path wastes no run. The chart appears whole or not at all.
pub(crate) struct ChartFile {
    path: PathBuf,
    temporary: NamedTempFile,
}

impl ChartFile {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{}: it is a directory", cannot_write(path));
        // An ordinary file, where a temporary one would be private.
        let temporary = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| File::create_new(name));
        // The error's own text would name the temporary file.
        let temporary =
            temporary.map_err(|error| std::io::Error::from(error.kind())).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), temporary })
    }

    pub fn draw(self, report: &Report) -> Result<()> {
        let Self { path, mut temporary } = self;
        let written = temporary.write_all(svg(report)?.as_bytes());
        written.and_then(|()| Ok(temporary.persist(&path).map(drop)?)).with_context(|| cannot_write(&path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the chart {}", path.display())
}

type Group<'a> = Vec<&'a Measurement>;

/// Groups by `key`, in the order in which each first appears.
fn grouped<'a, K: PartialEq>(all: &[&'a Measurement], key: impl Fn(&Measurement) -> K) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'a>> = Vec::new();
    for &measurement in all {
        match groups.iter_mut().find(|group| key(group[0]) == key(measurement)) {
            Some(group) => group.push(measurement),
            None => groups.push(vec![measurement]),
        }
    }
    groups
}

fn svg(report: &Report) -> Result<String> {
    let mut all: Group<'_> = report.measurements.iter().collect();
    all.sort_by_key(|measurement| measurement.workers);
    let rows: Vec<_> = grouped(&all, |m| m.workload).iter().map(|row| grouped(row, |m| m.operation)).collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(1);
    let mut svg = String::new();
    {
        let size = (PANEL.0 * columns as u32, PANEL.1 * rows.len() as u32);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        for (areas, row) in page.split_evenly((rows.len(), columns)).chunks(columns).zip(&rows) {
            areas.iter().zip(row).try_for_each(|(area, measurements)| panel(area, measurements))?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn panel(area: &DrawingArea<SVGBackend<'_>, Shift>, measurements: &[&Measurement]) -> Result<()> {
    let Measurement { workload, operation, .. } = measurements[0];
    let in_bytes = workload.ends_with("blob");
    let point = |m: &&Measurement| (m.workers, if in_bytes { m.megabytes_per_second } else { m.calls_per_second });
    let (right, top) = measurements.iter().map(point).fold((1, 1.0), |(x, y), at| (at.0.max(x), at.1.max(y)));
    let (plot, legend) = area.split_horizontally(PANEL.0 - LEGEND_WIDTH);
    let mut chart = ChartBuilder::on(&plot)
        .caption(format!("{workload}: {operation}"), ("sans-serif", 18))
        .margin(10)
        .x_label_area_size(35)
        .y_label_area_size(55)
        .build_cartesian_2d(0..right, 0.0..top * 1.1)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .x_labels(6)
        .y_labels(6)
        .y_label_formatter(&|value| value.to_string())
        .x_desc("workers")
        .y_desc(if in_bytes { "MB/s" } else { "calls/s" })
        .draw()?;
    for ((line, colour), y) in grouped(measurements, |m| m.size_bytes).iter().zip(COLOURS).zip((40..).step_by(18)) {
        chart.draw_series(LineSeries::new(line.iter().map(point), colour.filled().stroke_width(2)).point_size(2))?;
        legend.draw_text(&line[0].size(), &("sans-serif", 15).into_font().color(&colour), (0, y))?;
    }
    Ok(())
}
