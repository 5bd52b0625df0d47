//! Cuts a JPEG at its restart markers into streams of their own, so that several threads can decode it.

use std::ops::Range;

use super::segments::{END_OF_IMAGE, FIRST_RESTART, START_OF_SCAN, Segment, segments};

const DEFINE_RESTART_INTERVAL: u8 = 0xdd;

/// Where a sequential JPEG of one scan can be cut.
pub struct Restarts<'a> {
    bytes: &'a [u8],
    height: usize,
    /// The offset of the height in the frame header.
    height_at: usize,
    /// The coded bytes of each restart interval.
    intervals: Vec<Range<usize>>,
    /// A step is the fewest whole intervals that are also whole rows.
    step_rows: usize,
    step_intervals: usize,
}

/// A stream that holds `held` rows of the image. Colour is interpolated between rows, so only those in
/// `exact` come out as they do from the whole image.
pub struct Slice {
    pub bytes: Vec<u8>,
    pub held: Range<usize>,
    pub exact: Range<usize>,
}

impl<'a> Restarts<'a> {
    /// `None` for any other kind of JPEG, and where a marker is amiss, which is for the decoder to judge.
    pub fn find(bytes: &'a [u8]) -> Option<Self> {
        let (mut segments, mut frame, mut interval) = (segments(bytes), None, None);
        let scan = loop {
            match segments.next()? {
                segment @ Segment { marker: 0xc0 | 0xc1, .. } => frame = Some(segment),
                Segment { marker: DEFINE_RESTART_INTERVAL, contents, .. } => interval = Some(number(contents, 0)?),
                segment @ Segment { marker: START_OF_SCAN, .. } => break segment,
                _ => {}
            }
        };
        let (frame, interval) = (frame?, interval.filter(|&units| units > 0)?);
        let (height, width) = (number(frame.contents, 1)?, number(frame.contents, 3)?);
        let components = frame.contents.get(6..)?.as_chunks::<3>().0;
        if usize::from(*scan.contents.first()?) != components.len() {
            return None;
        }
        // A coded unit spans the blocks of the finest component, or one block if that is the only one.
        let side = |shift: u8| match components {
            [_] => Some(8),
            _ => components.iter().map(|[_, sampling, _]| 8 * usize::from(sampling >> shift & 15).max(1)).max(),
        };
        let (across, unit_rows) = (width.div_ceil(side(4)?), side(0)?);
        let step = (1..=interval).find(|rows| (rows * across).is_multiple_of(interval))?;

        let (mut intervals, mut start) = (Vec::new(), scan.at + 4 + scan.contents.len());
        loop {
            let Segment { at, marker, .. } = segments.next()?;
            let expected = restart_marker(intervals.len());
            intervals.push(std::mem::replace(&mut start, at + 2)..at);
            match marker {
                END_OF_IMAGE => break,
                _ if marker == expected => {}
                _ => return None,
            }
        }
        let (step_rows, step_intervals) = (step * unit_rows, step * across / interval);
        (intervals.len() == (across * height.div_ceil(unit_rows)).div_ceil(interval)).then_some(Self {
            bytes,
            height,
            height_at: frame.at + 5,
            intervals,
            step_rows,
            step_intervals,
        })
    }

    /// The most slices that are worth making, since each decodes a step of both its neighbours.
    pub fn most_slices(&self) -> usize {
        (self.steps() / 8).max(1)
    }

    fn steps(&self) -> usize {
        self.height.div_ceil(self.step_rows)
    }

    /// One of `slices` about equal ones, from the top.
    pub fn slice(&self, index: usize, slices: usize) -> Slice {
        let exact = self.steps() * index / slices..self.steps() * (index + 1) / slices;
        let held = exact.start.saturating_sub(1)..exact.end + 1;
        let intervals =
            self.intervals.iter().take(held.end * self.step_intervals).skip(held.start * self.step_intervals);
        let [exact, held] =
            [exact, held].map(|steps| steps.start * self.step_rows..self.height.min(steps.end * self.step_rows));
        let mut bytes = self.bytes[..self.intervals[0].start].to_vec();
        bytes[self.height_at..][..2].copy_from_slice(&(held.len() as u16).to_be_bytes());
        for (number, interval) in intervals.enumerate() {
            bytes.extend(&self.bytes[interval.clone()]);
            bytes.extend([0xff, restart_marker(number)]);
        }
        bytes.pop();
        bytes.push(END_OF_IMAGE);
        Slice { bytes, held, exact }
    }
}

fn restart_marker(number: usize) -> u8 {
    FIRST_RESTART + (number % 8) as u8
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::jpeg::Jpeg;
    use crate::decode::stream::Rows;

    const FILE: &[u8] = include_bytes!("../../../tests/fixtures/restarts.jpg");
    const ROW_BYTES: usize = 70 * 3;

    fn decode(bytes: &[u8]) -> Vec<u8> {
        let mut jpeg = Jpeg::new(bytes, true).unwrap();
        let mut rows = vec![0; jpeg.info.bytes() as usize];
        jpeg.fill(&mut rows).and_then(|()| jpeg.finish(0)).map(|()| rows).unwrap()
    }

    #[test]
    fn slices_give_the_samples_of_the_whole() {
        let (whole, restarts) = (decode(FILE), Restarts::find(FILE).unwrap());
        assert_eq!((restarts.step_rows, restarts.step_intervals, restarts.steps()), (48, 5, 6));
        for slices in 1..=6 {
            let exact_rows = |Slice { bytes, held, exact }| {
                decode(&bytes)[(exact.start - held.start) * ROW_BYTES..][..exact.len() * ROW_BYTES].to_vec()
            };
            let joined: Vec<u8> = (0..slices).flat_map(|index| exact_rows(restarts.slice(index, slices))).collect();
            assert!(joined == whole, "{slices} slices");
        }
    }

    #[test]
    fn a_stream_that_lacks_an_interval_or_its_end_is_not_cut() {
        let intervals = Restarts::find(FILE).unwrap().intervals;
        for lost in [1, 8] {
            assert!(
                Restarts::find(&[&FILE[..intervals[2].start], &FILE[intervals[2 + lost].start..]].concat()).is_none()
            );
        }
        assert!((0..FILE.len()).step_by(7).all(|length| Restarts::find(&FILE[..length]).is_none()));
    }

    #[test]
    fn any_header_can_be_cut_or_is_passed_over() {
        let (mut random, header) = (fastrand::Rng::with_seed(3), Restarts::find(FILE).unwrap().intervals[0].start);
        for _ in 0..5000 {
            let mut bytes = FILE.to_vec();
            (0..3).for_each(|_| bytes[random.usize(..header)] = random.u8(..) >> random.u8(..8));
            if let Some(restarts) = Restarts::find(&bytes) {
                assert_eq!(restarts.slice(0, 1).exact, 0..restarts.height);
            }
        }
    }
}
