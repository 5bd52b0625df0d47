//! AVIF: a still image, a grid of tiles, or a sequence whose frames are pages.

mod colour;

use std::sync::Arc;

use re_rav1d::dav1d::{self, Decoder, Picture, Settings};
use zenavif_parse::{AV1Metadata, AvifParser, ColorInformation, DecodeConfig, Unstoppable};

use self::colour::Encoding;
use super::animation::{self, Player};
use super::channels::{declare_all, picture};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::Stack;
use super::stream::{ensure_room, zeroed};
use crate::image::{ImageInfo, Orientation, Rect, Role, SampleType};
use crate::{Error, Result};

struct Avif {
    parser: AvifParser<'static>,
    info: ImageInfo,
    /// The first frame's or tile's header.
    first: AV1Metadata,
}

pub fn open(input: Input) -> Result<Stack> {
    let parser =
        AvifParser::from_owned_with_config(input.to_vec()?, &DecodeConfig::default(), &Unstoppable).map_err(explain)?;
    let (sequence, grid) = (parser.animation_info(), parser.grid_config());
    let (first, has_alpha) = match (sequence, grid) {
        (Some(sequence), _) => (parser.frame(0).map(|frame| frame.data), sequence.has_alpha),
        (None, Some(_)) if parser.alpha_data().is_some() => unsupported!("AVIF grids with alpha are not read"),
        (None, Some(_)) => (parser.tile_data(0), false),
        (None, None) => (parser.primary_data(), parser.alpha_data().is_some()),
    };
    let first = AV1Metadata::parse_av1_bitstream(&first.map_err(explain)?).map_err(explain)?;
    let (width, height) = (first.max_frame_width.get(), first.max_frame_height.get());
    let (width, height) = match grid.filter(|_| sequence.is_none()) {
        Some(grid) if grid.output_width > 0 => (grid.output_width, grid.output_height),
        Some(grid) => (width * u32::from(grid.columns), height * u32::from(grid.rows)),
        None => (width, height),
    };
    let sample_type = if first.bit_depth > 8 { SampleType::U16 } else { SampleType::U8 };
    let channels = if first.monochrome { 1 } else { 3 } + usize::from(has_alpha);
    let mut info = picture(width as usize, height as usize, sample_type, channels);
    declare_all(&mut info, first.bit_depth.into());
    info.orientation = orientation(&parser);

    let avif = Arc::new(Avif { parser, info: info.clone(), first });
    animation::stack(info, sequence.map_or(1, |sequence| sequence.frame_count), move || {
        // The decoder's planes, and the colours at 16 bits.
        ensure_room(avif.info.bytes() * 6)?;
        Ok(Frames { colour: avif.decoder()?, alpha: avif.decoder()?, avif: avif.clone(), next: 0, samples: Vec::new() })
    })
}

/// The picture is first turned anticlockwise, then mirrored.
fn orientation(parser: &AvifParser<'_>) -> Orientation {
    let mut orientation = Orientation::from_exif(match parser.rotation().map(|rotation| rotation.angle) {
        Some(90) => 8,
        Some(180) => 3,
        Some(270) => 6,
        _ => 1,
    });
    match parser.mirror().map(|mirror| mirror.axis) {
        Some(0) => orientation.flip_y ^= true,
        Some(_) => orientation.flip_x ^= true,
        None => {}
    }
    orientation
}

impl Avif {
    fn decoder(&self) -> Result<Decoder> {
        let mut settings = Settings::new();
        // A panic on one of the decoder's own threads would leave this one waiting.
        settings.set_n_threads(1);
        settings.set_max_frame_delay(1);
        settings.set_all_layers(false);
        settings
            .set_frame_size_limit(self.first.max_frame_width.get().saturating_mul(self.first.max_frame_height.get()));
        Decoder::with_settings(&settings).map_err(damage)
    }

    fn decode(&self, decoder: &mut Decoder, data: &[u8]) -> Result<Picture> {
        if data.is_empty() {
            damaged!("a picture has no data");
        }
        match decoder.send_data(data.to_vec(), None, None, None) {
            Ok(()) | Err(dav1d::Error::Again) => {}
            Err(_) => damaged!("its AV1 data does not decode"),
        }
        let picture = decoder.get_picture().map_err(|_| damage("its AV1 data does not decode"))?;
        let size = (self.first.max_frame_width.get(), self.first.max_frame_height.get(), self.first.bit_depth.into());
        if (picture.width(), picture.height(), picture.bit_depth()) != size {
            unsupported!("AVIF files whose pictures differ in size or depth are not read");
        }
        Ok(picture)
    }

    /// The container's word on the colours overrides the picture's.
    fn encoding(&self, picture: &Picture) -> Encoding {
        match self.parser.color_info() {
            Some(&ColorInformation::Nclx { matrix_coefficients, full_range, .. }) => {
                Encoding { matrix: matrix_coefficients, full_range }
            }
            _ => Encoding::of(picture),
        }
    }
}

struct Frames {
    avif: Arc<Avif>,
    colour: Decoder,
    alpha: Decoder,
    next: usize,
    samples: Vec<u16>,
}

impl Player for Frames {
    fn advance(&mut self) -> Result<()> {
        let Avif { parser, info, first } = &*self.avif;
        let (tiles, alpha, columns) = match (parser.animation_info(), parser.grid_config()) {
            (Some(_), _) => parser.frame(self.next).map(|frame| (vec![frame.data], frame.alpha_data, 1)),
            (None, Some(grid)) => {
                let tiles: Result<_, _> = (0..parser.grid_tile_count()).map(|tile| parser.tile_data(tile)).collect();
                tiles.map(|tiles| (tiles, None, usize::from(grid.columns).max(1)))
            }
            (None, None) => {
                parser.primary_data().and_then(|data| Ok((vec![data], parser.alpha_data().transpose()?, 1)))
            }
        }
        .map_err(explain)?;
        self.next += 1;

        let (width, height) = (first.max_frame_width.get() as usize, first.max_frame_height.get() as usize);
        if !info.bounds().fits(columns * width, tiles.len() / columns * height) {
            damaged!("its tiles do not cover the image");
        }
        self.samples = zeroed(info.bounds().pixels() * info.channels.len() as u64)?;
        for (tile, data) in tiles.iter().enumerate() {
            let place = Rect::new(tile % columns * width, tile / columns * height, width, height);
            let Some(place) = place.intersect(info.bounds()) else { continue };
            let picture = self.avif.decode(&mut self.colour, data)?;
            let colours = 0..if first.monochrome { 1 } else { 3 };
            colour::paint(&picture, self.avif.encoding(&picture), info, place, colours, &mut self.samples)?;
        }
        if let Some(position) = info.position_of(Role::Alpha) {
            let picture = self.avif.decode(&mut self.alpha, &alpha.unwrap_or_default())?;
            colour::paint(
                &picture,
                Encoding::of(&picture),
                info,
                info.bounds(),
                position..position + 1,
                &mut self.samples,
            )?;
        }
        Ok(())
    }

    fn frame(&self) -> Result<Vec<u8>> {
        Ok(match self.avif.info.sample_type {
            SampleType::U8 => self.samples.iter().map(|&sample| sample as u8).collect(),
            _ => bytemuck::cast_slice(&self.samples).to_vec(),
        })
    }
}

fn explain(error: zenavif_parse::Error) -> Error {
    match error {
        zenavif_parse::Error::Unsupported(what) => Error::Unsupported(format!("this kind of AVIF is not read: {what}")),
        zenavif_parse::Error::ResourceLimitExceeded(what) => Error::Limit(format!("this AVIF is past a limit: {what}")),
        zenavif_parse::Error::UnexpectedEOF => damage("it ends early"),
        _ => damage(error),
    }
}
