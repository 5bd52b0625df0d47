//! WebP, still and animated.

use image_webp::{DecodingError, WebPDecoder};

use super::animation::{self, Player};
use super::channels::{exif_orientation, picture};
use super::codecs::read_array;
use super::fault::damage;
use super::input::{Input, Reader};
use super::page::{Page, Stack};
use super::stream::{Packing, ensure_room, zeroed};
use crate::image::SampleType;
use crate::{Error, Result};

pub fn open(input: Input) -> Result<Stack> {
    // The lossy decoder makes up what is missing, so the declared length decides.
    let length = u32::from_le_bytes(read_array(&mut input.part(4, 4).cursor())?);
    input.whole_part(8, length.into())?;
    let mut decoder = WebPDecoder::new(input.reader()).map_err(explain)?;
    decoder.set_memory_limit(input.len() as usize);
    let (width, height) = decoder.dimensions();
    let mut info = picture(width as usize, height as usize, SampleType::U8, 3 + usize::from(decoder.has_alpha()));
    info.orientation = exif_orientation(decoder.exif_metadata().ok().flatten().as_deref());

    if decoder.is_animated() {
        animation::check_canvas(&info, input.len())?;
    }
    let bytes = info.bytes();
    let start = move || {
        // The decoder keeps up to two more copies, as RGBA.
        ensure_room(bytes.saturating_mul(4))?;
        Ok(Frames { decoder: WebPDecoder::new(input.reader()).map_err(explain)?, samples: zeroed(bytes)? })
    };
    if decoder.is_animated() {
        return animation::stack(info, decoder.num_frames() as usize, start);
    }
    Stack::new(1, move |_| {
        let start = start.clone();
        Page::held(info.clone(), Packing::of(&info), move || {
            let Frames { mut decoder, mut samples } = start()?;
            decoder.read_image(&mut samples).map_err(explain)?;
            Ok(samples)
        })
    })
}

struct Frames {
    decoder: WebPDecoder<Reader>,
    samples: Vec<u8>,
}

impl Player for Frames {
    fn advance(&mut self) -> Result<()> {
        self.decoder.read_frame(&mut self.samples).map(drop).map_err(explain)
    }

    fn frame(&self) -> Result<Vec<u8>> {
        Ok(self.samples.clone())
    }
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => Error::Io(error),
        _ => damage(error),
    }
}
