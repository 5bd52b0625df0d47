// The ways to add a sample to its slot. src/strategy.rs has each one's idea.

// `Adder` in src/wgpu/plan.rs.
override ADDER: u32;
const GLOBAL = 0u;
const CACHED = 1u;
// `shared` has one copy of each counter, and `banked` several.
const COPIES = 2u;
const SLICED = 3u;

// `cached` keeps this many slots' counts, and after them each one's slot plus one.
const CACHE_ENTRIES = 1024u;

override WORDS: u32;
var<workgroup> counters: array<atomic<u32>, WORDS>;

// Where slot 0 of lane 0 would be for this thread.
var<private> own_origin: u32;

fn locate(lanes: vec4u) -> vec4u {
  return lanes * (job.table.slots << job.copies_log2) + own_origin;
}

fn visit(lane: u32, bits: vec2u) {
  let slot = slot_of(bits);
  if ADDER == COPIES {
    atomicAdd(&counters[lane + (slot << job.copies_log2)], 1u);
  } else if ADDER == SLICED {
    if lane + slot < job.slice_slots { atomicAdd(&counters[lane + slot], 1u); }
  } else if ADDER == CACHED && claims_entry(lane + slot) {
    atomicAdd(&counters[(lane + slot) % CACHE_ENTRIES], 1u);
  } else {
    atomicAdd(&totals[lane + slot], 1u);
  }
}

// The first slot to come to an entry keeps it. A busy slot is the likeliest to be first.
fn claims_entry(total: u32) -> bool {
  let at = CACHE_ENTRIES + total % CACHE_ENTRIES;
  let owner = atomicLoad(&counters[at]);
  if owner != 0 { return owner == total + 1; }
  let claim = atomicCompareExchangeWeak(&counters[at], 0u, total + 1);
  return claim.exchanged || claim.old_value == total + 1;
}

@compute @workgroup_size(THREADS)
fn count(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) index: u32,
) {
  let layer_total = job.first_total + group.z * job.layer_slots;
  let slice_start = group.x * job.slice_slots;
  let last_copy = (1u << job.copies_log2) - 1;
  var words = 0u;
  if ADDER >= COPIES {
    words = job.slice_slots << job.copies_log2;
    own_origin = (index & last_copy) - slice_start;
  } else {
    words = select(0u, 2 * CACHE_ENTRIES, ADDER == CACHED);
    own_origin = layer_total;
  }
  for (var at = index; at < words; at += THREADS) { atomicStore(&counters[at], 0u); }
  workgroupBarrier();

  walk(group.y * THREADS + index, group.z);
  clear_stale(group, groups, index);
  workgroupBarrier();

  if ADDER >= COPIES {
    for (var slot = index; slot < job.slice_slots; slot += THREADS) {
      var sum = 0u;
      // Neighbouring threads start at different copies, and so in different banks.
      for (var copy = 0u; copy <= last_copy; copy++) {
        sum += atomicLoad(&counters[(slot << job.copies_log2) + ((index + copy) & last_copy)]);
      }
      if sum != 0 { atomicAdd(&totals[layer_total + slice_start + slot], sum); }
    }
  } else if ADDER == CACHED {
    for (var entry = index; entry < CACHE_ENTRIES; entry += THREADS) {
      let sum = atomicLoad(&counters[entry]);
      if sum != 0 { atomicAdd(&totals[atomicLoad(&counters[CACHE_ENTRIES + entry]) - 1], sum); }
    }
  }
}
