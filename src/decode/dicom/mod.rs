//! DICOM. Each frame is a page.

mod data_set;
mod lengths;

use std::io::Read;
use std::sync::Arc;

use dicom_dictionary_std::{tags, uids};
use dicom_object::{InMemDicomObject, Tag};

use super::channels::{self, YCBCR, float_type, integer_type};
use super::codecs::{Embedded, PackBits};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::jpeg;
use super::page::{Page, Stack, check_size, float_decoder_bytes};
use super::stream::{ByteOrder, Packing, Palette, zeroed};
use crate::Result;
use crate::image::{Calibration, ImageInfo, Number, Role, Sample, SampleType, with_sample_type};

const EXPLICIT_BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";

/// The start of the identifiers of the JPEG family's transfer syntaxes.
const JPEG_FAMILY: &str = "1.2.840.10008.1.2.4.";

#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Native,
    RunLength,
    /// Each frame is a JPEG, JPEG 2000 or JPEG XL file.
    File,
}

struct Dicom {
    object: InMemDicomObject,
    /// The identifier of the transfer syntax.
    syntax: String,
    coding: Coding,
    /// Uncompressed frames, one after the other.
    native: Input,
    /// For each compressed frame, and for the end, the number of its first fragment.
    starts: Vec<usize>,
    stored: Embedded,
    allocated_bits: u32,
}

pub fn open(input: Input) -> Result<Stack> {
    let (mut object, syntax) = data_set::read(&input)?;
    let pixel_tags = [tags::PIXEL_DATA, tags::FLOAT_PIXEL_DATA, tags::DOUBLE_FLOAT_PIXEL_DATA];
    let Some(pixel_tag) = pixel_tags.into_iter().find(|&tag| object.get(tag).is_some()) else {
        match object.get(tags::ROWS) {
            Some(_) => damaged!("its pixel data is missing"),
            None => unsupported!("this DICOM file holds no image"),
        }
    };
    let fragments = object.get(pixel_tag).and_then(|pixels| pixels.fragments());
    let coding = match (fragments, syntax.strip_prefix(JPEG_FAMILY)) {
        (None, _) => Coding::Native,
        _ if syntax == uids::RLE_LOSSLESS => Coding::RunLength,
        (_, Some("50" | "51" | "57" | "70" | "90" | "91" | "110" | "111" | "112" | "201" | "202" | "203")) => {
            Coding::File
        }
        (_, Some("80" | "81")) => unsupported!("DICOM files with JPEG-LS compression are not read"),
        _ => unsupported!("DICOM files with the transfer syntax {syntax} are not read"),
    };

    let required = |tag, name| {
        integer(&object, tag).map(|value| value as usize).ok_or_else(|| damage(format_args!("it lacks {name}")))
    };
    let (width, height) = (required(tags::COLUMNS, "Columns")?, required(tags::ROWS, "Rows")?);
    let channels = integer(&object, tags::SAMPLES_PER_PIXEL).unwrap_or(1) as usize;
    check_size(width, height, channels)?;
    let allocated_bits = required(tags::BITS_ALLOCATED, "Bits Allocated")? as u32;
    let sample_type = match allocated_bits {
        _ if pixel_tag != tags::PIXEL_DATA => float_type(allocated_bits),
        32 | 64 if syntax == EXPLICIT_BIG_ENDIAN => None,
        1 if coding == Coding::Native => Some(SampleType::U8),
        8 | 16 | 32 | 64 => integer_type(allocated_bits, integer(&object, tags::PIXEL_REPRESENTATION) == Some(1)),
        _ => None,
    };
    let Some(sample_type) = sample_type else {
        unsupported!("DICOM files with {allocated_bits} bits a sample and the transfer syntax {syntax} are not read")
    };

    let frames = integer(&object, tags::NUMBER_OF_FRAMES).unwrap_or(1).max(1) as usize;
    let starts = fragments.map_or(Ok(Vec::new()), |fragments| frame_starts(fragments, frames))?;
    let native = match coding {
        Coding::Native => object.take(pixel_tag).map_or(Ok(Vec::new()), |pixels| pixels.to_bytes().map(Into::into)),
        _ => Ok(Vec::new()),
    };
    let stored = Embedded { width, height, channels, sample_type };
    let dicom = Arc::new(Dicom {
        object,
        syntax,
        coding,
        native: native.map_err(damage)?.into(),
        starts,
        stored,
        allocated_bits,
    });
    if coding == Coding::Native {
        dicom.native.whole_part(0, dicom.frame_bits().saturating_mul(frames as u64).div_ceil(8))?;
    }
    Stack::new(frames, move |frame| {
        let (info, packing) = dicom.describe(frame)?;
        let (dicom, most_bytes) = (dicom.clone(), float_decoder_bytes(&info));
        let page = Page::held(info, packing, move || dicom.decode(frame))?;
        Ok(if coding == Coding::File { page.taking(most_bytes) } else { page })
    })
}

fn integer(object: &InMemDicomObject, tag: Tag) -> Option<i64> {
    object.get(tag)?.to_int().ok()
}

fn text(object: &InMemDicomObject, tag: Tag) -> Option<String> {
    Some(object.get(tag)?.to_str().ok()?.trim().to_owned()).filter(|text| !text.is_empty())
}

fn item(object: &InMemDicomObject, sequence: Tag, index: usize) -> Option<&InMemDicomObject> {
    object.get(sequence)?.items()?.get(index)
}

/// A frame may take several fragments. The table of offsets is optional, but each frame starts as the first does.
fn frame_starts(fragments: &[Vec<u8>], frames: usize) -> Result<Vec<usize>> {
    let opens_frame = |&at: &usize| match frames {
        1 => at == 0,
        _ => frames == fragments.len() || fragments[at].get(..3) == fragments[0].get(..3),
    };
    let starts: Vec<usize> = (0..fragments.len()).filter(opens_frame).chain([fragments.len()]).collect();
    if starts.len() - 1 != frames {
        damaged!("it declares {frames} frames, but holds {}", starts.len() - 1);
    }
    Ok(starts)
}

impl Dicom {
    fn photometric(&self) -> String {
        text(&self.object, tags::PHOTOMETRIC_INTERPRETATION).unwrap_or_default()
    }

    /// Whether each two pixels share their chroma, stored as Y, Y, Cb, Cr.
    fn is_subsampled(&self) -> bool {
        self.coding == Coding::Native && self.photometric().ends_with("_422")
    }

    /// Whether the decoder undoes the colour transform. That of lossless JPEG does not.
    fn decodes_to_rgb(&self) -> bool {
        let member = self.syntax.strip_prefix(JPEG_FAMILY);
        self.coding == Coding::File && !matches!(member, Some("57" | "70"))
    }

    fn frame_bits(&self) -> u64 {
        let samples = if self.is_subsampled() { 2 } else { self.stored.channels };
        (self.stored.width * self.stored.height * samples) as u64 * u64::from(self.allocated_bits)
    }

    fn describe(&self, frame: usize) -> Result<(ImageInfo, Packing)> {
        let Embedded { width, height, channels, sample_type } = self.stored;
        let mut info = ImageInfo::new(width, height, sample_type, channels);
        let mut packing = Packing::of(&info);
        match self.coding {
            Coding::Native => {
                packing.planar = integer(&self.object, tags::PLANAR_CONFIGURATION) == Some(1) && !self.is_subsampled();
            }
            Coding::RunLength => (packing.planar, packing.order) = (true, ByteOrder::Big),
            Coding::File => {}
        }
        let allocated = i64::from(self.allocated_bits);
        let bits = integer(&self.object, tags::BITS_STORED).unwrap_or(allocated).clamp(1, allocated);
        channels::declare_all(&mut info, bits as u32);
        if bits < allocated && !sample_type.is_float() {
            // The other bits may hold anything, such as an overlay. Compressed frames have none below the sample.
            let high = integer(&self.object, tags::HIGH_BIT).filter(|_| self.coding != Coding::File);
            let (up, down) = (63 - high.unwrap_or(0).clamp(bits - 1, allocated - 1), 64 - bits);
            packing = with_sample_type!(sample_type, T => packing.mapping(move |sample: T| {
                let top = sample.to_raw() << up;
                T::from_raw(if T::TYPE.is_signed_integer() { (top as i64 >> down) as u64 } else { top >> down })
            }));
        }
        match self.photometric().as_str() {
            "PALETTE COLOR" if channels == 1 && sample_type.is_narrow() => {
                packing = self.palette(bits)?.apply(&mut info, packing);
            }
            photometric if photometric.starts_with("YBR") && !self.decodes_to_rgb() => {
                channels::name(&mut info, YCBCR);
            }
            _ if info.position_of(Role::Gray).is_some() => {
                info.channels[0].calibration = self.calibration(frame);
                // A range of padding values is more than one nodata value can say.
                if self.object.get(tags::PIXEL_PADDING_RANGE_LIMIT).is_none() {
                    let padding = integer(&self.object, tags::PIXEL_PADDING_VALUE);
                    let signed = sample_type.is_signed_integer();
                    info.nodata =
                        padding.map(|value| if signed { Number::from(value as i16) } else { Number::from(value) });
                }
            }
            _ => {}
        }
        Ok((info, packing))
    }

    /// The rescale of the frame, of all frames of an enhanced file, or of a plain file.
    fn calibration(&self, frame: usize) -> Option<Calibration> {
        let groups =
            [(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, frame), (tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0)];
        let enhanced = groups.into_iter().find_map(|(groups, index)| {
            item(item(&self.object, groups, index)?, tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE, 0)
        });
        let object = enhanced.unwrap_or(&self.object);
        let float = |tag| object.get(tag)?.to_float64().ok();
        if let Some(scale) = float(tags::DOSE_GRID_SCALING) {
            return Some(Calibration { scale, offset: 0.0, unit: text(object, tags::DOSE_UNITS) });
        }
        let is_ct = text(&self.object, tags::MODALITY).as_deref() == Some("CT");
        // "US" stands for unspecified.
        let unit = text(object, tags::RESCALE_TYPE).or(is_ct.then(|| "HU".into())).filter(|unit| unit != "US");
        let (scale, offset) = (float(tags::RESCALE_SLOPE)?, float(tags::RESCALE_INTERCEPT).unwrap_or(0.0));
        ((scale, offset) != (1.0, 0.0) || unit.is_some()).then_some(Calibration { scale, offset, unit })
    }

    /// A table for every stored index of `bits` bits. Those outside the file's table take its nearest end.
    fn palette(&self, bits: i64) -> Result<Palette<u16>> {
        let table = |(descriptor, data)| {
            let descriptor = self.object.get(descriptor)?.to_multi_int::<i32>().ok()?;
            let (&[count, first, _], bytes) = (&descriptor[..], self.object.get(data)?.to_bytes().ok()?) else {
                return None;
            };
            let entries: Vec<u16> = match bytes.len() == count as usize {
                true => bytes.iter().map(|&entry| entry.into()).collect(),
                false => bytes.as_chunks().0.iter().map(|&entry| u16::from_ne_bytes(entry)).collect(),
            };
            let (last, mask) = (entries.len().checked_sub(1)?, (1 << bits) - 1);
            let indices = 0..1i32 << self.stored.sample_type.bits();
            Some(indices.map(|index| entries[(((index & mask) - first).max(0) as usize).min(last)]).collect())
        };
        let tables = [
            (tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA),
            (tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA),
            (tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA),
        ];
        match tables
            .into_iter()
            .map(table)
            .collect::<Option<_>>()
            .filter(|_| !self.stored.sample_type.is_signed_integer())
        {
            Some(tables) => Ok(Palette(tables)),
            None => unsupported!("DICOM files whose palette is segmented, signed or missing are not read"),
        }
    }

    fn decode(&self, frame: usize) -> Result<Vec<u8>> {
        if self.coding == Coding::Native {
            return self.native_frame(frame);
        }
        let fragments = self.object.get(tags::PIXEL_DATA).and_then(|pixels| pixels.fragments()).unwrap_or_default();
        let mut bytes = fragments[self.starts[frame]..self.starts[frame + 1]].concat();
        if self.coding == Coding::RunLength {
            return run_lengths(&bytes, self.stored);
        }
        if self.photometric() == "RGB" {
            jpeg::mark_untransformed(&mut bytes);
        }
        self.stored.decode(bytes)
    }

    fn native_frame(&self, frame: usize) -> Result<Vec<u8>> {
        let (start, bits) = (frame as u64 * self.frame_bits(), self.frame_bits());
        let bytes = self.native.whole_part(start / 8, (start % 8 + bits).div_ceil(8))?.to_vec()?;
        if self.allocated_bits == 1 {
            // The lowest bit comes first, and neither rows nor frames start on a byte.
            return Ok((start % 8..start % 8 + bits).map(|bit| bytes[bit as usize / 8] >> (bit % 8) & 1).collect());
        }
        if !self.is_subsampled() {
            return Ok(bytes);
        }
        if (self.allocated_bits, self.stored.channels, self.stored.width % 2) != (8, 3, 0) {
            damaged!("its subsampled colour does not suit its size");
        }
        Ok(bytes.as_chunks().0.iter().flat_map(|&[left, right, cb, cr]| [left, cb, cr, right, cb, cr]).collect())
    }
}

/// Decodes a frame into big-endian planes. It has a segment for each byte of each channel.
fn run_lengths(bytes: &[u8], stored: Embedded) -> Result<Vec<u8>> {
    let (pixels, size) = (stored.width * stored.height, stored.sample_type.bytes());
    let header: Vec<usize> =
        bytes.as_chunks().0.iter().take(16).map(|&word| u32::from_le_bytes(word) as usize).collect();
    let segments = stored.channels * size;
    if header.len() < 16 || header[0] != segments || segments > 15 {
        damaged!("a frame does not have the {segments} segments that it needs");
    }
    let (mut planes, mut decoded) = (zeroed((pixels * segments) as u64)?, zeroed(pixels as u64)?);
    for segment in 0..segments {
        let end = if segment + 1 < segments { header[segment + 2] } else { bytes.len() };
        let packed = bytes.get(header[segment + 1]..end).ok_or_else(|| damage("a segment lies outside its frame"))?;
        PackBits::new(packed).read_exact(&mut decoded)?;
        let targets = planes[segment / size * pixels * size + segment % size..].iter_mut().step_by(size);
        targets.zip(&decoded).for_each(|(target, &byte)| *target = byte);
    }
    Ok(planes)
}
