//! A sweep's tables and plots.

use super::{Results, Row};
use crate::plot::{self, Panel, Series};

const THRESHOLD: &str = "threshold: invalid chunks for 100 valid ones";
/// The compression from which chunking is worth comparing.
const MIN_COMPRESSION: f64 = 1.5;

/// A Markdown table whose columns line up.
fn table(rows: Vec<Vec<String>>) -> String {
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("| {cell:>width$} ")).collect::<String>() + "|\n"
    };
    let rule: String = widths.iter().map(|width| format!("|{}:", "-".repeat(width + 1))).collect();
    [line(&rows[0]), rule + "|\n"].into_iter().chain(rows[1..].iter().map(line)).collect()
}

impl Row {
    fn percent(&self) -> f64 {
        (f64::from(self.threshold) * 1e4).round() / 100.0
    }

    fn name(&self) -> String {
        format!("{}%", self.percent())
    }
}

impl Results {
    /// The accuracy and the speed of each model, in Markdown.
    pub fn tables(&self) -> String {
        let (baseline, cores, heading) =
            (&self.baseline, self.cores, |names: &str| names.split(", ").map(String::from).collect());
        let mut accuracy = vec![heading(
            "Threshold, Rules, Chunker F, Compression, Inside UAS, Inside LAS, Outside UAS, Outside LAS, UAS, LAS, Dev LAS",
        )];
        let [uas, las, dev] =
            [baseline.accuracy[2][0], baseline.accuracy[2][1], baseline.dev_las].map(|score| format!("{score:.2}"));
        accuracy.push(heading(&format!("baseline, , , 1.00, , , , , {uas}, {las}, {dev}")));
        for row @ Row { accuracy: [inside, outside, all], .. } in &self.rows {
            let mut cells = vec![
                row.name(),
                row.rules.to_string(),
                format!("{:.2}", row.chunker_f),
                format!("{:.2}", row.compression),
            ];
            cells.extend(
                [inside, outside].iter().flat_map(|scores| {
                    [0, 1].map(|metric| format!("{:.2} ({:.2})", scores[metric], scores[metric + 2]))
                }),
            );
            cells.extend([0, 1].map(|metric| format!("{:.2} ({:+.2})", all[metric], all[metric] - all[metric + 2])));
            cells.push(format!("{:.2}", row.dev_las));
            accuracy.push(cells);
        }

        let mut speed = vec![heading(&format!(
            "Threshold, Chunker, Inside, Outside, The three, In turn on 1 core, In turn on {cores}, Overlapped on {cores}"
        ))];
        let wholes = |row: &Row| [row.speed.parsing].into_iter().chain(row.speed.whole);
        let thousands = |speed: f64| format!("{:.0}", speed / 1e3);
        speed.push(
            ["baseline".into(), String::new(), String::new(), thousands(baseline.speed.stages[2])]
                .into_iter()
                .chain(wholes(baseline).map(thousands))
                .collect(),
        );
        for row in &self.rows {
            let compared = wholes(row)
                .zip(wholes(baseline))
                .map(|(speed, base)| format!("{} ({:.2}×)", thousands(speed), speed / base));
            speed.push([row.name()].into_iter().chain(row.speed.stages.map(thousands)).chain(compared).collect());
        }

        if cores.get() == 1 {
            speed.iter_mut().for_each(|row: &mut Vec<String>| drop(row.remove(6)));
        }

        let best = self
            .rows
            .iter()
            .filter(|row| row.compression >= MIN_COMPRESSION)
            .max_by(|a, b| a.dev_las.total_cmp(&b.dev_las));
        let best = best.map_or(String::new(), |row| {
            format!(
                "\nOf those with a compression of {MIN_COMPRESSION} or more, {} has the best dev LAS.\n",
                row.name()
            )
        });
        format!(
            "Accuracy from gold words. In brackets: the baseline on the same words, or the difference from it.\n\n{}{best}\n\
             Thousands of words a second. A stage is timed alone on one core, for the words that it gets.\n\
             In turn or overlapped, the stages also read CoNLL-U and collate.\n\n{}",
            table(accuracy),
            table(speed)
        )
    }

    /// Each plot's file name and SVG.
    pub fn plots(&self) -> [(&'static str, String); 3] {
        let series = |style, y: &dyn Fn(&Row) -> f64| Series {
            style,
            points: self.rows.iter().map(|row| (row.percent(), y(row))).collect(),
            ..Series::default()
        };
        let curve = |style, y: &dyn Fn(&Row) -> f64| vec![Series { line: true, markers: true, ..series(style, y) }];
        let chunker = [
            Panel { x: THRESHOLD, y: "chunker F".into(), series: curve(1, &|row| row.chunker_f) },
            Panel {
                x: THRESHOLD,
                y: "compression: words for each chunk".into(),
                series: curve(2, &|row| row.compression),
            },
        ];

        let accuracy = [0, 1].map(|metric| {
            let names = ["inside", "outside", "full"].into_iter().enumerate();
            let system = names.clone().map(|(arcs, name)| Series {
                name: name.into(),
                markers: true,
                ..series(arcs, &|row| row.accuracy[arcs][metric])
            });
            let baseline = names.map(|(arcs, name)| Series {
                name: format!("baseline, {name}"),
                line: true,
                ..series(arcs, &|row| row.accuracy[arcs][metric + 2])
            });
            Panel { x: THRESHOLD, y: ["UAS", "LAS"][metric].into(), series: system.chain(baseline).collect() }
        });

        let trade = [(0, "one core, stages in turn"), (2, "all cores, stages overlapped")].map(|(run, x)| {
            let point = |row: &Row| (row.speed.whole[run] / 1e3, row.accuracy[2][1]);
            let notes = self.rows.iter().map(Row::name).collect();
            let chunked = Series {
                name: "chunked, by threshold".into(),
                style: 2,
                points: self.rows.iter().map(point).collect(),
                markers: true,
                notes,
                line: false,
            };
            let baseline = Series {
                name: "baseline".into(),
                style: 3,
                points: vec![point(&self.baseline)],
                markers: true,
                ..Series::default()
            };
            Panel { x, y: "LAS".into(), series: vec![chunked, baseline] }
        });
        [
            ("chunker.svg", plot::panels("The chunker", &chunker)),
            ("accuracy.svg", plot::panels("Each parser, beside the baseline on the same words", &accuracy)),
            ("speed.svg", plot::panels("Accuracy against speed, in thousands of words a second", &trade)),
        ]
    }
}
