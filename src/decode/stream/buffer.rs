//! Memory whose size comes from a file.

use bytemuck::{Pod, Zeroable};

use crate::image::ensure_fits_in_memory;
use crate::{Error, Result};

/// So little may be taken for granted. The allocator would also write zeros to it, rather than map it.
const SURE_BYTES: u64 = 32 << 20;

/// `count` zeros, or a refusal. The system maps them only when written, so a header that lies costs nothing.
pub fn zeroed<T: Zeroable>(count: u64) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>() as u64);
    ensure_fits_in_memory(bytes)?;
    usize::try_from(count).ok().and_then(|count| bytemuck::try_zeroed_vec(count).ok()).ok_or_else(|| {
        Error::Limit(format!("decoding takes {} MB at once, past the limit of the memory", bytes / 1_000_000))
    })
}

/// Refuses unless a crate could allocate `bytes`. Under a cap on the process's memory, its failure would abort.
pub fn ensure_room(bytes: u64) -> Result<()> {
    if bytes > SURE_BYTES {
        std::hint::black_box(zeroed::<u8>(bytes)?);
    }
    Ok(())
}

/// Reusable room that is aligned for any sample type.
#[derive(Default)]
pub struct Buffer(Vec<u64>);

impl Buffer {
    /// Room for `count` values. What it held stays, unless it has to grow.
    pub fn take<T: Pod>(&mut self, count: usize) -> Result<&mut [T]> {
        let words = (count * size_of::<T>()).div_ceil(8);
        if words > self.0.len() {
            self.0 = zeroed(words as u64)?;
        }
        Ok(&mut bytemuck::cast_slice_mut(&mut self.0)[..count])
    }
}
