//! Images as plain data: what a sample is, what a file says about it, and where it lies in memory.

mod info;
mod mask;
mod number;
mod owned;
mod rect;
mod sample;
mod source;
mod stack;
mod view;

pub use info::{Calibration, ChannelInfo, ImageInfo, MAX_CHANNELS, Orientation, Role};
pub use mask::Mask;
pub(crate) use mask::bits_where;
pub use number::Number;
pub use owned::{Image, ensure_fits_in_memory};
pub use rect::Rect;
pub(crate) use sample::with_sample_type;
pub use sample::{Sample, SampleType};
pub use source::{Chunk, Sink, Source, Watched};
pub use stack::{Pool, Stack};
pub use view::{Layout, View};
