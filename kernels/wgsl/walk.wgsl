// The one traversal. Regions, masks, nodata, derived channels and the choice of channels all end here.
//
// A kernel supplies `locate(lanes)`, what it wants to know of each lane, and `visit(located, bits)`.

// Whether every sample of one run of pixels counts, so that whole vectors can be read.
override IS_PLAIN: bool;

const HAS_MASK = 1u;
const HAS_NODATA = 2u;
const HAS_ALPHA = 4u;

const STORED = 0u;
const LUMA = 1u;

fn walk(thread: u32, layer: u32) {
  let first = layer * job.layer_samples;
  if IS_PLAIN { walk_vectors(thread, first + job.first_sample); } else { walk_pixels(thread, first); }
}

fn sample_at(index: u32) -> vec2u {
  if BYTES == 8 { return vec2(samples[index / 2][index % 2 * 2], samples[index / 2][index % 2 * 2 + 1]); }
  let bits = 8 * min(BYTES, 4);
  let word = index / (32 / bits);
  return vec2(extractBits(samples[word / 4][word % 4], index * bits % 32, bits), 0);
}

fn walk_vectors(thread: u32, origin: u32) {
  let per_vector = 16 / BYTES;
  let first = origin + job.first_pixel * job.lanes;
  let end = first + job.row_pixels * job.lanes;
  let first_vector = (first + per_vector - 1) / per_vector;
  let end_vector = max(end / per_vector, first_vector);

  // A step of whole pixels keeps each of a thread's samples in its channel.
  let step = job.teams * THREADS / job.lanes * job.lanes;
  var at = select(end_vector, first_vector + thread, thread < step);
  let phase = vec4(at * per_vector - origin) + vec4(0, 1, 2, 3);
  let lanes = array(
    locate(phase % job.lanes),
    locate((phase + 4 / BYTES) % job.lanes),
    locate((phase + 8 / BYTES) % job.lanes),
    locate((phase + 12 / BYTES) % job.lanes),
  );

  // The next two vectors travel while these are visited.
  var next = array<vec4u, 2>();
  if at < end_vector { next[0] = samples[at]; }
  if at + step < end_vector { next[1] = samples[at + step]; }
  while at < end_vector {
    let now = next;
    at += 2 * step;
    if at < end_vector { next[0] = samples[at]; }
    if at + step < end_vector { next[1] = samples[at + step]; }
    visit_vector(lanes, now[0]);
    if at - step < end_vector { visit_vector(lanes, now[1]); }
  }

  // The samples before the first whole vector, and after the last.
  let head = first_vector * per_vector - first;
  let loose = select(end_vector * per_vector + thread - head, first + thread, thread < head);
  if loose < end { visit(locate(vec4((loose - origin) % job.lanes)).x, sample_at(loose)); }
}

fn visit_vector(lanes: array<vec4u, 4>, vector: vec4u) {
  if BYTES == 8 {
    visit(lanes[0].x, vector.xy);
    visit(lanes[2].x, vector.zw);
  } else {
    visit_word(lanes[0], vector.x);
    visit_word(lanes[1], vector.y);
    visit_word(lanes[2], vector.z);
    visit_word(lanes[3], vector.w);
  }
}

fn visit_word(lanes: vec4u, word: u32) {
  if BYTES == 1 {
    visit(lanes.x, vec2(word & 255, 0));
    visit(lanes.y, vec2((word >> 8) & 255, 0));
    visit(lanes.z, vec2((word >> 16) & 255, 0));
    visit(lanes.w, vec2(word >> 24, 0));
  } else if BYTES == 2 {
    visit(lanes.x, vec2(word & 65535, 0));
    visit(lanes.y, vec2(word >> 16, 0));
  } else {
    visit(lanes.x, vec2(word, 0));
  }
}

fn walk_pixels(thread: u32, origin: u32) {
  let threads = job.teams * THREADS;
  let step = vec2(threads % job.row_pixels, threads / job.row_pixels);
  var place = vec2(thread % job.row_pixels, thread / job.row_pixels);
  while place.y < job.rows {
    let pixel = job.first_pixel + place.y * job.pitch + place.x;
    if (job.filters & HAS_MASK) == 0 || ((mask[pixel / 32] >> (pixel % 32)) & 1) != 0 {
      visit_pixel(origin + pixel * job.pixel_stride);
    }
    place += step;
    if place.x >= job.row_pixels { place = vec2(place.x - job.row_pixels, place.y + 1); }
  }
}

fn is_nodata(key: vec2u) -> bool {
  return (job.filters & HAS_NODATA) != 0 && holds(job.nodata, key);
}

fn visit_pixel(first: u32) {
  if (job.filters & HAS_ALPHA) != 0 && holds(job.transparent, key_of(sample_at(first + job.sources.w))) { return; }
  if job.signal != STORED {
    let red = key_of(sample_at(first + job.sources.x));
    let green = key_of(sample_at(first + job.sources.y));
    let blue = key_of(sample_at(first + job.sources.z));
    if !(is_nodata(red) || is_nodata(green) || is_nodata(blue)) {
      visit(locate(vec4u()).x, bits_of(derive(red, green, blue)));
    }
    return;
  }
  var left = job.channel_bits;
  for (var lane = 0u; lane < job.lanes; lane++) {
    let channel = select(firstTrailingBit(left.x), 32 + firstTrailingBit(left.y), left.x == 0);
    left &= minus_one(left);
    let bits = sample_at(first + job.first_sample + channel);
    if !is_nodata(key_of(bits)) { visit(locate(vec4(lane)).x, bits); }
  }
}

fn minus_one(bits: vec2u) -> vec2u {
  return bits - vec2(1, u32(bits.x == 0));
}

// The key of a pixel's luma or value, as in src/cpu/derive.rs. Luma is only asked of integers up to 32 bits.
fn derive(red: vec2u, green: vec2u, blue: vec2u) -> vec2u {
  if job.signal == LUMA {
    let weights = vec3u(2126, 7152, 722);
    let keys = vec3(red.x, green.x, blue.x);
    if BYTES <= 2 { return vec2((dot(weights, keys) + 5000) / 10000, 0); }
    return vec2(dot(weights, keys / 10000) + (dot(weights, keys % 10000) + 5000) / 10000, 0);
  }
  if is_nan(red) { return red; }
  if is_nan(green) { return green; }
  if is_nan(blue) { return blue; }
  return larger(larger(red, green), blue);
}

fn clear_stale(group: vec3u, groups: vec3u, index: u32) {
  let first = ((group.z * groups.y + group.y) * groups.x + group.x) * THREADS + index;
  for (var at = first; at < job.stale_words; at += groups.x * groups.y * groups.z * THREADS) { stale[at] = 0; }
}
