//! What GDAL, ImageJ, OME, MetaMorph and tifffile add to TIFF. Text that does not parse is passed over.

use roxmltree::{Document, Node};

use super::directory::{Directory, Tag};
use crate::decode::channels;
use crate::image::{Calibration, ChannelInfo, ImageInfo, Number, Role};

/// What [`planes_behind`] and [`FileMetadata`] read, beside the image's size.
pub const FILE_TAGS: &[Tag] = &[Tag::Description, Tag::SamplesPerPixel, Tag::MetamorphPlanes];

/// Parsed XML takes many times the memory of its text.
const LONGEST_XML: usize = 8 << 20;

pub fn nodata(directory: &Directory) -> Option<Number> {
    directory.texts(Tag::GdalNodata).next()?.parse().ok()
}

/// Takes over the nodata value, and each band's name, colour, scale, offset and unit.
pub fn apply_gdal(directory: &Directory, info: &mut ImageInfo) {
    info.nodata = nodata(directory);
    let Some(text) = directory.texts(Tag::GdalMetadata).next() else { return };
    let Ok(document) = Document::parse(&text) else { return };
    let mut names = Vec::new();
    for item in document.descendants().filter(|node| node.has_tag_name("Item")) {
        let band = item.attribute("sample").and_then(|band| band.parse::<usize>().ok());
        let (Some(band), Some(value)) = (band.filter(|&band| band < info.channels.len()), item.text()) else {
            continue;
        };
        let channel = &mut info.channels[band];
        match (item.attribute("role"), value.trim().parse::<f64>()) {
            (Some("description"), _) => names.push((band, unescape(value))),
            (Some("scale"), Ok(scale)) => calibration(channel).scale = scale,
            (Some("offset"), Ok(offset)) => calibration(channel).offset = offset,
            (Some("unittype"), _) => calibration(channel).unit = Some(unescape(value)),
            (Some("colorinterp"), _) => {
                let roles = [("red", Role::Red), ("green", Role::Green), ("blue", Role::Blue), ("alpha", Role::Alpha)];
                if let Some(&(_, role)) = roles.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)) {
                    channels::assign(info, band, role);
                }
            }
            _ => {}
        }
    }
    names.into_iter().for_each(|(band, name)| info.channels[band].name = name);
    for channel in &mut info.channels {
        channel.calibration.take_if(|calibration| *calibration == UNCALIBRATED);
    }
}

/// GDAL escapes its values once more than XML asks for.
fn unescape(value: &str) -> String {
    let wrapped = format!("<value>{value}</value>");
    Document::parse(&wrapped).ok().as_ref().and_then(|document| document.root_element().text()).unwrap_or(value).into()
}

const UNCALIBRATED: Calibration = Calibration { scale: 1.0, offset: 0.0, unit: None };

fn calibration(channel: &mut ChannelInfo) -> &mut Calibration {
    channel.calibration.get_or_insert(UNCALIBRATED)
}

fn imagej_field(directory: &Directory, name: &str) -> Option<String> {
    let description = directory.texts(Tag::Description).find(|text| text.starts_with("ImageJ="))?;
    description.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
}

/// The number of planes in a stack that has one directory, and its other planes straight after the first.
/// ImageJ writes stacks over 4 GB that way, MetaMorph all of them, and tifffile on request.
pub fn planes_behind(directory: &Directory) -> usize {
    let imagej = || imagej_field(directory, "images")?.parse().ok();
    let metamorph = || Some(directory.numbers(Tag::MetamorphPlanes).len() as u64).filter(|&planes| planes > 0);
    let tifffile = || {
        let description: serde_json::Value =
            directory.texts(Tag::Description).find_map(|text| serde_json::from_str(&text).ok())?;
        description["truncated"].as_bool().filter(|&truncated| truncated)?;
        let mut shape = description["shape"].as_array()?.iter();
        let samples = shape.try_fold(1u64, |product, length| product.checked_mul(length.as_u64()?))?;
        let plane = [directory.size(Tag::Width), directory.size(Tag::Height), directory.samples_per_pixel()];
        plane.into_iter().try_fold(samples, |planes, length| planes.checked_div(length as u64))
    };
    imagej().or_else(metamorph).or_else(tifffile).map_or(1, |planes: u64| planes.max(1) as usize)
}

/// What the first directory says about all pages.
pub struct FileMetadata {
    calibration: Option<Calibration>,
    /// Each page's channel name, where OME gives one.
    names: Vec<Option<String>>,
}

impl FileMetadata {
    pub fn read(first: &Directory, pages: usize) -> Self {
        Self { calibration: imagej_calibration(first), names: ome_names(first, pages).unwrap_or_default() }
    }

    pub fn apply(&self, page: usize, info: &mut ImageInfo) {
        if let [channel] = &mut info.channels[..] {
            channel.calibration = channel.calibration.take().or_else(|| self.calibration.clone());
            if let Some(Some(name)) = self.names.get(page) {
                channel.name.clone_from(name);
            }
        }
    }
}

/// ImageJ's calibration function 0 is a straight line. It also stands for signed 16-bit samples.
fn imagej_calibration(directory: &Directory) -> Option<Calibration> {
    imagej_field(directory, "cf").filter(|function| function == "0")?;
    let [offset, scale] = ["c0", "c1"].map(|name| imagej_field(directory, name)?.parse().ok());
    Some(Calibration { scale: scale?, offset: offset?, unit: imagej_field(directory, "vunit") })
}

/// Names are given only when the planes fill the file's pages in their declared order.
fn ome_names(directory: &Directory, pages: usize) -> Option<Vec<Option<String>>> {
    let text = directory.texts(Tag::Description).find(|text| text.contains("<OME") && text.len() <= LONGEST_XML)?;
    let document = Document::parse(&text).ok()?;
    let number = |node: Node<'_, '_>, name: &str| node.attribute(name)?.parse::<usize>().ok();
    let mut names = Vec::new();
    for pixels in document.descendants().filter(|node| node.has_tag_name("Pixels")) {
        let channels: Vec<_> = pixels.children().filter(|node| node.has_tag_name("Channel")).collect();
        let (mut planes, mut channel_step) = (1usize, 1);
        let mut steps = Vec::new();
        for axis in pixels.attribute("DimensionOrder")?.strip_prefix("XY")?.chars() {
            steps.push((format!("First{axis}"), planes));
            let length = if axis == 'C' { channels.len() } else { number(pixels, &format!("Size{axis}"))? };
            channel_step = if axis == 'C' { planes } else { channel_step };
            planes = planes.checked_mul(length).filter(|&planes| planes <= pages - names.len())?;
        }
        let in_order = |data: Node<'_, '_>| {
            let offsets = steps.iter().map(|(name, step)| number(data, name).unwrap_or(0).saturating_mul(*step));
            offsets.fold(names.len(), usize::saturating_add) == number(data, "IFD").unwrap_or(0)
        };
        if !pixels.children().filter(|node| node.has_tag_name("TiffData")).all(in_order) {
            return None;
        }
        let name = |plane: usize| channels[plane / channel_step % channels.len()].attribute("Name").map(str::to_owned);
        names.extend((0..planes).map(|plane| name(plane).filter(|name| !name.is_empty())));
    }
    (names.len() == pages).then_some(names)
}
