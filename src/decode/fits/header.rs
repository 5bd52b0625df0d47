//! The header of one FITS unit: cards of 80 characters, in blocks of 2,880 bytes.

use std::collections::HashMap;
use std::str::FromStr;

use crate::Result;
use crate::decode::fault::{damage, damaged};
use crate::decode::input::Input;

pub const BLOCK_BYTES: u64 = 2880;
const CARD_BYTES: usize = 80;

/// Each keyword's first value, without its quotes and comment.
pub struct Header(HashMap<String, String>);

impl Header {
    /// The header at `offset`, and the offset of its data.
    pub fn read(input: &Input, mut offset: u64) -> Result<(Self, u64)> {
        let (mut values, mut block) = (HashMap::new(), [0; BLOCK_BYTES as usize]);
        loop {
            input.read_at(offset, &mut block)?;
            offset += BLOCK_BYTES;
            for card in block.as_chunks::<CARD_BYTES>().0 {
                let (keyword, rest) = card.split_at(8);
                match (keyword.trim_ascii_end(), rest) {
                    (b"END", _) => return Ok((Self(values), offset)),
                    (keyword, _) if !keyword.iter().all(|byte| (b' '..=b'~').contains(byte)) => {
                        damaged!("a header has no END card")
                    }
                    (keyword, [b'=', value @ ..]) => {
                        let value = bare(&String::from_utf8_lossy(value)).to_owned();
                        values.entry(String::from_utf8_lossy(keyword).into_owned()).or_insert(value);
                    }
                    _ => {}
                }
            }
        }
    }

    pub fn text(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A number, if the card is there. It is an error if the card holds something else.
    pub fn optional<T: FromStr>(&self, keyword: &str) -> Result<Option<T>> {
        // Fortran writes the exponent of a double with a D.
        let parse = |text: &str| {
            text.replace(['D', 'd'], "E").parse().map_err(|_| damage(format_args!("its {keyword} is {text:?}")))
        };
        self.text(keyword).map(parse).transpose()
    }

    pub fn required<T: FromStr>(&self, keyword: &str) -> Result<T> {
        self.optional(keyword)?.ok_or_else(|| damage(format_args!("a header lacks {keyword}")))
    }

    /// The lengths of the axes that `keyword` counts, the fastest first.
    pub fn axes(&self, keyword: &str) -> Result<Vec<usize>> {
        (1..=self.required::<u16>(keyword)?).map(|axis| self.required(&format!("{keyword}{axis}"))).collect()
    }
}

fn bare(value: &str) -> &str {
    let value = value.trim_start();
    match value.strip_prefix('\'') {
        Some(quoted) => quoted.split('\'').next(),
        None => value.split('/').next(),
    }
    .unwrap_or_default()
    .trim()
}
