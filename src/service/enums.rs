//! The library's values, in the order of their numbers on the wire.

use crate::{Annotations, Markup, OffsetUnit};

pub const MARKUPS: [Markup; 5] = [Markup::Text, Markup::Sentences, Markup::Tokens, Markup::Conllu, Markup::Iob];
pub const UNITS: [OffsetUnit; 3] = [OffsetUnit::CodePoints, OffsetUnit::Bytes, OffsetUnit::Utf16];
pub const ANNOTATIONS: [Annotations; 7] = [
    Annotations::NONE,
    Annotations::TAGS,
    Annotations::LEMMAS,
    Annotations::TREES,
    Annotations::PHRASES,
    Annotations::ENTITIES,
    Annotations::TRIPLES,
];

pub fn numbered<T: Copy>(values: &[T], number: i32) -> Option<T> {
    values.get(usize::try_from(number).ok()?).copied()
}

pub fn number_in<T: PartialEq>(values: &[T], value: T) -> i32 {
    values.iter().position(|known| *known == value).expect("every value has a number") as i32
}
