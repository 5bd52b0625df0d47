//! The binning rule, written once: a request becomes [`Edges`], and edges become a table of keys.
//!
//! Counters know nothing of ranges, logarithms or closed ends. They only count against a table.

mod edges;
mod guess;
mod rule;
mod table;

pub use edges::Edges;
pub(crate) use guess::{Even, Guess, Guide};
pub(crate) use rule::{Bounds, Origin};
pub(crate) use table::{EdgeTable, Lane, Table};
