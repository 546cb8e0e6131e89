//! A map from the hash of a string to a small number.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Stored as sorted records of ten bytes, so that the same table is always the same file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "ByteBuf", into = "ByteBuf")]
pub struct Table(FxHashMap<u64, u16>);

impl Table {
    #[inline]
    pub fn get(&self, key: u64) -> Option<u16> {
        self.0.get(&key).copied()
    }

    pub fn insert(&mut self, key: u64, value: u16) {
        self.0.insert(key, value);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = usize> {
        self.0.values().map(|&value| value.into())
    }
}

impl From<ByteBuf> for Table {
    fn from(bytes: ByteBuf) -> Self {
        let records = bytes.as_chunks::<10>().0.iter();
        Table(
            records.map(|&[key @ .., low, high]| (u64::from_le_bytes(key), u16::from_le_bytes([low, high]))).collect(),
        )
    }
}

impl From<Table> for ByteBuf {
    fn from(table: Table) -> Self {
        let mut records: Vec<_> = table.0.into_iter().collect();
        records.sort_unstable();
        records
            .into_iter()
            .flat_map(|(key, value)| key.to_le_bytes().into_iter().chain(value.to_le_bytes()))
            .collect::<Vec<_>>()
            .into()
    }
}
