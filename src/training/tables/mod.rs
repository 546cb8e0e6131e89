//! The parts of a model that are learned apart from its network.

pub mod chunk_rules;
pub mod eager;
pub mod lemmas;
pub mod multiword;
pub mod splitter;
pub mod vocabulary;
pub mod votes;
