//! Drives the real programs, and the library as its users would.

mod common;
mod eval;
mod formats;
mod jobs;
mod limits;
mod properties;
mod server;
mod service;
mod shallow;
mod text;
mod train;
