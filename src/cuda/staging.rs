//! Moves bytes through a few small pinned buffers. Ordinary memory uploads at a sixth of the bus's speed,
//! and pinning an image where it lies takes longer than sending it.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::ScopedJoinHandle;

use super::driver::{Driver, Pinned};
use crate::Result;

/// Each transfer has a fixed cost, which makes smaller blocks much slower.
const BLOCK_BYTES: usize = 2 << 20;

/// About this many threads, each copying into its own buffer, fill the bus.
const MOST_THREADS: usize = 16;

pub(super) struct Staging {
    buffers: Vec<Pinned>,
}

impl Staging {
    pub fn new(driver: &Driver) -> Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_THREADS);
        Ok(Self { buffers: (0..threads).map(|_| Pinned::new(driver, BLOCK_BYTES)).collect::<Result<_>>()? })
    }

    pub fn upload<T: bytemuck::Pod>(&mut self, driver: &Driver, address: u64, values: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.upload_with(driver, address, bytes.len(), |offset, out| out.copy_from_slice(&bytes[offset..][..out.len()]))
    }

    /// Starts uploading `bytes`, which `fill` writes block by block, given each block's offset.
    pub fn upload_with(
        &mut self,
        driver: &Driver,
        address: u64,
        bytes: usize,
        fill: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = |buffer: &mut Pinned| loop {
            let offset = next.fetch_add(BLOCK_BYTES, Ordering::Relaxed);
            if offset >= bytes {
                return Ok(());
            }
            buffer.send(driver, address + offset as u64, BLOCK_BYTES.min(bytes - offset), |out| fill(offset, out))?;
        };
        // Small uploads take turns, so that none waits for the one before.
        self.buffers.rotate_left(1);
        side_by_side(self.buffers.iter_mut().take(bytes.div_ceil(BLOCK_BYTES)), work).into_iter().collect()
    }

    /// The most that [`Staging::download_whole`] takes.
    pub fn bytes(&self) -> usize {
        self.buffers.len() * BLOCK_BYTES
    }

    /// Waits for all work so far, and fills `out` from `address`. A failure leaves `out` as it was.
    pub fn download_whole(&mut self, driver: &Driver, address: u64, out: &mut [u8]) -> Result<()> {
        let buffers = &mut self.buffers[..out.len().div_ceil(BLOCK_BYTES)];
        let blocks = out.chunks_mut(BLOCK_BYTES).zip((address..).step_by(BLOCK_BYTES));
        let arrived = buffers.iter_mut().zip(blocks).map(|(buffer, (out, address))| {
            let block = &mut buffer.bytes()?[..out.len()];
            driver.download(address, block).map(|()| (out, block))
        });
        side_by_side(arrived.collect::<Result<Vec<_>>>()?.into_iter(), |(out, block)| out.copy_from_slice(block));
        Ok(())
    }

    /// Waits for all work so far, and hands `consume` the `length` words at `address`.
    pub fn download(
        &mut self,
        driver: &Driver,
        address: u64,
        length: usize,
        consume: &mut dyn FnMut(&[u32]),
    ) -> Result<()> {
        let mut large = Vec::new();
        let words = if 4 * length <= BLOCK_BYTES {
            // The buffer that was sent longest ago.
            bytemuck::cast_slice_mut(&mut self.buffers[1].bytes()?[..4 * length])
        } else {
            large.resize(length, 0);
            large.as_mut_slice()
        };
        driver.download(address, words).map(|()| consume(words))
    }
}

/// Does the first job on this thread, and each other on a new one. Those are not rayon's, which may be waiting
/// for this GPU with a decoded chunk in hand.
fn side_by_side<Job: Send, T: Send>(mut jobs: impl Iterator<Item = Job>, work: impl Fn(Job) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let own = jobs.next();
        let helpers: Vec<_> = jobs.map(|job| scope.spawn(|| work(job))).collect();
        let join = |helper: ScopedJoinHandle<'_, T>| helper.join().unwrap_or_else(|panic| resume_unwind(panic));
        own.map(&work).into_iter().chain(helpers.into_iter().map(join)).collect()
    })
}

/// Copies into a pinned buffer. Only the device reads that, so long runs bypass the processor's caches.
pub(super) fn copy_for_device(out: &mut [u8], run: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if run.len() >= 4096 {
        return copy_past_caches(out, run);
    }
    out.copy_from_slice(run);
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "non-temporal stores are intrinsics")]
fn copy_past_caches(out: &mut [u8], run: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    let (head, vectors, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(out);
    let (run_head, rest) = run.split_at(head.len());
    let (run_vectors, run_tail) = rest.split_at(size_of_val(vectors));
    head.copy_from_slice(run_head);
    tail.copy_from_slice(run_tail);
    let copy = |vectors: &mut [__m128i], bytes: &[u8]| {
        for (vector, &bytes) in vectors.iter_mut().zip(bytes.as_chunks::<16>().0) {
            // SAFETY: x86-64 has SSE2, the vector is aligned, and the fence below comes before any other access.
            unsafe { _mm_stream_si128(vector, bytemuck::cast(bytes)) };
        }
    };
    // The processor fetches ahead within each 4 KB page, so four pages at once keep more loads under way.
    let ((fours, rest), (run_fours, run_rest)) = (vectors.as_chunks_mut::<1024>(), run_vectors.as_chunks::<16_384>());
    for (pages, run_pages) in fours.iter_mut().zip(run_fours) {
        for in_page in 0..64 {
            for line in [in_page, in_page + 64, in_page + 128, in_page + 192] {
                copy(&mut pages[4 * line..][..4], &run_pages[64 * line..][..64]);
            }
        }
    }
    copy(rest, run_rest);
    // SAFETY: x86-64 has SSE.
    unsafe { _mm_sfence() };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_whole_at_any_alignment() {
        let source: Vec<u8> = (0..41_000).map(|index| (index % 251 + 1) as u8).collect();
        for (start, length) in
            (0..17).flat_map(|start| [0, 5, 4096, 8191, 16_384, 40_001].map(|length| (start, length)))
        {
            let (mut out, mut expected, run) = (vec![0; 41_000], vec![0; 41_000], &source[3..][..length]);
            copy_for_device(&mut out[start..][..length], run);
            expected[start..][..length].copy_from_slice(run);
            assert_eq!(out, expected);
        }
    }
}
