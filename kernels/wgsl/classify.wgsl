// From a sample to its slot in a table. The formulas and their proofs are in src/binning/guess.rs.

// `Classifier` in src/wgpu/job.rs.
override CLASSIFIER: u32;
const BY_VALUE = 0u;
const SCALED = 1u;
const EVEN = 2u;
const GUIDED = 3u;

fn slot_of(bits: vec2u) -> u32 {
  if CLASSIFIER == BY_VALUE { return bits.x; }
  let key = key_of(bits);
  // The last run may be of any length, so it is kept from the formulas too.
  if !is_less(minus(key, job.table.first), minus(job.last_start, job.table.first)) {
    if is_nan(key) { return job.table.runs + 2; }
    return select(job.table.runs + u32(is_less(job.table.last, key)), 0, is_less(key, job.table.first));
  }
  if CLASSIFIER == SCALED { return 1 + scaled_run(key.x - job.table.first.x); }
  if CLASSIFIER == EVEN { return even_slot(bits, key); }
  if CLASSIFIER == GUIDED { return 1 + guided_run(key); }
  return 1 + search(key, 0, job.table.runs - 1);
}

fn start_of(run: u32) -> vec2u {
  let first = job.table.starts.x / 4;
  if BYTES == 8 { return vec2(tables[first + 2 * run], tables[first + 2 * run + 1]); }
  return vec2(tables[first + run], 0);
}

fn search(key: vec2u, first_run: u32, last_run: u32) -> u32 {
  var low = first_run;
  var high = last_run;
  while low < high {
    let middle = (low + high + 1) / 2;
    if is_less(key, start_of(middle)) { high = middle - 1; } else { low = middle; }
  }
  return low;
}

// `offset * multiplier >> 30`, with no product past 32 bits.
fn scaled_run(offset: u32) -> u32 {
  return (offset * (job.table.multiplier >> 15) + ((offset * (job.table.multiplier & 32767)) >> 15)) >> 15;
}

// Floats here may round either way, be reordered or lose subnormals. The margin has been widened by the
// most that all this can do, and a position within it is settled by comparing keys.
fn even_slot(bits: vec2u, key: vec2u) -> u32 {
  var distance: f32;
  if !is_float() {
    let offset = minus(key, job.table.first);
    distance = f32(offset.y) * 4294967296.0 + f32(offset.x) + 0.5;
  } else if BYTES == 8 {
    distance = single_of(bits) - job.origin;
  } else {
    distance = bitcast<f32>(bits.x) - job.origin;
  }
  let position = distance * job.table.scale;
  let edge = u32(position + 0.5);
  let past = position - f32(edge);
  if abs(past) > job.table.margin { return edge + u32(past > 0); }
  return edge + u32(!is_less(key, start_of(edge)));
}

// An f64 cut down to an f32. It is never too large for one.
fn single_of(bits: vec2u) -> f32 {
  let magnitude = bits.y & 0x7fffffff;
  let rebias = (1023u - 127u) << 20;
  if magnitude <= rebias { return 0.0; }
  return bitcast<f32>((bits.y & 0x80000000) | ((magnitude - rebias) << 3) | (bits.x >> 29));
}

fn guided_run(key: vec2u) -> u32 {
  let crowded = 0x80000000u;
  let shift = job.table.guide_shift;
  let offset = max(key.x, job.table.guide_low.x) - job.table.guide_low.x;
  let at = job.table.cells.x / 4 + (offset >> shift);
  let cell = tables[at];
  if cell < crowded { return (cell + (offset & ~(~0u << shift))) >> shift; }
  return search(key, (cell & ~crowded) >> shift, (tables[at + 1] & ~crowded) >> shift);
}
