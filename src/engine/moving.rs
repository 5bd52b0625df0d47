//! Tables of values for a region that moves, and for a whole pool.

use std::sync::Arc;

use super::sweep::Target;
use super::{Engine, Tabulated};
use crate::Result;
use crate::histogram::ValueCounts;
use crate::image::{Pool, Rect, Source};
use crate::request::{Filter, Request};
use crate::strategy::Backend;

/// About what the tables of the strips cost, in pixels that could be counted instead.
const STRIPS_OVERHEAD: u64 = 1 << 21;

impl Engine {
    /// As [`Engine::tabulate`], for all of `pool`'s pages together.
    pub fn tabulate_pooled(&mut self, pool: &dyn Pool, request: &Request) -> Result<Option<Tabulated>> {
        self.study(Target::Pool(pool), request, |study| study.tabulate_all())
    }

    /// As [`Engine::tabulate`], given the table of a request that differed only in having the region
    /// `before`. Where it is quicker, only the strips that the region gained and lost are counted.
    pub fn tabulate_moved(
        &mut self,
        source: &dyn Source,
        request: &Request,
        earlier: &Tabulated,
        before: Rect,
    ) -> Result<Option<Tabulated>> {
        let now = Filter::new(request, &source.info())?.area;
        let shared = now.intersect(before).unwrap_or_default();
        let changed = now.pixels() + before.pixels() - 2 * shared.pixels();
        // A GPU reads a whole region sooner than it returns eight tables.
        if changed + STRIPS_OVERHEAD >= now.pixels() || self.backend() != Backend::Cpu || source.is_streamed() {
            return self.tabulate(source, request);
        }
        let mut known = earlier.0.clone();
        let mut slots: Vec<Vec<u64>> =
            known.channels.iter().map(|channel| vec![0; 1 << channel.value_type.bits()]).collect();
        let mut apply = |table: &Tabulated, change: fn(u64, u64) -> u64| {
            for ((slots, values), channel) in slots.iter_mut().zip(&table.0.values).zip(&table.0.channels) {
                for (key, count) in values.iter().flat_map(|values| values.iter()) {
                    let slot = &mut slots[channel.value_type.bits_of_key(key) as usize];
                    *slot = change(*slot, count);
                }
            }
        };
        apply(earlier, u64::wrapping_add);
        for (outer, change) in [(now, u64::wrapping_add as fn(u64, u64) -> u64), (before, u64::wrapping_sub)] {
            for strip in strips_around(shared, outer) {
                let Some(table) = self.tabulate(source, &Request { region: Some(strip), ..request.clone() })? else {
                    return Ok(None);
                };
                apply(&table, change);
            }
        }
        let values =
            known.channels.iter().zip(slots).map(|(channel, slots)| ValueCounts::new(channel.value_type, slots));
        known.values = values.map(|values| Some(Arc::new(values))).collect();
        known.shape.pixels = now.pixels();
        Ok(Some(Tabulated(known)))
    }
}

/// What is left of `outer` without `inner`, which it contains.
fn strips_around(inner: Rect, outer: Rect) -> impl Iterator<Item = Rect> {
    let (right, bottom) = (inner.x + inner.width, inner.y + inner.height);
    let strips = [
        Rect { height: inner.y - outer.y, ..outer },
        Rect { y: bottom, height: outer.y + outer.height - bottom, ..outer },
        Rect { x: outer.x, width: inner.x - outer.x, ..inner },
        Rect { x: right, width: outer.x + outer.width - right, ..inner },
    ];
    strips.into_iter().filter(|strip| strip.pixels() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::{Mask, View};
    use crate::request::{Bins, Nodata};

    #[test]
    fn a_moved_table_equals_a_fresh_count() {
        let (side, mut random) = (2100, fastrand::Rng::with_seed(6));
        let samples: Vec<i16> = (0..side * side).map(|_| random.i16(-900..900)).collect();
        let view = View::interleaved(&samples, side, side, 1).unwrap();
        let mask = Some(Arc::new(Mask::from_fn(side, side, |x, y| (x + y) % 5 > 0)));
        let base = Request { mask, nodata: Nodata::Value(7.into()), bins: vec![Bins::Each], ..Request::default() };
        let (mut engine, mut before) = (Engine::cpu(), Rect::new(0, 0, side, side));
        let mut table = engine.tabulate(&view, &base).unwrap().unwrap();
        for _ in 0..8 {
            let region =
                Rect::new(random.usize(..100), random.usize(..100), random.usize(1900..2000), random.usize(1900..2000));
            let request = Request { region: Some(region), ..base.clone() };
            table = engine.tabulate_moved(&view, &request, &table, before).unwrap().unwrap();
            assert_eq!(table.count(&request).unwrap(), engine.count(&view, &request).unwrap());
            before = region;
        }
    }
}
