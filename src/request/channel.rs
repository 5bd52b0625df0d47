//! Finds the channels that a request names: stored ones, and those derived from red, green and blue.

use std::ops::RangeInclusive;

use crate::Result;
use crate::error::refuse;
use crate::image::{Calibration, ImageInfo, Number, Role, SampleType};

/// A channel that is worked out from red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derived {
    /// Rec. 709 brightness, on stored values.
    Luma,
    /// The largest of the three.
    Value,
    /// `(max − min) / max`, and 0 for black.
    Saturation,
    /// Degrees from red, under 360. Gray has no hue, and is tallied as NaN.
    Hue,
}

impl Derived {
    /// Every derived channel.
    pub const ALL: [Self; 4] = [Self::Luma, Self::Value, Self::Saturation, Self::Hue];

    /// The name that selects it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Luma => "luma",
            Self::Value => "value",
            Self::Saturation => "saturation",
            Self::Hue => "hue",
        }
    }

    /// The range of a channel that is not on the scale of the stored samples.
    fn own_range(self) -> Option<[f32; 2]> {
        match self {
            Self::Luma | Self::Value => None,
            Self::Saturation => Some([0.0, 1.0]),
            Self::Hue => Some([0.0, 360.0]),
        }
    }
}

/// Where a channel's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The stored channel at this position.
    Stored(usize),
    /// A function of the red, green and blue channels at these positions.
    Derived(Derived, [usize; 3]),
}

impl Signal {
    /// The type of this signal's values in an image of `stored` samples.
    pub fn value_type(self, stored: SampleType) -> SampleType {
        match self {
            Self::Derived(derived, _) if derived.own_range().is_some() || stored == SampleType::F16 => SampleType::F32,
            _ => stored,
        }
    }

    /// The stored channels that it is made from.
    pub fn sources(&self) -> &[usize] {
        match self {
            Self::Stored(position) => std::slice::from_ref(position),
            Self::Derived(_, rgb) => rgb,
        }
    }
}

/// A channel of one image, as a request sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// Its name in results.
    pub name: String,
    /// Where its values come from.
    pub signal: Signal,
    /// What it means; [`Role::Other`] if it is derived.
    pub role: Role,
    /// The type of its values.
    pub value_type: SampleType,
    /// The range that `full` stands for.
    pub declared: RangeInclusive<Number>,
    /// How its values turn into physical ones, where the file says.
    pub calibration: Option<Calibration>,
}

impl Channel {
    /// Every channel that can be counted in an image: the stored ones, then the derived ones.
    pub fn available(info: &ImageInfo) -> Vec<Self> {
        let derived = info.rgb().into_iter().flat_map(|rgb| Derived::ALL.map(|kind| Self::derived(kind, rgb, info)));
        (0..info.channels.len()).map(|position| Self::stored(position, info)).chain(derived).collect()
    }

    pub(super) fn defaults(info: &ImageInfo) -> Vec<Self> {
        let stored = (0..info.channels.len()).map(|position| Self::stored(position, info));
        stored.filter(|channel| channel.role != Role::PaletteIndex).collect()
    }

    /// The channel at a position, or with the file's name for it, its role's, or a derived one's.
    pub fn find(name: &str, info: &ImageInfo) -> Result<Self> {
        let name = name.trim();
        let lowered = name.to_lowercase();
        let short = match lowered.as_str() {
            "red" | "green" | "blue" | "alpha" => &lowered[..1],
            "grey" => "gray",
            other => other,
        };
        let position = (name.parse().ok().filter(|&position| position < info.channels.len()))
            .or_else(|| info.channels.iter().position(|channel| channel.name == name))
            .or_else(|| info.channels.iter().position(|channel| channel.name.to_lowercase() == lowered))
            .or_else(|| info.channels.iter().position(|channel| channel.role.name() == Some(short)));
        if let Some(position) = position {
            return Ok(Self::stored(position, info));
        }
        let derived = Derived::ALL.into_iter().find(|derived| derived.name() == lowered);
        match (derived, info.rgb(), info.position_of(Role::Gray)) {
            (Some(derived), Some(rgb), _) => Ok(Self::derived(derived, rgb, info)),
            (Some(derived @ (Derived::Luma | Derived::Value)), None, Some(gray)) => {
                Ok(Self { name: derived.name().into(), role: Role::Other, ..Self::stored(gray, info) })
            }
            (Some(_), ..) => refuse!("{lowered} needs red, green and blue channels; this image has {}", choices(info)),
            (None, ..) => refuse!("there is no channel \"{name}\"; this image has {}", choices(info)),
        }
    }

    fn stored(position: usize, info: &ImageInfo) -> Self {
        let (stored, value_type) = (&info.channels[position], info.sample_type);
        let declared = match &stored.declared {
            Some(range) if !value_type.is_float() => Number::Int(*range.start())..=Number::Int(*range.end()),
            _ => {
                let (first, last) = value_type.finite_keys().into_inner();
                value_type.value_of_key(first)..=value_type.value_of_key(last)
            }
        };
        Self {
            name: stored.name.clone(),
            signal: Signal::Stored(position),
            role: stored.role,
            value_type,
            declared,
            calibration: stored.calibration.clone(),
        }
    }

    fn derived(derived: Derived, rgb: [usize; 3], info: &ImageInfo) -> Self {
        let signal = Signal::Derived(derived, rgb);
        let declared = match derived.own_range() {
            Some([low, high]) => low.into()..=high.into(),
            None => {
                let ranges = rgb.map(|position| Self::stored(position, info).declared);
                ranges.into_iter().reduce(|a, b| if b.end() > a.end() { b } else { a }).expect("there are three")
            }
        };
        let value_type = signal.value_type(info.sample_type);
        Self { name: derived.name().into(), signal, role: Role::Other, value_type, declared, calibration: None }
    }

    /// Whether its values measure something else than the image's samples do, and so share no range.
    pub fn has_own_scale(&self) -> bool {
        self.role == Role::PaletteIndex || matches!(self.signal, Signal::Derived(kind, _) if kind.own_range().is_some())
    }

    /// Whether a request with no range gets the declared one rather than the samples' own.
    pub(crate) fn defaults_to_declared_range(&self) -> bool {
        if self.value_type.is_float() {
            self.has_own_scale()
        } else {
            self.declared.end().floor() - self.declared.start().floor() < 256
        }
    }
}

fn choices(info: &ImageInfo) -> String {
    const MOST_LISTED: usize = 24;
    let channels = Channel::available(info);
    let names: Vec<_> = channels.iter().take(MOST_LISTED).map(|channel| channel.name.as_str()).collect();
    let more = if channels.len() > MOST_LISTED { ", …" } else { "" };
    match info.channels.len() {
        1 => format!("{} (position 0)", names.join(", ")),
        stored => format!("{}{more} (positions 0 to {})", names.join(", "), stored - 1),
    }
}
