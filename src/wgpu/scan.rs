//! The dispatches of `kernels/wgsl/scan.wgsl`.

use super::Wgpu;
use super::dispatch::Dispatch;
use super::job::ScanJob;
use super::kernels::Kernel;
use crate::Result;
use crate::gpu::ScanLevel;

const MOST_VALUES: u64 = 1 << 22;

impl Wgpu {
    pub(super) fn scan(&mut self, values: &[u64], total: u64) -> Result<Vec<u64>> {
        let count = values.len().min((self.card.limits.memory_bytes / 8).clamp(1, MOST_VALUES) as usize);
        self.scratch.upload(&self.link, &values[..count], 8 * ScanLevel::room_for(count))?;
        let dispatch = |level: ScanLevel| {
            let [values, tile_sums, count] = [level.values, level.tile_sums(), level.count].map(|at| at as u32);
            let job = ScanJob { start: level.start, values, tile_sums, count, padding: 0 };
            let kernel = if level.only_sums { Kernel::SumTiles } else { Kernel::ScanTiles };
            Dispatch::new(kernel, job, [1, level.tiles(), 1], level.count)
        };
        let dispatches: Vec<_> = ScanLevel::all(count, total).into_iter().map(dispatch).collect();
        self.run(&dispatches, &self.tables.0.clone(), false)?;
        self.link.download(&self.scratch.0, 8 * count, &mut self.landing, bytemuck::pod_collect_to_vec)
    }
}
