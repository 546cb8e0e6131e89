//! Drives the real programs, and the library as its users would.

mod common;
mod counts;
mod eval;
mod formats;
mod jobs;
mod languages;
mod limits;
mod pictures;
mod properties;
mod server;
mod service;
mod shallow;
mod stages;
mod text;
mod train;
