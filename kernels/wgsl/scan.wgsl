// An inclusive prefix sum of 64-bit values, by tiles, as in kernels/scan.cu.

// Their product is `TILE` in src/gpu/scan.rs.
const THREADS = 128u;
const PER_THREAD = 16u;

// Mirrors `ScanJob` in src/wgpu/job.rs. The values and the tile sums are places in `scratch`.
struct ScanJob {
  start: vec2u,
  values: u32, tile_sums: u32, count: u32,
}

@group(0) @binding(0) var<uniform> job: ScanJob;
@group(0) @binding(6) var<storage, read_write> scratch: array<vec2u>;

var<workgroup> sums: array<vec2u, THREADS>;

fn plus(a: vec2u, b: vec2u) -> vec2u {
  return a + b + vec2(0, u32(a.x + b.x < a.x));
}

// Leaves in `sums` the sum of each thread's values and of all before them in the tile.
fn scan_threads(first: u32, index: u32) {
  var sum = vec2u();
  for (var at = first; at < min(first + PER_THREAD, job.count); at++) { sum = plus(sum, scratch[job.values + at]); }
  sums[index] = sum;
  for (var distance = 1u; distance < THREADS; distance *= 2) {
    workgroupBarrier();
    if index >= distance { sum = plus(sum, sums[index - distance]); }
    workgroupBarrier();
    sums[index] = sum;
  }
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn sum_tiles(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) index: u32) {
  scan_threads((tile.y * THREADS + index) * PER_THREAD, index);
  if index == 0 { scratch[job.tile_sums + tile.y] = sums[THREADS - 1]; }
}

// The tile sums have been scanned, unless there is only one tile. `start` is added to every result.
@compute @workgroup_size(THREADS)
fn scan_tiles(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) index: u32) {
  let first = (tile.y * THREADS + index) * PER_THREAD;
  scan_threads(first, index);
  var sum = job.start;
  if tile.y > 0 { sum = plus(sum, scratch[job.tile_sums + tile.y - 1]); }
  if index > 0 { sum = plus(sum, sums[index - 1]); }
  for (var at = first; at < min(first + PER_THREAD, job.count); at++) {
    sum = plus(sum, scratch[job.values + at]);
    scratch[job.values + at] = sum;
  }
}
