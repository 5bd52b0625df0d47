//! GIF. All pages have an alpha channel if transparency can show in any of them.

use gif::{DecodeOptions, Decoder, DecodingError, DisposalMethod, Frame, MemoryLimit};

use super::animation::{self, Canvas, Disposal, Player};
use super::fault::{damage, damaged};
use super::input::{Cursor, Input};
use super::page::Stack;
use super::stream::zeroed;
use crate::image::{ImageInfo, Rect, Role, SampleType};
use crate::{Error, Result};

pub fn open(input: Input) -> Result<Stack> {
    let mut decoder = start(&input, true)?;
    let mut screen = Rect::new(0, 0, decoder.width().into(), decoder.height().into());
    let (mut frames, mut has_alpha, mut first) = (0, false, None);
    while let Some(frame) = decoder.next_frame_info().map_err(explain)? {
        has_alpha |= frame.transparent.is_some() && (frames == 0 || frame.dispose == DisposalMethod::Background);
        let place = place(frame);
        first.get_or_insert(place);
        // Viewers make room for a frame that reaches past the declared size.
        screen.width = screen.width.max(place.x + place.width);
        screen.height = screen.height.max(place.y + place.height);
        frames += 1;
    }
    has_alpha |= first != Some(screen);
    let roles = [Role::Red, Role::Green, Role::Blue].into_iter().chain(has_alpha.then_some(Role::Alpha));
    let roles: Vec<Role> = roles.chain([Role::PaletteIndex]).collect();
    let info = ImageInfo::with_roles(screen.width, screen.height, SampleType::U8, &roles);
    animation::check_canvas(&info, input.len())?;
    animation::stack(info.clone(), frames, move || {
        Ok(Frames { decoder: start(&input, false)?, canvas: Canvas::new(&info)?, has_alpha })
    })
}

fn start(input: &Input, headers_only: bool) -> Result<Decoder<Cursor>> {
    let mut options = DecodeOptions::new();
    options.set_memory_limit(MemoryLimit::Unlimited);
    options.skip_frame_decoding(headers_only);
    options.read_info(input.cursor()).map_err(explain)
}

fn place(frame: &Frame<'_>) -> Rect {
    Rect::new(frame.left.into(), frame.top.into(), frame.width.into(), frame.height.into())
}

struct Frames {
    decoder: Decoder<Cursor>,
    canvas: Canvas<u8>,
    has_alpha: bool,
}

impl Player for Frames {
    fn advance(&mut self) -> Result<()> {
        let Some(frame) = self.decoder.next_frame_info().map_err(explain)? else { damaged!("it ends early") };
        let (place, transparent, dispose) = (place(frame), frame.transparent, frame.dispose);
        let mut indices = zeroed(place.pixels())?;
        self.decoder.read_into_buffer(&mut indices).map_err(explain)?;

        let pixel = |index: u8, [r, g, b]: [u8; 3], alpha: u8| match self.has_alpha {
            true => vec![r, g, b, alpha, index],
            false => vec![r, g, b, index],
        };
        let colours = (0..=u8::MAX).zip(self.decoder.palette().map_err(explain)?.as_chunks().0);
        let mut pixels: Vec<_> = colours.map(|(index, &colour)| pixel(index, colour, u8::MAX)).collect();
        pixels.resize(256, Vec::new());
        let background = transparent.or(self.decoder.bg_color().map(|index| index as u8)).unwrap_or(0);
        let colour = pixels[usize::from(background)].first_chunk().copied().unwrap_or_default();
        let clear = pixel(background, colour, 0);

        let disposal = match dispose {
            DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
            DisposalMethod::Background => Disposal::Clear(clear.clone()),
            DisposalMethod::Previous => Disposal::Restore,
        };
        self.canvas.begin(place, disposal)?;
        for (below, index) in self.canvas.pixels(place).zip(indices) {
            match &pixels[usize::from(index)][..] {
                // Where nothing shows through, the transparent colour's own values are what is stored.
                _ if Some(index) == transparent && self.has_alpha && below[3] == 0 => below.copy_from_slice(&clear),
                _ if Some(index) == transparent => {}
                [] => damaged!("a pixel has index {index}, which is not in the palette"),
                above => below.copy_from_slice(above),
            }
        }
        Ok(())
    }

    fn frame(&self) -> Result<Vec<u8>> {
        Ok(self.canvas.to_bytes())
    }
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::Io(error) => Error::Io(error),
        DecodingError::UnexpectedEof => damage("it ends early"),
        _ => damage(error),
    }
}
