//! The launches of `kernels/scan.cu`.

use super::Cuda;
use super::job::ScanJob;
use super::kernels::Module;
use super::plan::Shape;
use crate::Result;
use crate::gpu::ScanLevel;

const THREADS: usize = 256;

impl Cuda {
    pub(super) fn scan(&mut self, values: &mut [u64], total: u64) -> Result<usize> {
        let most_bytes = self.card.limits.memory_bytes.min(self.staging.bytes() as u64) as usize;
        let count = values.len().min((most_bytes / 8).max(1));
        let address = self.scanned.room(&self.driver, 8 * ScanLevel::room_for(count))?;
        self.staging.upload(&self.driver, address, &values[..count])?;
        for level in ScanLevel::all(count, total) {
            let [values, tile_sums] = [level.values, level.tile_sums()].map(|at| address + 8 * at as u64);
            let job = ScanJob { values, tile_sums, start: level.start, count: level.count as u64 };
            let entry = if level.only_sums { "sum_tiles" } else { "scan_tiles" };
            let kernel = self.kernels.get(&self.driver, Module::Scan, entry)?;
            self.driver.launch(kernel, Shape::plain(level.tiles(), THREADS), &job)?;
        }
        self.staging
            .download_whole(&self.driver, address, bytemuck::cast_slice_mut(&mut values[..count]))
            .map(|()| count)
    }
}
