// Only reads: the floor for any kernel's time, and the way to push everything else out of the caches.

fn locate(lanes: vec4u) -> vec4u {
  return lanes;
}

var<private> seen: vec2u;

fn visit(lane: u32, bits: vec2u) {
  seen ^= bits;
}

@compute @workgroup_size(THREADS)
fn read(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  walk(group.y * THREADS + index, 0);
  // The compiler cannot know that this is never so, and has to keep the loads.
  if job.stale_words != 0 && seen.x == seen.y { stale[0] = 0; }
}
