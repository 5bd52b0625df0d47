//! What is known about an image apart from its samples.

use std::ops::RangeInclusive;

use super::{Number, Rect, SampleType};

/// The most channels that an image may have.
pub const MAX_CHANNELS: usize = 4096;

/// The size, sample type and channels of one image or page.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageInfo {
    /// Columns, as stored.
    pub width: usize,
    /// Rows, as stored.
    pub height: usize,
    /// The type of every sample.
    pub sample_type: SampleType,
    /// The channels in stored order.
    pub channels: Vec<ChannelInfo>,
    /// The value that the file says stands for a missing sample.
    pub nodata: Option<Number>,
    /// How to turn the stored grid for display. It never changes counts.
    pub orientation: Orientation,
}

impl ImageInfo {
    /// An image with the usual channels: gray for one, RGB for three, RGBA for four, else numbered.
    pub fn new(width: usize, height: usize, sample_type: SampleType, channels: usize) -> Self {
        use Role::*;
        match channels {
            1 => Self::with_roles(width, height, sample_type, &[Gray]),
            3 => Self::with_roles(width, height, sample_type, &[Red, Green, Blue]),
            4 => Self::with_roles(width, height, sample_type, &[Red, Green, Blue, Alpha]),
            _ => Self::with_roles(width, height, sample_type, &vec![Other; channels]),
        }
    }

    /// An image with one channel for each role, named after it.
    pub fn with_roles(width: usize, height: usize, sample_type: SampleType, roles: &[Role]) -> Self {
        let channels = roles.iter().enumerate().map(|(position, &role)| ChannelInfo::new(role, position));
        Self {
            width,
            height,
            sample_type,
            channels: channels.collect(),
            nodata: None,
            orientation: Orientation::default(),
        }
    }

    /// The whole image as a rectangle.
    pub fn bounds(&self) -> Rect {
        Rect::new(0, 0, self.width, self.height)
    }

    /// The size of the decoded samples. It saturates, since a header may claim any size.
    pub fn bytes(&self) -> u64 {
        [self.height, self.channels.len(), self.sample_type.bytes()]
            .into_iter()
            .fold(self.width as u64, |bytes, factor| bytes.saturating_mul(factor as u64))
    }

    /// The position of the first channel with this role.
    pub fn position_of(&self, role: Role) -> Option<usize> {
        self.channels.iter().position(|channel| channel.role == role)
    }

    /// The positions of the red, green and blue channels, if there are all three.
    pub fn rgb(&self) -> Option<[usize; 3]> {
        Some([self.position_of(Role::Red)?, self.position_of(Role::Green)?, self.position_of(Role::Blue)?])
    }
}

/// One stored channel.
#[derive(Clone, Debug, PartialEq)]
pub struct ChannelInfo {
    /// The file's name for it, else its role's, else its position.
    pub name: String,
    /// What it means.
    pub role: Role,
    /// For integers, the values that the file's bit depth or maxval allows. `None` is the whole type.
    pub declared: Option<RangeInclusive<i128>>,
    /// How stored values turn into physical ones. It is shown, and never changes counts.
    pub calibration: Option<Calibration>,
}

impl ChannelInfo {
    /// A channel that is named after its role or, with [`Role::Other`], its position.
    pub fn new(role: Role, position: usize) -> Self {
        let name = role.name().map_or_else(|| position.to_string(), str::to_owned);
        Self { name, role, declared: None, calibration: None }
    }
}

/// What a channel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The only intensity channel.
    Gray,
    /// Red.
    Red,
    /// Green.
    Green,
    /// Blue.
    Blue,
    /// Opacity, where 0 is transparent.
    Alpha,
    /// A palette image's indices. They follow its colours, and are counted only when asked for.
    PaletteIndex,
    /// Anything else: an ink, a spectral band, a depth.
    Other,
}

impl Role {
    /// The name that selects a channel with this role, whatever the file calls it.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Gray => "gray",
            Self::Red => "r",
            Self::Green => "g",
            Self::Blue => "b",
            Self::Alpha => "a",
            Self::PaletteIndex => "index",
            Self::Other => return None,
        })
    }
}

/// `physical = stored × scale + offset`, as in a DICOM rescale or a GeoTIFF band.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The physical size of one stored step.
    pub scale: f64,
    /// The physical value of a stored zero.
    pub offset: f64,
    /// The physical unit, where the file names one.
    pub unit: Option<String>,
}

/// The steps that stand a stored image upright: first swap the axes, then mirror the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// Stored rows are shown as columns.
    pub transpose: bool,
    /// Left and right change places.
    pub flip_x: bool,
    /// Top and bottom change places.
    pub flip_y: bool,
}

impl Orientation {
    /// From the Orientation tag of EXIF and TIFF. An unknown value leaves the image as stored.
    pub fn from_exif(tag: u16) -> Self {
        Self {
            transpose: matches!(tag, 5..=8),
            flip_x: matches!(tag, 2 | 3 | 6 | 7),
            flip_y: matches!(tag, 3 | 4 | 7 | 8),
        }
    }
}
