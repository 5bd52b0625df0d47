//! The 32-bit counters in device memory. There are two sets: while a count adds to one, its first launch
//! clears the other for the next count, which saves a launch each time.

use super::driver::{Driver, Scratch};
use crate::Result;

#[derive(Default)]
pub(super) struct Totals {
    current: Set,
    stale: Set,
}

#[derive(Default)]
struct Set {
    memory: Scratch,
    /// Past this, all is zero.
    dirty_bytes: usize,
}

impl Totals {
    /// Turns to a set of `slots` counters that are all zero.
    pub fn begin(&mut self, driver: &Driver, slots: usize) -> Result<()> {
        std::mem::swap(&mut self.current, &mut self.stale);
        let bytes = (4 * slots).next_multiple_of(16);
        if self.current.memory.bytes() < bytes {
            self.current.dirty_bytes = 0;
            self.current.memory.room(driver, bytes)?;
            self.current.dirty_bytes = self.current.memory.bytes();
        }
        self.current.clear(driver)?;
        self.current.dirty_bytes = bytes;
        // A small count has too few threads to clear after a large one.
        if self.stale.dirty_bytes > 4 * bytes { self.stale.clear(driver) } else { Ok(()) }
    }

    pub fn address(&self) -> u64 {
        self.current.memory.address()
    }

    /// Has `launch` clear the other set, given its address and its length in 16-byte vectors.
    pub fn clearing_stale(&mut self, launch: impl FnOnce(u64, u32) -> Result<()>) -> Result<()> {
        launch(self.stale.memory.address(), (self.stale.dirty_bytes / 16) as u32)?;
        self.stale.dirty_bytes = 0;
        Ok(())
    }
}

impl Set {
    fn clear(&mut self, driver: &Driver) -> Result<()> {
        if self.dirty_bytes > 0 {
            driver.zero(self.memory.address(), self.dirty_bytes)?;
            self.dirty_bytes = 0;
        }
        Ok(())
    }
}
