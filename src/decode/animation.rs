//! Animations, whose pages are the frames as a viewer shows them: each drawn over those before it.

use std::sync::{Arc, Mutex};

use super::fault::damaged;
use super::page::{Page, Stack};
use super::stream::{Packing, ensure_room, lock, zeroed};
use crate::Result;
use crate::image::{ImageInfo, Rect, Role, Sample, View};

/// How many decoders to keep paused, so that several threads can each work through a run of frames.
const MOST_PAUSED: usize = 16;
const PAUSED_BYTES: u64 = 64 << 20;

/// More than GIF and deflate can pack.
const MOST_PIXELS_A_BYTE: u64 = 8256;
const ANY_CANVAS_PIXELS: u64 = 4096 * 4096;

/// A decoder that can only go from one frame to the next.
pub trait Player: Send + 'static {
    fn advance(&mut self) -> Result<()>;

    /// The frame last advanced to, as interleaved samples.
    fn frame(&self) -> Result<Vec<u8>>;
}

/// A page for each of `frames`. Reading them in order decodes each once.
pub fn stack<P: Player>(
    info: ImageInfo,
    frames: usize,
    start: impl Fn() -> Result<P> + Send + Sync + 'static,
) -> Result<Stack> {
    let most_paused = ((PAUSED_BYTES / info.bytes().max(1)) as usize).clamp(1, MOST_PAUSED);
    let paused = Mutex::new(Vec::<(usize, P)>::new());
    let decode = Arc::new(move |index: usize| {
        let nearest = {
            let mut paused = lock(&paused);
            let usable = (0..paused.len()).filter(|&at| paused[at].0 <= index + 1);
            usable.max_by_key(|&at| paused[at].0).map(|at| paused.remove(at))
        };
        let (played, mut player) = nearest.map_or_else(|| start().map(|player| (0, player)), Ok)?;
        (played..=index).try_for_each(|_| player.advance())?;
        let frame = player.frame()?;
        if index + 1 < frames {
            let mut paused = lock(&paused);
            paused.insert(0, (index + 1, player));
            paused.truncate(most_paused);
        }
        Ok(frame)
    });
    Stack::new(frames, move |index| {
        let decode = decode.clone();
        Page::held(info.clone(), Packing::of(&info), move || decode(index))
    })
}

/// Refuses a large canvas that a file of `file_bytes` could hardly paint, since the header alone would cost the memory.
pub fn check_canvas(info: &ImageInfo, file_bytes: u64) -> Result<()> {
    if info.bounds().pixels() > file_bytes.saturating_mul(MOST_PIXELS_A_BYTE).max(ANY_CANVAS_PIXELS) {
        damaged!("it is too short for {} × {} pixels", info.width, info.height);
    }
    Ok(())
}

/// What becomes of a frame's rectangle before the next frame is drawn.
pub enum Disposal<T> {
    Keep,
    /// Fill it with this pixel.
    Clear(Vec<T>),
    /// Put back what was there.
    Restore,
}

/// The picture that frames of `u8` or `u16` samples are drawn on.
pub struct Canvas<T> {
    bounds: Rect,
    channels: usize,
    samples: Vec<T>,
    /// The samples to put into a rectangle before the next frame.
    pending: Option<(Rect, Vec<T>)>,
}

impl<T: Sample> Canvas<T> {
    /// A canvas that is all zeros: black, or transparent if it has alpha.
    pub fn new(info: &ImageInfo) -> Result<Self> {
        let (bounds, channels) = (info.bounds(), info.channels.len());
        // The canvas, a copy to restore from, and the page.
        ensure_room(info.bytes().saturating_mul(3))?;
        Ok(Self { bounds, channels, samples: zeroed(bounds.pixels() * channels as u64)?, pending: None })
    }

    /// Disposes of the last frame, and starts one that covers `place`.
    pub fn begin(&mut self, place: Rect, disposal: Disposal<T>) -> Result<()> {
        if !place.fits(self.bounds.width, self.bounds.height) {
            damaged!("a frame lies outside the picture");
        }
        if let Some((last, samples)) = self.pending.take() {
            let pixels = samples.chunks_exact(self.channels).cycle();
            self.pixels(last).zip(pixels).for_each(|(pixel, old)| pixel.copy_from_slice(old));
        }
        self.pending = match disposal {
            Disposal::Keep => None,
            Disposal::Clear(pixel) => Some((place, pixel)),
            Disposal::Restore => Some((place, self.pixels(place).flat_map(|pixel| pixel.iter().copied()).collect())),
        };
        Ok(())
    }

    /// The pixels of `place`, in reading order.
    pub fn pixels(&mut self, place: Rect) -> impl Iterator<Item = &mut [T]> {
        let channels = self.channels;
        let rows = self.samples.chunks_exact_mut(self.bounds.width * channels).skip(place.y).take(place.height);
        rows.flat_map(move |row| row.chunks_exact_mut(channels).skip(place.x).take(place.width))
    }

    /// Calls `draw` with each pixel of the canvas under `view`, and the view's pixel there.
    pub fn draw(&mut self, x: usize, y: usize, view: View<'_>, draw: impl Fn(&mut [T], &[T])) {
        let mut pixel = vec![T::zeroed(); self.channels];
        let samples = view.samples::<T>();
        let starts = (0..view.height()).flat_map(|y| (0..view.width()).map(move |x| view.index(x, y, 0)));
        for (below, start) in self.pixels(Rect::new(x, y, view.width(), view.height())).zip(starts) {
            pixel.iter_mut().enumerate().for_each(|(c, sample)| *sample = samples[start + c * view.channel_stride()]);
            draw(below, &pixel);
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        bytemuck::cast_slice(&self.samples).to_vec()
    }
}

/// The function that lays a pixel of `info` over another, by its alpha if it has one.
pub fn over<T: Sample>(info: &ImageInfo) -> impl Fn(&mut [T], &[T]) + use<T> {
    let (alpha, opaque) = (info.position_of(Role::Alpha), T::TYPE.max_key());
    move |below, above| match alpha.map(|at| (at, above[at].to_raw())) {
        Some((_, 0)) => {}
        Some((at, cover)) if cover < opaque => {
            let (upper, lower) = (cover * opaque, below[at].to_raw() * (opaque - cover));
            let total = upper + lower;
            for (below, above) in below.iter_mut().zip(above).take(at) {
                *below = T::from_raw((above.to_raw() * upper + below.to_raw() * lower + total / 2) / total);
            }
            below[at] = T::from_raw((total + opaque / 2) / opaque);
            below[at + 1..].copy_from_slice(&above[at + 1..]);
        }
        _ => below.copy_from_slice(above),
    }
}
