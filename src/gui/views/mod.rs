//! What is drawn. A view changes the choices that it is lent, and asks for all else through [`Commands`].

mod commands;
mod controls;
mod display_menu;
mod folder;
mod help;
mod histogram;
mod image;
mod image_list;
mod lab;
mod menus;
mod plot_bar;
mod race;
mod region_editor;
mod scope;
mod statistics;
mod status;
mod sweep;
mod timing;

pub use commands::Commands;
pub use controls::controls;
pub use folder::FolderView;
pub use help::help;
pub use histogram::HistogramView;
pub use image::ImageView;
pub use image_list::image_list;
pub use lab::LabView;
pub use menus::{Workspace, menu_bar, menu_commands};
pub use plot_bar::plot_bar;
pub use region_editor::Tool;
pub use scope::scope;
pub use statistics::statistics;
pub use status::{Notice, banner, drop_hint, status_bar};
pub use timing::{Hardware, timing_panel};

/// The most channels that a readout lists.
const MOST_LISTED: usize = 16;
