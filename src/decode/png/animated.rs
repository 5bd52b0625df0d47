//! Animated PNG. A still image that comes before the animation is a page too.

use std::sync::Mutex;

use png::{BlendOp, ColorType, DisposeOp};

use super::{explain, read_headers};
use crate::Result;
use crate::decode::animation::{self, Canvas, Disposal, Player};
use crate::decode::fault::damaged;
use crate::decode::input::{Input, Reader};
use crate::decode::page::Stack;
use crate::decode::stream::{ByteOrder, Delivery, Packing, lock, zeroed};
use crate::image::{Chunk, ImageInfo, Rect, Sample, SampleType};

/// The size of the smallest frame: an fcTL chunk and an fdAT chunk.
const LEAST_FRAME_BYTES: u64 = 54;

pub fn open(input: Input, header: &png::Info<'_>, info: ImageInfo, packing: Packing) -> Result<Stack> {
    let animated = header.animation_control.map_or(0, |control| control.num_frames);
    if u64::from(animated) * LEAST_FRAME_BYTES > input.len() {
        damaged!("it is too short for {animated} frames");
    }
    animation::check_canvas(&info, input.len())?;
    let pages = animated as usize + usize::from(header.frame_control.is_none());
    match info.sample_type {
        SampleType::U8 => animation::stack(info.clone(), pages, move || Frames::<u8>::new(&input, &info, &packing)),
        _ => animation::stack(info.clone(), pages, move || Frames::<u16>::new(&input, &info, &packing)),
    }
}

struct Frames<T> {
    reader: png::Reader<Reader>,
    info: ImageInfo,
    packing: Packing,
    stored: Vec<u8>,
    canvas: Mutex<Canvas<T>>,
    /// The colour that stands for transparency, in an image with neither alpha nor a palette.
    key: Option<Vec<T>>,
}

impl<T: Sample> Frames<T> {
    fn new(input: &Input, info: &ImageInfo, packing: &Packing) -> Result<Self> {
        let reader = read_headers(input)?;
        let key = reader.info().trns.as_deref().filter(|_| reader.info().color_type != ColorType::Indexed);
        // The crate cuts the key's samples to the size of the image's.
        let sample = |bytes: &[u8]| T::from_raw(ByteOrder::Big.integer(bytes));
        Ok(Self {
            key: key.map(|key| key.chunks(size_of::<T>()).map(sample).collect()),
            stored: zeroed(packing.stored_bytes(info.width, info.height) as u64)?,
            canvas: Mutex::new(Canvas::new(info)?),
            info: info.clone(),
            packing: packing.clone(),
            reader,
        })
    }
}

impl<T: Sample> Player for Frames<T> {
    fn advance(&mut self) -> Result<()> {
        let size = self.reader.next_frame(&mut self.stored).map_err(explain)?;
        let control = self.reader.info().frame_control;
        let (x, y) = control.map_or((0, 0), |control| (control.x_offset as usize, control.y_offset as usize));
        let place = Rect::new(x, y, size.width as usize, size.height as usize);
        let disposal = match control.map(|control| control.dispose_op) {
            Some(DisposeOp::None) => Disposal::Keep,
            Some(DisposeOp::Previous) => Disposal::Restore,
            Some(DisposeOp::Background) | None => Disposal::Clear(vec![T::zeroed(); self.info.channels.len()]),
        };
        lock(&self.canvas).begin(place, disposal)?;

        let blends = control.is_some_and(|control| control.blend_op == BlendOp::Over);
        let (over, key, canvas) = (animation::over(&self.info), self.key.as_deref(), &self.canvas);
        let draw = |chunk: Chunk<'_>| {
            lock(canvas).draw(chunk.x, chunk.y, chunk.view, |below, above| match blends {
                true if key == Some(above) => {}
                true => over(below, above),
                false => below.copy_from_slice(above),
            });
            Ok(())
        };
        let mut stored = &self.stored[..];
        Delivery::new(&self.packing, place, &draw)
            .bands(place, |band| Ok(std::io::Read::read_exact(&mut stored, band)?))
    }

    fn frame(&self) -> Result<Vec<u8>> {
        Ok(lock(&self.canvas).to_bytes())
    }
}
