//! From a DICOM file, with or without its header, to its elements.

use std::io::{self, Read, Seek};

use dicom_dictionary_std::uids;
use dicom_object::{FileMetaTable, InMemDicomObject};
use dicom_transfer_syntax_registry::{TransferSyntaxIndex, TransferSyntaxRegistry};

use super::lengths;
use crate::decode::codecs::read_array;
use crate::decode::fault::{damage, unsupported};
use crate::decode::input::Input;
use crate::decode::stream::ensure_room;
use crate::{Error, Result};

const PREAMBLE_BYTES: u64 = 128;

/// The elements, and the identifier of their transfer syntax.
pub fn read(file: &Input) -> Result<(InMemDicomObject, String)> {
    let (stored, identifier) = split(file)?;
    let is_deflated = identifier == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN;
    let inner = if is_deflated { uids::EXPLICIT_VR_LITTLE_ENDIAN } else { &identifier };
    let Some(syntax) = TransferSyntaxRegistry.get(inner) else {
        unsupported!("DICOM files with the transfer syntax {identifier} are not read")
    };
    let open = || -> Box<dyn Read> {
        match is_deflated {
            true => Box::new(sirocco::inflate::Reader::new(sirocco::Format::Deflate, stored.reader())),
            false => Box::new(stored.reader()),
        }
    };
    // The crate holds the whole file, and its pixels are copied out once.
    ensure_room(lengths::check(open(), syntax)? * 2)?;
    Ok((InMemDicomObject::read_dataset_with_ts(open(), syntax).map_err(explain)?, identifier))
}

/// What follows the header, and the transfer syntax that the header names.
fn split(file: &Input) -> Result<(Input, String)> {
    let marked = file.part(PREAMBLE_BYTES, u64::MAX);
    if marked.part(0, 4).to_vec()? != b"DICM" {
        // After the first tag comes either the name of its type or its length.
        let is_explicit = read_array::<2>(&mut file.part(4, 2).cursor())?.iter().all(u8::is_ascii_uppercase);
        let syntax = if is_explicit { uids::EXPLICIT_VR_LITTLE_ENDIAN } else { uids::IMPLICIT_VR_LITTLE_ENDIAN };
        return Ok((file.clone(), syntax.to_owned()));
    }
    lengths::check_meta_group(&marked)?;
    let mut reader = marked.reader();
    let header = FileMetaTable::from_reader(&mut reader).map_err(explain)?;
    Ok((marked.part(reader.stream_position()?, u64::MAX), header.transfer_syntax().to_owned()))
}

/// The crate's errors say little until their innermost cause.
fn explain(error: impl std::error::Error + 'static) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    match causes.last() {
        Some(cause) if cause.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::UnexpectedEof) => {
            damage("it ends early")
        }
        cause => damage(cause.unwrap_or(&error)),
    }
}
