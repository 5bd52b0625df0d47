//! The launches of a prefix sum, for any back end: sum each tile, scan those sums in the same way, then
//! scan each tile from the sum of all before it.

/// The values that one block takes, as in `kernels/scan.cu` and `kernels/wgsl/scan.wgsl`.
const TILE: usize = 2048;

/// One launch. Places are counted in values, and each level's tile sums follow its values.
#[derive(Clone, Copy)]
pub(crate) struct ScanLevel {
    /// Whether it only sums the tiles, or scans them.
    pub only_sums: bool,
    pub values: usize,
    pub count: usize,
    /// What is added to every result.
    pub start: u64,
}

impl ScanLevel {
    /// In the order in which they run.
    pub fn all(count: usize, start: u64) -> Vec<Self> {
        let next = |level: &Self| {
            let sums = Self { values: level.tile_sums(), count: level.tiles(), start: 0, ..*level };
            (sums.count > 1).then_some(sums)
        };
        let scans: Vec<_> =
            std::iter::successors(Some(Self { only_sums: false, values: 0, count, start }), next).collect();
        let sums = scans[..scans.len() - 1].iter().map(|&level| Self { only_sums: true, ..level });
        sums.chain(scans.iter().rev().copied()).collect()
    }

    /// The values that all levels take together.
    pub fn room_for(count: usize) -> usize {
        count + 2 * count.div_ceil(TILE)
    }

    pub fn tiles(&self) -> usize {
        self.count.div_ceil(TILE)
    }

    pub fn tile_sums(&self) -> usize {
        self.values + self.count
    }
}
