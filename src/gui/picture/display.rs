//! How samples become colours. None of it changes a count.

use crate::image::{ImageInfo, Role};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Display {
    pub stretch: Stretch,
    /// The stored channels that are shown as red, green and blue, where they are not the usual ones.
    pub bands: Option<[usize; 3]>,
    pub gamma: f32,
    pub invert: bool,
}

impl Default for Display {
    fn default() -> Self {
        Self { stretch: Stretch::Automatic, bands: None, gamma: 1.0, invert: false }
    }
}

impl Display {
    pub fn bands_of(&self, info: &ImageInfo) -> [usize; 3] {
        let chosen = self.bands.filter(|bands| bands.iter().all(|&band| band < info.channels.len()));
        let plain = |position: &usize| !matches!(info.channels[*position].role, Role::Alpha | Role::PaletteIndex);
        chosen.or(info.rgb()).or_else(|| satellite_colours(info)).unwrap_or_else(|| {
            match (0..info.channels.len()).filter(plain).take(3).collect::<Vec<_>>()[..] {
                [first, second, third] => [first, second, third],
                // Green and magenta, which everyone can tell apart, and which add up to white.
                [first, second] => [second, first, second],
                [only] => [only; 3],
                _ => [0; 3],
            }
        })
    }
}

/// Bands 4, 3 and 2 by name: red, green and blue for Sentinel-2 and Landsat 8, and the usual false colour before.
fn satellite_colours(info: &ImageInfo) -> Option<[usize; 3]> {
    let number = |name: &str| name.rsplit('_').next()?.strip_prefix('B')?.parse::<u8>().ok();
    let band = |wanted| info.channels.iter().position(|channel| number(&channel.name) == Some(wanted));
    Some([band(4)?, band(3)?, band(2)?])
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stretch {
    Automatic,
    Full,
    Range,
    Equalised,
}

impl Stretch {
    pub const ALL: [Self; 4] = [Self::Automatic, Self::Full, Self::Range, Self::Equalised];

    pub fn name(self) -> &'static str {
        self.text().0
    }

    pub fn meaning(self) -> &'static str {
        self.text().1
    }

    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::Automatic => (
                "Automatic",
                "8-bit images as stored, unless gray and nearly black; others from their 0.1th to their 99.9th percentile",
            ),
            Self::Full => ("No stretch", "All that the file's bit depth allows; 0 to 1 for floats"),
            Self::Range => ("Stretch to range", "From one end of the histogram's range to the other"),
            Self::Equalised => ("Equalised", "A preview of histogram equalisation"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::SampleType;

    #[test]
    fn satellite_bands_are_found_by_name() {
        let bands = |names: [&str; 5]| {
            let mut info = ImageInfo::new(1, 1, SampleType::U16, 5);
            info.channels.iter_mut().zip(names).for_each(|(channel, name)| channel.name = name.into());
            Display::default().bands_of(&info)
        };
        assert_eq!(bands(["B01", "B02", "B03", "B04", "B8A"]), [3, 2, 1]);
        assert_eq!(bands(["SR_B2", "SR_B3", "SR_B4", "SR_B5", "QA"]), [2, 1, 0]);
        assert_eq!(bands(["DAPI", "GFP", "B2", "B3", "Cy5"]), [0, 1, 2]);
    }
}
