//! Hashes that model files can rely on: they are the same on every machine and in every release.

#[inline]
pub fn hash(text: &str, seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) ^ seed.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Of several texts together.
#[inline]
pub fn hash_all(texts: &[&str]) -> u64 {
    texts.iter().fold(texts.len() as u64, |key, text| hash(text, key))
}

/// Adds a value to the hash of a feature.
#[inline]
pub fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
