//! Names as text that stays text, in JSON and in a spreadsheet.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::path::Path;

/// A path as text. A byte that is not UTF-8 becomes `\xE9`, so that different names stay different.
pub fn path_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
    }
    text
}

/// Reads text as UTF-8 with no byte-order mark. Without a mark, the bytes pass unchanged.
pub fn decode_text(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

fn looks_like_a_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// A path that a spreadsheet would evaluate gets `./`, and so still names the same file.
pub(super) fn path_cell(path: &Path) -> String {
    let text = path_text(path);
    if looks_like_a_formula(&text) { format!("./{text}") } else { text }
}

/// A name that a spreadsheet would evaluate gets the apostrophe that marks text there.
pub(super) fn name_cell(name: &str) -> String {
    if looks_like_a_formula(name) { format!("'{name}") } else { name.to_owned() }
}

/// What is undefined is an empty cell.
pub(super) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// One CSV row, without its line break.
pub(super) fn csv_row(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(cells)?;
    let mut row = writer.into_inner().map_err(|error| error.into_error())?;
    row.pop();
    Ok(row)
}

pub(super) fn write_csv_row(out: &mut impl Write, cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> io::Result<()> {
    out.write_all(&csv_row(cells)?)?;
    out.write_all(b"\n")
}

pub(super) fn write_json_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_starts_a_formula() {
        for name in ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1"] {
            assert_eq!(name_cell(name), format!("'{name}"));
            assert_eq!(path_cell(Path::new(name)), format!("./{name}"));
        }
        assert_eq!(name_cell("a=b"), "a=b");
    }

    #[test]
    fn a_byte_order_mark_is_dropped_and_other_bytes_are_kept() {
        let decoded = |bytes: &[u8]| {
            let mut text = Vec::new();
            decode_text(bytes).read_to_end(&mut text).map(|_| text).unwrap()
        };
        assert_eq!(decoded(b"\xef\xbb\xbf1,2"), b"1,2");
        assert_eq!(decoded(b"\xff\xfe1\0,\x002\0"), b"1,2");
        assert_eq!(decoded(b"caf\xe9"), b"caf\xe9");
    }
}
