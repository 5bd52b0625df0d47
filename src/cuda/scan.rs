//! The launches of `kernels/scan.cu`.

use super::Cuda;
use super::driver::Scratch;
use super::job::ScanJob;
use super::kernels::Module;
use super::plan::Shape;
use crate::Result;
use crate::gpu::ScanLevel;

const THREADS: usize = 256;

const MOST_VALUES: u64 = 1 << 24;

impl Cuda {
    pub(super) fn scan(&mut self, values: &[u64], total: u64) -> Result<Vec<u64>> {
        let count = values.len().min((self.card.limits.memory_bytes / 8).clamp(1, MOST_VALUES) as usize);
        let mut memory = Scratch::default();
        let address = memory.room(&self.driver, 8 * ScanLevel::room_for(count))?;
        self.staging.upload(&self.driver, address, &values[..count])?;
        for level in ScanLevel::all(count, total) {
            let [values, tile_sums] = [level.values, level.tile_sums()].map(|at| address + 8 * at as u64);
            let job = ScanJob { values, tile_sums, start: level.start, count: level.count as u64 };
            let entry = if level.only_sums { "sum_tiles" } else { "scan_tiles" };
            let kernel = self.kernels.get(&self.driver, Module::Scan, entry)?;
            self.driver.launch(kernel, Shape::plain(level.tiles(), THREADS), &job)?;
        }
        let mut sums = vec![0; count];
        self.driver.download(address, &mut sums).map(|()| sums)
    }
}
