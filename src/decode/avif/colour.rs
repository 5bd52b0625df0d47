//! From AV1's luma and chroma planes to RGB, by the equations of ITU-T H.273.

use std::ops::Range;

use rayon::prelude::*;
use re_rav1d::dav1d::pixel::YUVRange;
use re_rav1d::dav1d::{Picture, PixelLayout, PlanarImageComponent};

use crate::Result;
use crate::decode::fault::{damaged, unsupported};
use crate::image::{ImageInfo, Rect};

const IDENTITY: u16 = 0;
const YCGCO: u16 = 8;

#[derive(Clone, Copy)]
pub struct Encoding {
    /// H.273's code for the matrix coefficients.
    pub matrix: u16,
    pub full_range: bool,
}

impl Encoding {
    pub fn of(picture: &Picture) -> Self {
        Self { matrix: picture.matrix_coefficients() as u16, full_range: picture.color_range() == YUVRange::Full }
    }

    /// For each of red, green and blue, the weights of the three planes.
    fn weights(self) -> Result<[[f32; 3]; 3]> {
        let (red, blue) = match self.matrix {
            IDENTITY => return Ok([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]),
            YCGCO => return Ok([[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]]),
            1 => (0.2126, 0.0722),
            // Unspecified is taken as BT.601, as libavif does.
            2 | 5 | 6 => (0.299, 0.114),
            4 => (0.30, 0.11),
            7 => (0.212, 0.087),
            9 => (0.2627, 0.0593),
            other => unsupported!("AVIF files with the colour matrix {other} are not read"),
        };
        let (from_cr, from_cb, green) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
        Ok([[1.0, 0.0, from_cr], [1.0, -blue * from_cb / green, -red * from_cr / green], [1.0, from_cb, 0.0]])
    }
}

/// One plane, read at the picture's full resolution.
struct Plane<'a> {
    bytes: &'a [u8],
    stride: usize,
    is_wide: bool,
    /// The picture's width and height, and whether the plane has only half of each.
    axes: [(usize, bool); 2],
    /// Take a sample to the full range, with chroma centred on 0.
    offset: f32,
    scale: f32,
}

impl Plane<'_> {
    fn stored(&self, y: usize) -> Vec<f32> {
        let (row, (width, halved)) = (&self.bytes[y * self.stride..], self.axes[0]);
        let width = width.div_ceil(1 + usize::from(halved));
        match self.is_wide {
            true => row.as_chunks().0[..width].iter().map(|&bytes| u16::from_ne_bytes(bytes).into()).collect(),
            false => row[..width].iter().map(|&byte| byte.into()).collect(),
        }
    }

    /// A row of the picture. Halved axes are interpolated between the two nearest samples.
    fn row(&self, y: usize) -> Vec<f32> {
        let between = |near: f32, far: f32| 0.75 * near + 0.25 * far;
        let [(_, halved_across), (height, halved_down)] = self.axes;
        let mut row = self.stored(if halved_down { y / 2 } else { y });
        if halved_down {
            let far = if y.is_multiple_of(2) { y.saturating_sub(1) } else { (y + 1).min(height - 1) };
            row.iter_mut().zip(self.stored(far / 2)).for_each(|(near, far)| *near = between(*near, far));
        }
        row.iter_mut().for_each(|value| *value = (*value - self.offset) * self.scale);
        if !halved_across {
            return row;
        }
        let padded = [&row[..1], &row, &row[row.len() - 1..]].concat();
        let pairs = padded.array_windows().map(|&[left, near, right]| [between(near, left), between(near, right)]);
        pairs.collect::<Vec<_>>().into_flattened()
    }
}

/// Writes `picture` to `place` of an interleaved image: to three `channels` as RGB, or its luma to one.
pub fn paint(
    picture: &Picture,
    encoding: Encoding,
    info: &ImageInfo,
    place: Rect,
    channels: Range<usize>,
    samples: &mut [u16],
) -> Result<()> {
    use PlanarImageComponent::{U, V, Y};
    let layout = picture.pixel_layout();
    if channels.len() > 1 && layout == PixelLayout::I400 {
        damaged!("a picture lacks its colour planes");
    }
    let weights = if channels.len() > 1 { encoding.weights()? } else { [[1.0, 0.0, 0.0]; 3] };
    let step = f32::from(1u16 << (picture.bit_depth() - 8));
    let top = 256.0 * step - 1.0;
    let data: Vec<_> =
        [Y, U, V][..channels.len()].iter().map(|&component| (component, picture.plane(component))).collect();
    let planes = data.iter().map(|(component, bytes)| {
        let is_chroma = *component != Y;
        let (offset, span) = match (is_chroma && encoding.matrix != IDENTITY, encoding.full_range) {
            (true, true) => (128.0 * step, top),
            (true, false) => (128.0 * step, 224.0 * step),
            (false, true) => (0.0, top),
            (false, false) => (16.0 * step, 219.0 * step),
        };
        let across = (picture.width() as usize, is_chroma && layout != PixelLayout::I444);
        let down = (picture.height() as usize, is_chroma && layout == PixelLayout::I420);
        let stride = picture.stride(*component) as usize;
        Plane { bytes, stride, is_wide: step > 1.0, axes: [across, down], offset, scale: top / span }
    });
    let planes: Vec<_> = planes.collect();

    let count = info.channels.len();
    let rows = samples.par_chunks_exact_mut(info.width * count).skip(place.y).take(place.height);
    rows.enumerate().for_each(|(y, row)| {
        let values: Vec<_> = planes.iter().map(|plane| plane.row(y)).collect();
        // A lone luma plane stands in for the others, whose weights are then 0.
        let [luma, cb, cr] = [0, 1, 2].map(|plane| &values[plane % values.len()][..place.width]);
        for (channel, [of_luma, of_cb, of_cr]) in channels.clone().zip(weights) {
            let pixels = row[place.x * count..].chunks_exact_mut(count);
            for (((pixel, luma), cb), cr) in pixels.zip(luma).zip(cb).zip(cr) {
                pixel[channel] = ((of_luma * luma + of_cb * cb + of_cr * cr).clamp(0.0, top) + 0.5) as u16;
            }
        }
    });
    Ok(())
}
