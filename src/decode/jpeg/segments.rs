//! Finds the markers of a JPEG stream.

pub const START_OF_SCAN: u8 = 0xda;
pub const END_OF_IMAGE: u8 = 0xd9;
pub const FIRST_RESTART: u8 = 0xd0;

/// A marker, and the bytes that follow its length if it has one.
pub struct Segment<'a> {
    /// The offset of the marker's 0xff.
    pub at: usize,
    pub marker: u8,
    pub contents: &'a [u8],
}

/// The segments after the start marker. The last is the end marker, unless the stream is cut short.
pub fn segments(bytes: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let mut next = Some(2);
    std::iter::from_fn(move || {
        let from = next.take()?;
        // In coded data, 0xff is followed only by 0 or by a restart marker.
        let mut candidates = memchr::memchr_iter(0xff, bytes.get(from..)?).map(|offset| from + offset);
        let at = candidates.find(|at| matches!(bytes.get(at + 1), Some(0xc0..=0xd7 | 0xd9..=0xfe)))?;
        let (marker, contents);
        (marker, contents, next) = match bytes[at + 1..] {
            [END_OF_IMAGE, ..] => (END_OF_IMAGE, &[][..], None),
            [marker @ FIRST_RESTART..=0xd7, ..] => (marker, &[][..], Some(at + 2)),
            [marker, high, low, ref rest @ ..] => {
                let length = usize::from(u16::from_be_bytes([high, low])).saturating_sub(2);
                (marker, rest.get(..length)?, Some(at + 4 + length))
            }
            _ => return None,
        };
        Some(Segment { at, marker, contents })
    })
}
