//! Netpbm's PBM, PGM, PPM and PAM, and the floating-point PFM. Images that follow one another are pages.

use std::io::{self, BufRead, Read, Seek};
use std::str::FromStr;

use super::channels::{self, CMYK, integer_type, picture};
use super::fault::{damage, damaged};
use super::input::{Input, Reader};
use super::page::{Page, Stack, check_size};
use super::stream::{ByteOrder, Delivery, Packing, Plain};
use crate::Result;
use crate::image::{ImageInfo, Role, SampleType};

const LONGEST_WORD: usize = 80;

/// Editors put this before text.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// "PNM" or "PFM", if a file starts as one does. Text may start with "P1" too, so the next word counts.
pub fn format_of(head: &[u8]) -> Option<&'static str> {
    let [b'P', kind, rest @ ..] = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head) else { return None };
    let next = rest.trim_ascii_start();
    match (kind, next.first()?) {
        (b'1'..=b'7', b'#') => Some("PNM"),
        _ if next.len() == rest.len() => None,
        (b'1'..=b'6', b'0'..=b'9') | (b'7', b'A'..=b'Z') => Some("PNM"),
        (b'f' | b'F', b'0'..=b'9' | b'#') => Some("PFM"),
        _ => None,
    }
}

pub fn open(input: Input) -> Result<Stack> {
    let mut words = Words::new(&input, u16::MAX);
    if words.reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        words.reader.consume(BYTE_ORDER_MARK.len());
    }
    let is_from_windows = words.reader.fill_buf()?.get(2..4) == Some(b"\r\n");
    let mut images = Vec::new();
    loop {
        let header = Header::read(&mut words)?;
        let (is_text, bytes) = (header.is_text(), header.packing.stored_bytes(header.info.width, header.info.height));
        // The line feed after a carriage return could be a sample, unless it is a byte too many or the first line has one.
        let has_spare_byte = input.len() - words.reader.stream_position()? > bytes as u64;
        if words.blank == b'\r' && (has_spare_byte || is_from_windows) && words.reader.fill_buf()?.starts_with(b"\n") {
            words.reader.consume(1);
        }
        let offset = words.reader.stream_position()?;
        images.push((header, offset));
        // By the specification, only binary images come several to a file.
        if is_text {
            break;
        }
        input.whole_part(offset, bytes as u64)?;
        words.reader.seek_relative(bytes as i64)?;
        if words.skip_blanks()? != Some(b'P') {
            break;
        }
    }
    Stack::new(images.len(), move |index| {
        let (Header { kind, info, packing }, offset) = images[index].clone();
        if images[index].0.is_text() {
            return text_page(kind, info, input.part(offset, u64::MAX));
        }
        let mut plain = Plain::new(&info, packing, &input, offset)?;
        plain.bottom_up = info.sample_type.is_float();
        Ok(Page::streamed(info, move |area, sink| plain.read(area, sink))?.uncompressed_if(true))
    })
}

fn text_page(kind: u8, info: ImageInfo, text: Input) -> Result<Page> {
    let (packing, bounds) = (Packing::of(&info), info.bounds());
    let declared = info.channels[0].declared.clone().unwrap_or(info.sample_type.range_of_bits(64));
    let maxval = *declared.end() as u16;
    // Every sample takes at least a byte.
    text.whole_part(0, bounds.pixels() * packing.channels as u64)?;
    Page::streamed(info, move |area, sink| {
        let mut words = Words::new(&text, maxval);
        Delivery::new(&packing, area, sink).overlapped(bounds, |band| match (kind, packing.sample_type) {
            (b'1', _) => band.iter_mut().try_for_each(|sample| words.bit().map(|bit| *sample = bit)),
            (_, SampleType::U8) => band.iter_mut().try_for_each(|sample| words.parse().map(|value| *sample = value)),
            _ => (band.as_chunks_mut().0.iter_mut())
                .try_for_each(|sample| words.parse().map(|value| *sample = u16::to_ne_bytes(value))),
        })
    })
}

#[derive(Clone)]
struct Header {
    /// The character after the P.
    kind: u8,
    info: ImageInfo,
    packing: Packing,
}

impl Header {
    fn is_text(&self) -> bool {
        matches!(self.kind, b'1'..=b'3')
    }

    fn read(words: &mut Words) -> Result<Self> {
        let &[b'P', kind @ (b'1'..=b'7' | b'f' | b'F')] = words.next()?.as_bytes() else {
            damaged!("what follows an image is not another")
        };
        let (mut width, mut height, mut maxval, mut tuple_type) = (0, 0, 1u16, String::new());
        let mut depth = if matches!(kind, b'3' | b'6' | b'F') { 3 } else { 1 };
        if kind == b'7' {
            loop {
                match words.next()? {
                    "WIDTH" => width = words.parse()?,
                    "HEIGHT" => height = words.parse()?,
                    "DEPTH" => depth = words.parse()?,
                    "MAXVAL" => maxval = words.parse()?,
                    "TUPLTYPE" => tuple_type = words.rest_of_line()?,
                    "ENDHDR" => break,
                    other => damaged!("its header has the unknown field {other:?}"),
                }
            }
        } else {
            (width, height) = (words.parse()?, words.parse()?);
        }
        check_size(width, height, depth)?;
        if matches!(kind, b'f' | b'F') {
            let info = ImageInfo::new(width, height, SampleType::F32, depth);
            let order = if words.parse::<f64>()? < 0.0 { ByteOrder::Little } else { ByteOrder::Big };
            return Ok(Self { kind, packing: Packing { order, ..Packing::of(&info) }, info });
        }
        if matches!(kind, b'2' | b'3' | b'5' | b'6') {
            maxval = words.parse()?;
        }
        let sample_type = integer_type(16 - maxval.leading_zeros(), false).ok_or_else(|| damage("its maxval is 0"))?;
        let mut info = picture(width, height, sample_type, depth);
        match tuple_type.trim() {
            "" | "RGB" | "GRAYSCALE" | "BLACKANDWHITE" => {}
            tuple_type if tuple_type.starts_with("CMYK") => channels::name(&mut info, CMYK),
            "RGB_ALPHA" | "GRAYSCALE_ALPHA" | "BLACKANDWHITE_ALPHA" => {}
            _ => (0..depth).for_each(|position| channels::assign(&mut info, position, Role::Other)),
        }
        if tuple_type.trim().ends_with("_ALPHA") {
            channels::assign(&mut info, depth - 1, Role::Alpha);
        }
        let declared = Some(0..=maxval.into()).filter(|range| *range != sample_type.range_of_bits(64));
        info.channels.iter_mut().for_each(|channel| channel.declared = declared.clone());
        let bits = if kind == b'4' { 1 } else { sample_type.bits() };
        Ok(Self { kind, packing: Packing { bits, order: ByteOrder::Big, ..Packing::of(&info) }, info })
    }
}

/// Splits text at white space and comments.
struct Words {
    reader: Reader,
    word: String,
    /// The byte that ended the last word.
    blank: u8,
    maxval: u16,
}

impl Words {
    fn new(input: &Input, maxval: u16) -> Self {
        Self { reader: input.reader(), word: String::new(), blank: 0, maxval }
    }

    /// Moves to the start of the next word, and returns its first byte.
    fn skip_blanks(&mut self) -> Result<Option<u8>> {
        loop {
            match self.reader.fill_buf()?.first().copied() {
                Some(b'#') => drop(self.rest_of_line()?),
                Some(byte) if byte.is_ascii_whitespace() => self.reader.consume(1),
                other => return Ok(other),
            }
        }
    }

    /// Uses up a line and the byte that ends it, and returns as much as a word can hold.
    fn rest_of_line(&mut self) -> Result<String> {
        let mut line = String::new();
        for byte in self.reader.by_ref().bytes() {
            match byte? {
                end @ (b'\n' | b'\r') => {
                    self.blank = end;
                    break;
                }
                byte if line.len() < LONGEST_WORD => line.push(byte.into()),
                _ => {}
            }
        }
        Ok(line)
    }

    /// The next word. The one blank or comment that ends it is used up too, so binary samples may follow.
    fn next(&mut self) -> Result<&str> {
        self.skip_blanks()?;
        self.word.clear();
        loop {
            let Some(&byte) = self.reader.fill_buf()?.first() else {
                // The end of the file may have cut a number short, unless another digit would make it too large.
                match self.word.parse::<u16>() {
                    Ok(value) if value == 0 || value > self.maxval / 10 => break,
                    _ => damaged!("it ends early, or has no line break after its last number"),
                }
            };
            self.reader.consume(1);
            if byte.is_ascii_whitespace() || byte == b'#' {
                self.blank = byte;
                if byte == b'#' {
                    self.rest_of_line()?;
                }
                break;
            }
            if self.word.len() > LONGEST_WORD {
                damaged!("it has other data where a number should be");
            }
            self.word.push(byte.into());
        }
        Ok(&self.word)
    }

    fn parse<T: FromStr>(&mut self) -> Result<T> {
        let word = self.next()?;
        word.parse().map_err(|_| damage(format_args!("{word:?} is not a number in the allowed range")))
    }

    /// A sample of a PBM file, which needs no blank after it.
    fn bit(&mut self) -> Result<u8> {
        let digit = self.skip_blanks()?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
        self.reader.consume(1);
        match digit {
            b'0' | b'1' => Ok(digit - b'0'),
            _ => damaged!("{:?} is neither 0 nor 1", char::from(digit)),
        }
    }
}
