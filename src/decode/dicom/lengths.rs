//! Checks a DICOM file's lengths before it is parsed. The parser fills as much memory as an element
//! claims before reading it, and follows nested sequences on the stack.

use std::io::{self, Read, Seek, Write};

use dicom_encoding::TransferSyntax;
use dicom_encoding::decode::{Decode, file_header_decoder};
use dicom_parser::StatefulDecoder;
use dicom_parser::dataset::LazyDataToken;
use dicom_parser::dataset::lazy_read::LazyDataSetReader;

use crate::Result;
use crate::decode::codecs::read_array;
use crate::decode::fault::{damage, damaged};
use crate::decode::input::Input;

const DEEPEST_NESTING: usize = 64;

/// The size of the values in a data set. Other faults are left for the parser to name.
pub fn check(data_set: impl Read, syntax: &TransferSyntax) -> Result<u64> {
    let mut tokens = LazyDataSetReader::new(StatefulDecoder::new_with_ts(data_set, syntax, 0).map_err(damage)?);
    let (mut depth, mut found) = (0usize, Counter(0));
    while let Some(Ok(token)) = tokens.advance() {
        let length = match &token {
            LazyDataToken::LazyValue { header, .. } => header.len.0,
            LazyDataToken::LazyItemValue { len, .. } => *len,
            _ if depth > DEEPEST_NESTING => damaged!("its sequences nest more than {DEEPEST_NESTING} deep"),
            _ => {
                depth = (depth + usize::from(token.is_sequence_start())).saturating_sub(token.is_sequence_end().into());
                continue;
            }
        };
        let claimed = found.0 + u64::from(length);
        if token.read_value_into(&mut found).is_err() || found.0 < claimed {
            damaged!("it ends early");
        }
    }
    Ok(found.0)
}

/// Checks the header, where `file` starts at the DICM mark. The first element gives the length of the rest of the group.
pub fn check_meta_group(file: &Input) -> Result<()> {
    let mut reader = file.part(4, u64::MAX).reader();
    let end = 12 + u64::from(u32::from_le_bytes(read_array(&mut file.part(12, 4).cursor())?));
    while reader.stream_position()? < end {
        let (element, _) = file_header_decoder().decode_header(&mut reader).map_err(damage)?;
        let length = element.len.0;
        file.whole_part(reader.stream_position()?, length.into())?;
        reader.seek_relative(length.into())?;
    }
    Ok(())
}

struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
