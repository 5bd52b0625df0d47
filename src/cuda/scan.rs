//! The launches of `kernels/scan.cu`.

use super::Cuda;
use super::driver::Scratch;
use super::job::ScanJob;
use super::kernels::Module;
use super::plan::Shape;
use crate::Result;

const THREADS: usize = 256;
const TILE: usize = THREADS * 8;
const MOST_VALUES: u64 = 1 << 24;

impl Cuda {
    pub(super) fn scan(&mut self, values: &[u64], total: u64) -> Result<Vec<u64>> {
        let count = values.len().min((self.card.limits.memory_bytes / 8).clamp(1, MOST_VALUES) as usize);
        // Each level's tile sums follow its values; all of those together take under twice the first's.
        let mut memory = Scratch::default();
        let address = memory.room(&self.driver, 8 * (count + 2 * count.div_ceil(TILE)))?;
        self.staging.upload(&self.driver, address, &values[..count])?;
        self.scan_in_place(address, count, total)?;
        let mut sums = vec![0; count];
        self.driver.download(address, &mut sums).map(|()| sums)
    }

    fn scan_in_place(&mut self, values: u64, count: usize, start: u64) -> Result<()> {
        let (tiles, tile_sums) = (count.div_ceil(TILE), values + 8 * count as u64);
        let (shape, job) = (Shape::plain(tiles, THREADS), ScanJob { values, tile_sums, start, count: count as u64 });
        if tiles > 1 {
            self.driver.launch(self.kernels.get(&self.driver, Module::Scan, "sum_tiles")?, shape, &job)?;
            self.scan_in_place(tile_sums, tiles, 0)?;
        }
        self.driver.launch(self.kernels.get(&self.driver, Module::Scan, "scan_tiles")?, shape, &job)
    }
}
