//! A waveform: a histogram for each strip of an image, side by side.

use super::Engine;
use super::counting::{TableMaker, fold};
use super::joint::{MOST_PLANE_BINS, Plane, Side};
use super::sweep::Target;
use crate::Result;
use crate::binning::Edges;
use crate::image::{Rect, Source};
use crate::request::{Channel, Filter, Request};

/// How an image is cut for a waveform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strips {
    /// Into groups of stored columns.
    Columns,
    /// Into groups of stored rows, which are the columns of an image that is shown on its side.
    Rows,
}

/// Where in an image each value occurs.
#[derive(Clone, Debug, PartialEq)]
pub struct Waveform {
    /// The pixels that each column of the planes stands for.
    pub strips: Vec<Rect>,
    /// For each channel of the request, its bins, and their counts in each strip.
    pub channels: Vec<(Edges, Plane)>,
}

impl Engine {
    /// Counts the region of `request` in up to [`MOST_PLANE_BINS`] strips, and at most as many bins.
    pub fn waveform(&mut self, source: &dyn Source, request: &Request, direction: Strips) -> Result<Waveform> {
        let binned = self.plane_edges(source, request)?;
        let of_rows = direction == Strips::Rows;
        let strips = cut(Filter::new(request, &source.info())?.area, of_rows);
        let planes = if source.is_streamed() {
            // A pass for each strip would decode the file hundreds of times.
            let starts: Vec<_> = strips.iter().map(|strip| if of_rows { strip.y } else { strip.x }).collect();
            let sides = |(channel, edges): &(Channel, Edges)| {
                [Side::Strips { of_rows, starts: starts.clone() }, Side::bins(channel, edges)]
            };
            binned.iter().map(|binned| self.count_pairs(source, request, sides(binned))).collect::<Result<_>>()?
        } else {
            self.count_strips(source, request, &binned, &strips)?
        };
        Ok(Waveform { strips, channels: binned.into_iter().map(|(_, edges)| edges).zip(planes).collect() })
    }

    fn count_strips(
        &mut self,
        source: &dyn Source,
        request: &Request,
        binned: &[(Channel, Edges)],
        strips: &[Rect],
    ) -> Result<Vec<Plane>> {
        let mut maker = TableMaker::new(true);
        let tables: Vec<_> =
            binned.iter().map(|(channel, edges)| maker.make(edges, channel.value_type)).enumerate().collect();
        let empty =
            |(_, edges): &(Channel, Edges)| Plane { columns: strips.len(), rows: edges.bins(), counts: Vec::new() };
        let mut planes: Vec<_> = binned.iter().map(empty).collect();
        for &strip in strips {
            let columns =
                self.study(Target::One(source), &Request { region: Some(strip), ..request.clone() }, |study| {
                    let mut columns = Vec::new();
                    study.tally(&tables, study.helper_strategy(), |index, pixels, slots| {
                        let (channel, edges) = &binned[index];
                        columns.push(fold(channel, edges, &tables[index].1, slots, pixels).counts);
                    })?;
                    Ok(columns)
                })?;
            planes.iter_mut().zip(columns).for_each(|(plane, column)| plane.counts.extend(column));
        }
        Ok(planes)
    }
}

fn cut(area: Rect, of_rows: bool) -> Vec<Rect> {
    let length = if of_rows { area.height } else { area.width };
    let count = length.clamp(1, MOST_PLANE_BINS);
    let strip = |index: usize| {
        let (start, end) = (index * length / count, (index + 1) * length / count);
        if of_rows {
            Rect { y: area.y + start, height: end - start, ..area }
        } else {
            Rect { x: area.x + start, width: end - start, ..area }
        }
    };
    (0..count).map(strip).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::ImageFile;
    use crate::image::Image;

    #[test]
    fn each_strip_has_its_own_histogram_whether_held_or_streamed() {
        let mut random = fastrand::Rng::with_seed(2);
        let bytes = b"P6 700 300 255\n".iter().copied().chain((0..700 * 300 * 3).map(|_| random.u8(..)));
        let file = ImageFile::from_bytes(bytes.collect()).unwrap();
        let streamed = file.page(0).unwrap();
        assert!(streamed.is_streamed());
        let (held, mut engine) = (Image::read(&*streamed).unwrap(), Engine::cpu());
        let channels = vec!["luma".into(), "b".into()];
        let request = Request { channels, region: Some(Rect::new(9, 5, 600, 280)), ..Request::default() };
        for direction in [Strips::Columns, Strips::Rows] {
            let waveform = engine.waveform(&held, &request, direction).unwrap();
            assert_eq!(engine.waveform(&*streamed, &request, direction).unwrap(), waveform);
            assert_eq!(waveform.strips.iter().map(|strip| strip.pixels()).sum::<u64>(), 600 * 280);
            let strip = engine.count(&held, &Request { region: Some(waveform.strips[77]), ..request.clone() }).unwrap();
            assert_eq!(waveform.channels[0].1.counts[77 * 256..][..256], strip.channels[0].counts);
        }
    }
}
