//! The lines that a run has been through.

use std::rc::Rc;

/// For each file, one bit for each line. A run reads few files, and most of their lines.
#[derive(Debug, Default)]
pub struct Lines(Vec<(Rc<str>, Vec<u64>)>);

impl Lines {
    /// Adds a line, and gives the bytes by which the set has grown.
    pub(crate) fn insert(&mut self, file: &Rc<str>, line: u32) -> usize {
        let is_the_file = |own: &Rc<str>| Rc::ptr_eq(own, file) || own == file;
        let known = self.0.iter().rposition(|(own, _)| is_the_file(own));
        let index = known.unwrap_or_else(|| {
            self.0.push((file.clone(), Vec::new()));
            self.0.len() - 1
        });
        let words = &mut self.0[index].1;
        let word = (line / u64::BITS) as usize;
        let added = (word + 1).saturating_sub(words.len());
        words.resize(words.len() + added, 0);
        words[word] |= 1 << (line % u64::BITS);
        added * size_of::<u64>()
    }

    /// Those of one file, in order.
    pub fn of(&self, file: &str) -> impl Iterator<Item = u32> {
        let found = self.0.iter().find(|(own, _)| **own == *file);
        let words = found.map_or(&[][..], |(_, words)| words);
        (0..).zip(words).flat_map(|(index, word)| {
            let bits = (0..u64::BITS).filter(move |bit| word & (1 << bit) != 0);
            bits.map(move |bit| index * u64::BITS + bit)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Lines;

    #[test]
    fn each_file_has_its_own_lines_once_and_in_order() {
        let mut lines = Lines::default();
        for (file, line) in [("a", 200), ("b", 5), ("a", 64), ("a", 63), ("a", 200)] {
            lines.insert(&file.into(), line);
        }
        assert_eq!(lines.of("a").collect::<Vec<_>>(), [63, 64, 200]);
        assert_eq!(lines.of("b").collect::<Vec<_>>(), [5]);
        assert_eq!(lines.of("c").count(), 0);
    }
}
