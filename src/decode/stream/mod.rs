//! From stored rows to chunks of samples, in parallel and in bounded memory.

mod ahead;
mod buffer;
mod delivery;
mod grid;
mod packing;
mod palette;
mod plain;

pub use ahead::ahead;
pub use buffer::{Buffer, ensure_room, zeroed};
pub use delivery::{BAND_BYTES, Delivery, in_parallel, lock};
pub use grid::{Grid, Rows};
pub use packing::{ByteOrder, Packing, to_native};
pub use palette::Palette;
pub use plain::Plain;
