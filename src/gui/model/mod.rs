//! The window's state: what is open, what the user has chosen, and what has been worked out so far.

mod choices;
mod document;
mod open_images;
mod page;
mod pin;
mod region;
mod same;
mod settings;
mod subject;

pub use choices::{Choices, PlotTab, selector};
pub use document::{Document, LAB_TASKS, Wishes};
pub use open_images::OpenImages;
pub use page::{Input, Page};
pub use pin::{Comparison, Pin};
pub use region::{Point, Region};
pub use same::Same;
pub use settings::{Settings, ThemeChoice};
pub use subject::{Samples, Subject};
