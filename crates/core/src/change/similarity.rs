//! How alike two files are, by the measure with which git finds renames.

use std::collections::HashMap;

/// Files that are this alike are one file, renamed.
pub(super) const RENAMED: f64 = 0.5;
/// Git cuts a longer line into pieces of this size.
const PIECE_BYTES: usize = 64;

/// A text as its lines, in no order.
pub(super) struct Pieces<'a> {
    /// The bytes that each distinct piece accounts for.
    bytes: HashMap<&'a [u8], usize>,
    size: usize,
}

impl<'a> Pieces<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut bytes = HashMap::new();
        for line in text.split_inclusive('\n') {
            for piece in line.as_bytes().chunks(PIECE_BYTES) {
                *bytes.entry(piece).or_default() += piece.len();
            }
        }
        Self {
            bytes,
            size: text.len(),
        }
    }

    /// The share of the larger text, from 0 to 1, that the other has too.
    pub fn similarity(&self, other: &Self) -> f64 {
        let in_both = |(piece, bytes): (&&[u8], &usize)| Some(*bytes.min(other.bytes.get(piece)?));
        let shared: usize = self.bytes.iter().filter_map(in_both).sum();
        shared as f64 / self.size.max(other.size).max(1) as f64
    }
}
