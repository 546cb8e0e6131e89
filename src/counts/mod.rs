//! Tables of n-gram counts, for the outside parser's count features.
//!
//! A [`Counter`] takes the [`Keys`] of parsed text, public n-gram files and other tables, and writes a [`CountTable`].

mod counter;
mod import;
pub(crate) mod keys;
mod pages;
mod table;

pub use counter::Counter;
pub use import::NgramFormat;
pub use keys::Keys;
pub use table::{CountTable, Summary};

#[cfg(test)]
mod tests;
