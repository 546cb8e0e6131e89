//! The model `en-accurate`. It is a crate of its own because a published crate may hold 10 MiB at most.
#![no_std]

/// The model's file.
pub static MODEL: &[u8] = include_bytes!("en-accurate.model");
