//! The things that can be exported or copied, and a copy of the screen's state to make them from.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{png, poster, svg};
use crate::bench::Entry;
use crate::error::refuse;
use crate::export::{CountCommand, CountFormat, Format, ImageFormat, Origin, OutputFile, RaceFormat, StatsFormat};
use crate::gui::chart::{Drawing, Figure, Mode};
use crate::gui::model::{Document, Input, Region};
use crate::gui::theme::Palette;
use crate::gui::work::{Measurement, Question, SweepPoint};
use crate::image::{Image, ImageInfo, SampleType, ensure_fits_in_memory};
use crate::{Described, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Export {
    Counts(Format),
    Statistics(Format),
    PlotPng,
    PlotSvg,
    /// The pixels that are counted, as an image for `--mask`.
    Mask,
    Race(RaceFormat),
    Sweep(RaceFormat),
}

impl Export {
    /// What the suggested file name ends in.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Counts(Format::Json) => "histogram.json",
            Self::Counts(_) => "histogram.csv",
            Self::Statistics(Format::Json) => "statistics.json",
            Self::Statistics(_) => "statistics.csv",
            Self::PlotPng => "histogram.png",
            Self::PlotSvg => "histogram.svg",
            Self::Mask => "mask.png",
            Self::Race(RaceFormat::Json) => "race.json",
            Self::Race(_) => "race.csv",
            Self::Sweep(RaceFormat::Json) => "sweep.json",
            Self::Sweep(_) => "sweep.csv",
        }
    }
}

/// What was on screen when the user asked, whatever changes while a dialog is open.
pub struct Snapshot {
    input: Input,
    question: Question,
    measurement: Arc<Measurement>,
    described: Option<Arc<Described>>,
    race: Vec<Entry>,
    sweep: (&'static str, Vec<SweepPoint>),
}

impl Snapshot {
    pub fn of(document: &Document) -> Option<Self> {
        let answers = &document.answers;
        Some(Self {
            input: document.input.clone(),
            question: answers.measurement.answered()?.clone(),
            measurement: document.measurement()?.clone(),
            described: document.described().cloned(),
            race: answers.race.answer().map(|standings| standings.entries.clone()).unwrap_or_default(),
            sweep: answers
                .sweep
                .answered()
                .zip(answers.sweep.answer())
                .map(|(sweep, points)| (sweep.name(), points.to_vec()))
                .unwrap_or_default(),
        })
    }

    /// Whether a command line needs a mask file that does not exist yet.
    pub fn has_drawn_mask(&self) -> bool {
        !matches!(self.question.region, None | Some(Region::Rectangle(_)))
    }

    pub fn suggested_path(&self, export: Export) -> PathBuf {
        let path = self.origin().file;
        path.with_file_name(format!("{}-{}", path.file_stem().unwrap_or_default().to_string_lossy(), export.suffix()))
    }

    fn origin(&self) -> Origin {
        let page = &self.question.page;
        let file = self.input.path().map_or_else(|| self.input.name().into(), Path::to_owned);
        Origin { file, page: (!self.question.is_pooled()).then_some(page.index), pages: page.pages() }
    }

    fn count_format(&self, format: Format) -> CountFormat {
        CountFormat { format, cumulative: self.question.plot.mode == Mode::Cumulative }
    }

    /// Writes the file whole or not at all, and never over one of `inputs`. It says what the user should know.
    pub fn save(&self, export: Export, path: &Path, inputs: &[PathBuf]) -> Result<String> {
        let mut out = OutputFile::create(path, inputs)?;
        let note = self.write(export, &mut out)?;
        out.commit().map(|()| note)
    }

    fn write(&self, export: Export, out: &mut (impl Write + std::io::Seek)) -> Result<String> {
        match export {
            Export::Counts(format) => {
                let left = self.count_format(format).write_whole(out, &self.origin(), &self.measurement.counted)?;
                return Ok(if format == Format::Json || left.total() == 0 { String::new() } else { left.to_string() });
            }
            Export::Statistics(format) => {
                let Some(described) = &self.described else { refuse!("the statistics are not ready yet") };
                StatsFormat { format }.write_whole(out, &self.origin(), described)?;
            }
            Export::PlotPng => {
                ImageFormat::Png.write(out, &png::rasterise(&self.poster(), poster::SIZE, poster::SCALE)?)?;
            }
            Export::PlotSvg => svg::write(out, &self.poster(), poster::SIZE)?,
            Export::Mask => ImageFormat::Png.write(out, &self.mask_image()?)?,
            Export::Race(format) => format.write_whole(out, &self.race)?,
            Export::Sweep(format) => self.write_sweep(format, out)?,
        }
        Ok(String::new())
    }

    fn poster(&self) -> Drawing {
        let Measurement { chart, channels, comparisons, .. } = &*self.measurement;
        let (described, selection) = (self.described.as_deref(), self.question.selection);
        let figure = Figure { chart, channels, described, selection, view: chart.view, palette: Palette::LIGHT };
        let pins: Vec<_> = comparisons.iter().map(|comparison| comparison.label()).collect();
        poster::draw(&figure, &self.question.title(&self.input), &self.measurement.caption(), &pins)
    }

    fn mask_image(&self) -> Result<Image> {
        let (request, info) = (&self.measurement.subject.request, &self.question.page.info);
        ensure_fits_in_memory(info.bounds().pixels())?;
        let (area, mut samples) = (request.region.unwrap_or(info.bounds()), vec![0u8; info.width * info.height]);
        for (x, y) in (area.y..area.y + area.height).flat_map(|y| (area.x..area.x + area.width).map(move |x| (x, y))) {
            samples[y * info.width + x] =
                if request.mask.as_ref().is_none_or(|mask| mask.keeps(x, y)) { u8::MAX } else { 0 };
        }
        Image::interleaved(ImageInfo::new(info.width, info.height, SampleType::U8, 1), samples)
    }

    /// A race's own rows, each after the point of the sweep that it belongs to.
    fn write_sweep(&self, format: RaceFormat, out: &mut impl Write) -> Result<()> {
        #[derive(serde::Serialize)]
        struct Line<'a> {
            sweep: &'a str,
            point: &'a str,
            #[serde(flatten)]
            entry: &'a Entry,
        }
        let (sweep, points) = &self.sweep;
        let mut rows = points.iter().flat_map(|point| point.entries.iter().map(|entry| (point.name.as_str(), entry)));
        if format == RaceFormat::Json {
            return Ok(rows.try_for_each(|(point, entry)| {
                serde_json::to_writer(&mut *out, &Line { sweep, point, entry })?;
                writeln!(out)
            })?);
        }
        let (names, entries): (Vec<_>, Vec<_>) =
            rows.map(|(point, entry)| (format!("{sweep},{point}"), entry.clone())).unzip();
        let mut table = Vec::new();
        format.write_whole(&mut table, &entries)?;
        let starts = ["sweep,point".to_owned()].into_iter().chain(names);
        Ok(starts
            .zip(String::from_utf8_lossy(&table).lines())
            .try_for_each(|(start, line)| writeln!(out, "{start},{line}"))?)
    }

    /// The counts with a column for each channel or, where their edges differ, a row for each bin of each.
    pub fn counts_text(&self) -> Result<String> {
        self.table_text(Export::Counts(Format::Wide)).or_else(|_| self.table_text(Export::Counts(Format::Csv)))
    }

    /// A table with tabs between its cells, which a spreadsheet takes from the clipboard as columns.
    pub fn table_text(&self, export: Export) -> Result<String> {
        let mut csv = std::io::Cursor::new(Vec::new());
        self.write(export, &mut csv)?;
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.get_ref().as_slice());
        let mut tabbed = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        reader
            .byte_records()
            .try_for_each(|record| tabbed.write_byte_record(&record?))
            .map_err(std::io::Error::from)?;
        Ok(String::from_utf8_lossy(&tabbed.into_inner().map_err(|error| Error::Io(error.into_error()))?).into())
    }

    /// The `histoscope count` line for what is on screen. `saved_mask` is where a drawn region has been put.
    pub fn command(&self, saved_mask: Option<&Path>) -> Result<String> {
        let Some(path) = self.input.path() else { refuse!("this image is in no file, so no command can name it") };
        let origin = self.origin();
        let command = CountCommand {
            mask_path: saved_mask.or(self.question.mask_path.as_deref()),
            page: origin.page.filter(|_| origin.pages > 1),
            pool: origin.page.is_none(),
            device: self.question.device,
            strategy: self.question.strategy,
            format: self.count_format(Format::Csv),
            ..CountCommand::new(path, &self.measurement.subject.request)
        };
        command.line()
    }
}
