//! Descriptions of channels that many formats share.

use crate::image::{ChannelInfo, ImageInfo, Orientation, Role, SampleType};

pub const CMYK: &[&str] = &["c", "m", "y", "k"];
pub const YCBCR: &[&str] = &["y", "cb", "cr"];

/// A picture whose channels are gray, gray and alpha, RGB or RGBA, by their number.
pub fn picture(width: usize, height: usize, sample_type: SampleType, channels: usize) -> ImageInfo {
    match channels {
        2 => ImageInfo::with_roles(width, height, sample_type, &[Role::Gray, Role::Alpha]),
        _ => ImageInfo::new(width, height, sample_type, channels),
    }
}

/// Makes the first channels ones that have these names and no role.
pub fn name(info: &mut ImageInfo, names: &[&str]) {
    for (channel, &name) in info.channels.iter_mut().zip(names) {
        (channel.name, channel.role) = (name.to_owned(), Role::Other);
    }
}

/// Gives the channel at `position` a role, and that role's name.
pub fn assign(info: &mut ImageInfo, position: usize, role: Role) {
    if let Some(channel) = info.channels.get_mut(position) {
        (channel.name, channel.role) = (ChannelInfo::new(role, position).name, role);
    }
}

/// Says that a channel of `sample_type` uses only `bits` of it.
pub fn declare(channel: &mut ChannelInfo, sample_type: SampleType, bits: u32) {
    channel.declared = (!sample_type.is_float() && bits < sample_type.bits()).then(|| sample_type.range_of_bits(bits));
}

/// Says that every channel uses only `bits` of the sample type.
pub fn declare_all(info: &mut ImageInfo, bits: u32) {
    info.channels.iter_mut().for_each(|channel| declare(channel, info.sample_type, bits));
}

/// The narrowest integer type with at least `bits` bits.
pub fn integer_type(bits: u32, signed: bool) -> Option<SampleType> {
    let suits = |kind: &SampleType| !kind.is_float() && kind.is_signed_integer() == signed && kind.bits() >= bits;
    SampleType::ALL.into_iter().find(suits).filter(|_| bits > 0)
}

/// The floating-point type with exactly `bits` bits.
pub fn float_type(bits: u32) -> Option<SampleType> {
    SampleType::ALL.into_iter().find(|kind| kind.is_float() && kind.bits() == bits)
}

/// The orientation in a block of EXIF data.
pub fn exif_orientation(exif: Option<&[u8]>) -> Orientation {
    exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif))
        .and_then(image::metadata::Orientation::from_exif_chunk)
        .map_or_else(Orientation::default, |orientation| Orientation::from_exif(orientation.to_exif().into()))
}
