//! The 32-bit counters in device memory. There are two sets: while a count adds to one, its first launch
//! clears the other for the next count, which saves a launch each time.

use crate::Result;

/// A back end's memory for one set.
pub(crate) trait Store {
    type Device;

    fn bytes(&self) -> usize;

    /// Makes room for `bytes`, of any content.
    fn grow(&mut self, device: &Self::Device, bytes: usize) -> Result<()>;

    fn zero(&self, device: &Self::Device, bytes: usize) -> Result<()>;
}

#[derive(Default)]
pub(crate) struct Totals<S> {
    current: Set<S>,
    stale: Set<S>,
}

#[derive(Default)]
struct Set<S> {
    memory: S,
    /// Past this, all is zero.
    dirty_bytes: usize,
}

impl<S: Store> Totals<S> {
    /// From two stores that are all zero.
    #[cfg(feature = "wgpu")]
    pub fn new(first: S, second: S) -> Self {
        Self { current: Set { memory: first, dirty_bytes: 0 }, stale: Set { memory: second, dirty_bytes: 0 } }
    }

    /// Turns to a set of `slots` counters that are all zero.
    pub fn begin(&mut self, device: &S::Device, slots: usize) -> Result<()> {
        std::mem::swap(&mut self.current, &mut self.stale);
        let bytes = (4 * slots).next_multiple_of(16);
        if self.current.memory.bytes() < bytes {
            let grown = self.current.memory.grow(device, bytes);
            self.current.dirty_bytes = self.current.memory.bytes();
            grown?;
        }
        self.current.clear(device)?;
        self.current.dirty_bytes = bytes;
        // A small count has too few threads to clear after a large one.
        if self.stale.dirty_bytes > 4 * bytes { self.stale.clear(device) } else { Ok(()) }
    }

    pub fn current(&self) -> &S {
        &self.current.memory
    }

    pub fn stale(&self) -> &S {
        &self.stale.memory
    }

    /// How much of the other set the next launch has to clear, in whole 16-byte vectors.
    pub fn take_stale_bytes(&mut self) -> usize {
        std::mem::take(&mut self.stale.dirty_bytes)
    }

    /// For when that launch may not have run.
    pub fn distrust_stale(&mut self) {
        self.stale.dirty_bytes = self.stale.memory.bytes();
    }
}

impl<S: Store> Set<S> {
    fn clear(&mut self, device: &S::Device) -> Result<()> {
        if self.dirty_bytes > 0 {
            self.memory.zero(device, self.dirty_bytes)?;
            self.dirty_bytes = 0;
        }
        Ok(())
    }
}
