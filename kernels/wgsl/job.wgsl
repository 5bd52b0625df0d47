// What a counting dispatch is told, and arithmetic on keys. WGSL has no 64-bit numbers, so a key or a
// sample's bits are two words, the low one first. For narrower samples the high word folds away.

override THREADS: u32;
override BYTES: u32;

// Mirrors `KernelTable` in src/gpu/table.rs. The slots are: below, one for each run, above, NaN.
struct Table {
  slots: u32, runs: u32,
  multiplier: u32, guide_shift: u32,
  scale: f32, margin: f32,
  cell_vectors: u32, staged_at: u32,
  first: vec2u, last: vec2u, first_bits: vec2u, last_bits: vec2u,
  guide_low: vec2u, guide_high: vec2u,
  starts: vec2u, cells: vec2u,  // In bytes from the start of `tables`.
  lowest_number: vec2u, highest_number: vec2u,
}

// Mirrors `Job` in src/wgpu/job.rs. A dispatch's grid is slices × teams × layers.
struct Job {
  table: Table,
  // The first key of a span, and how many follow it.
  nodata: vec4u, transparent: vec4u,
  // The first sample of red, green, blue and alpha.
  sources: vec4u,
  flip: vec2u, flip_if_negative: vec2u,
  // Bit i chooses the channel i samples past `first_sample`. The chosen are the lanes.
  channel_bits: vec2u,
  last_start: vec2u,
  origin: f32,
  first_sample: u32, pixel_stride: u32, layer_samples: u32,
  // `rows` runs of `row_pixels`, `pitch` apart.
  first_pixel: u32, row_pixels: u32, rows: u32, pitch: u32,
  teams: u32, lanes: u32, signal: u32, filters: u32,
  first_total: u32, layer_slots: u32, slice_slots: u32, copies_log2: u32,
  stale_words: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> samples: array<vec4u>;
@group(0) @binding(2) var<storage> tables: array<u32>;
@group(0) @binding(3) var<storage> mask: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;
// The totals of the count before this one, to be cleared for the next.
@group(0) @binding(5) var<storage, read_write> stale: array<u32>;
@group(0) @binding(6) var<storage, read_write> scratch: array<vec2u>;

fn is_less(a: vec2u, b: vec2u) -> bool {
  if BYTES < 8 { return a.x < b.x; }
  return a.y < b.y || (a.y == b.y && a.x < b.x);
}

fn larger(a: vec2u, b: vec2u) -> vec2u {
  return select(a, b, is_less(a, b));
}

// It wraps around within the samples' width.
fn minus(a: vec2u, b: vec2u) -> vec2u {
  if BYTES < 8 { return vec2((a.x - b.x) & (~0u >> (32 - 8 * min(BYTES, 4))), 0); }
  return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn holds(span: vec4u, key: vec2u) -> bool {
  return !is_less(span.zw, minus(key, span.xy));
}

fn is_float() -> bool {
  return job.flip_if_negative.x != 0;
}

fn is_nan(key: vec2u) -> bool {
  return is_less(key, job.table.lowest_number) || is_less(job.table.highest_number, key);
}

// All ones if the top bit is set.
fn sign_of(word: vec2u) -> u32 {
  if BYTES == 8 { return u32(i32(word.y) >> 31); }
  return u32(i32(word.x << (32 - 8 * min(BYTES, 4))) >> 31);
}

fn key_of(bits: vec2u) -> vec2u {
  return bits ^ job.flip ^ (job.flip_if_negative & vec2(sign_of(bits)));
}

fn bits_of(key: vec2u) -> vec2u {
  return key ^ job.flip ^ (job.flip_if_negative & vec2(~sign_of(key)));
}
