//! Which pixels and samples of one image a request leaves in.

use std::sync::Arc;

use super::{Nodata, Request};
use crate::Result;
use crate::error::refuse;
use crate::image::{ImageInfo, Mask, Number, Rect, Role, SampleType};

/// A request's region, mask, transparency and nodata, checked against an image.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    pub area: Rect,
    pub mask: Option<Arc<Mask>>,
    /// The channel whose zeros leave a pixel out.
    pub alpha: Option<usize>,
    /// The stored samples to leave out.
    pub nodata: Option<KeySpan>,
}

impl Filter {
    pub fn new(request: &Request, info: &ImageInfo) -> Result<Self> {
        let (width, height) = (info.width, info.height);
        let area = request.region.unwrap_or(info.bounds());
        if !area.fits(width, height) {
            refuse!(
                "the region {area} reaches outside the image; X + WIDTH may be at most {width}, and Y + HEIGHT at most {height}"
            );
        }
        if let Some(mask) = request.mask.as_ref().filter(|mask| (mask.width(), mask.height()) != (width, height)) {
            refuse!(
                "the mask is {} × {}; it must have the image's size, {width} × {height}",
                mask.width(),
                mask.height()
            );
        }
        let nodata = match request.nodata {
            Nodata::FromFile => info.nodata,
            Nodata::None => None,
            Nodata::Value(value) => Some(value),
        };
        Ok(Self {
            area,
            mask: request.mask.clone(),
            alpha: info.position_of(Role::Alpha).filter(|_| request.skip_transparent),
            nodata: nodata.and_then(|value| KeySpan::equal_to(value, info.sample_type)),
        })
    }
}

/// The keys from `first` to `first + extra`, wrapping around, so that both signs of NaN are one span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeySpan {
    pub first: u64,
    pub extra: u64,
}

impl KeySpan {
    /// The samples that equal `value` in their own type, NaN counting as equal to NaN.
    pub fn equal_to(value: Number, sample_type: SampleType) -> Option<Self> {
        if sample_type.is_float() && value.to_f64().is_nan() {
            let (lowest, highest) = sample_type.finite_keys().into_inner();
            return Some(Self { first: highest + 2, extra: 2 * (lowest - 1) - 1 });
        }
        sample_type.keys_equal_to(value).map(|keys| Self { first: *keys.start(), extra: keys.end() - keys.start() })
    }

    /// The bits of the samples in a span that is not NaN's, and which of them matter: a zero's sign does not.
    pub fn as_bits(self, sample_type: SampleType) -> [u64; 2] {
        [sample_type.bits_of_key(self.first), sample_type.max_key() >> self.extra.min(1)]
    }

    #[inline(always)]
    pub fn holds(self, key: u64, sample_type: SampleType) -> bool {
        key.wrapping_sub(self.first) & sample_type.max_key() <= self.extra
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_span_of_nan_holds_every_nan_and_nothing_else() {
        let half = SampleType::F16;
        let span = KeySpan::equal_to(f64::NAN.into(), half).unwrap();
        assert!((0..=half.max_key()).all(|key| span.holds(key, half) == half.value_of_key(key).to_f64().is_nan()));
    }
}
