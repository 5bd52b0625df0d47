// The lowest and highest key of one lane inside its table's one run. Atomics have only 32 bits, so each
// workgroup leaves its answer in `scratch`, and `merge_extents` takes those to the totals.

// The complement of the lowest key, and the highest: both start at 0 and only grow.
var<private> low: vec2u;
var<private> high: vec2u;
var<workgroup> best: array<atomic<u32>, 4>;

fn locate(lanes: vec4u) -> vec4u {
  return lanes;
}

fn visit(lane: u32, bits: vec2u) {
  let key = key_of(bits);
  if !is_less(key, job.table.first) && !is_less(job.table.last, key) { include(~key, key); }
}

fn include(other_low: vec2u, other_high: vec2u) {
  low = select(low, other_low, other_low.y > low.y || (other_low.y == low.y && other_low.x > low.x));
  high = larger(high, other_high);
}

// The high words first, then the low words of the threads that have those.
fn agree(index: u32) {
  if index < 4 { atomicStore(&best[index], 0u); }
  workgroupBarrier();
  atomicMax(&best[1], low.y);
  atomicMax(&best[3], high.y);
  workgroupBarrier();
  if low.y == atomicLoad(&best[1]) { atomicMax(&best[0], low.x); }
  if high.y == atomicLoad(&best[3]) { atomicMax(&best[2], high.x); }
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn extent(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) index: u32,
) {
  walk(group.y * THREADS + index, 0);
  clear_stale(group, groups, index);
  agree(index);
  if index < 2 { scratch[2 * group.y + index] = vec2(atomicLoad(&best[2 * index]), atomicLoad(&best[2 * index + 1])); }
}

fn total_at(word: u32) -> vec2u {
  return vec2(atomicLoad(&totals[job.first_total + word]), atomicLoad(&totals[job.first_total + word + 1]));
}

@compute @workgroup_size(THREADS)
fn merge_extents(@builtin(local_invocation_index) index: u32) {
  if index == 0 { include(total_at(0), total_at(2)); }
  for (var team = index; team < job.teams; team += THREADS) { include(scratch[2 * team], scratch[2 * team + 1]); }
  agree(index);
  if index == 0 {
    for (var word = 0u; word < 4; word++) { atomicStore(&totals[job.first_total + word], atomicLoad(&best[word])); }
  }
}
