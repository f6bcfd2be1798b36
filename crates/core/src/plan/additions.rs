//! What a change does to the changelog. Upstream reads the new entries from the diff's added
//! lines alone; where those make no sense, the entries are recovered from the file itself, so
//! that one slip does not hide the rest of the review.

use std::ops::Range;
use std::rc::Rc;

use crate::Place;
use crate::change::lines::{self, Replacement};
use crate::change::{changelog, markers};
use crate::project::{ChangelogEntry, Project};
use crate::yaml::{self, Node};

pub(crate) struct Additions {
    pub path: Rc<str>,
    pub old: Lines,
    pub new: Lines,
    pub replacements: Vec<Replacement>,
    /// The file's blocks that the change touches.
    pub blocks: Vec<Block>,
    /// What the added lines load as, on their own. Only blank lines give a null.
    pub as_added: Result<yaml::Document, yaml::Fault>,
    pub entries: Vec<ChangelogEntry>,
    /// For each line that the entries were read from: its index, and its offset in what was read.
    origins: Vec<(usize, usize)>,
}

/// The lines from one entry's header, with any comment above it, to the next one's.
pub(crate) struct Block {
    pub lines: Range<usize>,
    /// Most of its lines are added, so it is a new entry and not an edited one.
    pub new: bool,
}

/// A text with its lines indexed from 0.
pub(crate) struct Lines {
    pub text: Rc<str>,
    starts: Vec<usize>,
}

impl Lines {
    fn new(text: Rc<str>) -> Self {
        let ends = text.split_inclusive('\n').scan(0, |offset, line| {
            *offset += line.len();
            Some(*offset)
        });
        Self {
            starts: std::iter::once(0).chain(ends).collect(),
            text,
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn offset(&self, line: usize) -> usize {
        self.starts[line.min(self.count())]
    }

    pub fn slice(&self, lines: Range<usize>) -> &str {
        &self.text[self.offset(lines.start)..self.offset(lines.end)]
    }

    pub fn line(&self, line: usize) -> &str {
        self.slice(line..line + 1)
    }

    pub fn is_blank(&self, line: usize) -> bool {
        self.line(line).trim().is_empty()
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    fn is_header(&self, line: usize) -> bool {
        changelog::is_header(self.line(line))
    }

    /// The block that holds a line.
    pub fn block(&self, line: usize) -> Range<usize> {
        let with_comment = |header: usize| {
            (0..header)
                .rev()
                .take_while(|above| self.line(*above).starts_with('#'))
                .last()
                .unwrap_or(header)
        };
        let own = (line..self.count())
            .find(|below| !self.line(*below).starts_with('#'))
            .filter(|below| self.is_header(*below))
            .unwrap_or(line);
        let start = (0..=own)
            .rev()
            .find(|above| self.is_header(*above))
            .map_or(0, with_comment);
        start
            ..(own + 1..self.count())
                .find(|below| self.is_header(*below))
                .map_or(self.count(), with_comment)
                .max(line + 1)
    }
}

impl Additions {
    /// `None` if the change leaves the changelog alone, so that no sweep starts.
    pub fn read(base: &Project, head: &Project) -> Option<Self> {
        let path = head.layout.changelog.as_deref()?;
        let before = base
            .layout
            .changelog
            .as_deref()
            .and_then(|path| base.snapshot.file(path));
        if before.map(|entry| &entry.id) == head.snapshot.file(path).map(|entry| &entry.id) {
            return None;
        }
        // Both are asked for before either is needed, so that they come in one batch.
        let old = match before {
            Some(entry) => base.snapshot.text(&entry.path),
            None => Some("".into()),
        };
        let new = Lines::new(head.snapshot.text(path)?);
        let old = Lines::new(old?);
        let replacements = lines::replacements(&old.text, &new.text);
        let blocks = touched_blocks(&old, &new, &replacements);
        let added: Vec<usize> = replacements
            .iter()
            .flat_map(|change| change.new.clone())
            .collect();
        let (origins, as_added) = load(&new, added);
        head.snapshot.refuse_over_limit(path, &as_added);
        let mut additions = Self {
            path: path.into(),
            old,
            new,
            replacements,
            blocks,
            as_added,
            entries: Vec::new(),
            origins,
        };
        let mut loaded = additions.as_added.clone();
        if additions.is_garbled() || additions.removed_lines().next().is_some() {
            let sound = |block: &&Block| {
                block.new
                    && yaml::parse(additions.new.slice(block.lines.clone()))
                        .is_ok_and(|document| is_entries(&document.root))
            };
            let flush = |block: &&Block| !additions.new.line(block.lines.start).starts_with(' ');
            let lines = additions
                .blocks
                .iter()
                .filter(sound)
                .filter(flush)
                .flat_map(|block| block.lines.clone())
                .collect();
            (additions.origins, loaded) = load(&additions.new, lines);
        }
        additions.entries = loaded
            .iter()
            .flat_map(|document| document.root.items())
            .map(|node| ChangelogEntry { node: node.clone() })
            .collect();
        Some(additions)
    }

    /// Whether something is added, and upstream cannot read it as a list of entries.
    pub fn is_garbled(&self) -> bool {
        !self
            .as_added
            .as_ref()
            .is_ok_and(|document| document.root.is_null() || is_entries(&document.root))
    }

    /// The non-blank lines that are removed: each one's index at the base, and where it would be now.
    pub fn removed_lines(&self) -> impl Iterator<Item = (usize, usize)> {
        let lines = self
            .replacements
            .iter()
            .flat_map(|change| change.old.clone().map(|line| (line, change.new.start)));
        lines.filter(|(line, _)| !self.old.is_blank(*line))
    }

    pub fn added_lines(&self) -> impl Iterator<Item = usize> {
        self.replacements
            .iter()
            .flat_map(|change| change.new.clone())
    }

    /// Whether a merge conflict's marker is among the added lines, which then say little else.
    pub fn adds_conflict(&self) -> bool {
        self.added_lines()
            .any(|line| markers::is(self.new.line(line), markers::OPENING))
    }

    pub fn new_blocks(&self) -> impl Iterator<Item = Range<usize>> {
        self.blocks
            .iter()
            .filter(|block| block.new)
            .map(|block| block.lines.clone())
    }

    /// The place of the head's line with this index.
    pub fn at(&self, line: usize) -> Place {
        Place::line(self.path.clone(), (line + 1).min(self.new.count()) as u32)
    }

    pub fn first_change(&self) -> Place {
        self.at(self
            .replacements
            .first()
            .map_or(0, |change| change.new.start))
    }

    fn origin(&self, node: &Node) -> Option<(usize, usize)> {
        self.origins
            .get(node.span.line.checked_sub(1)? as usize)
            .copied()
    }

    /// Where a node of an entry stands in the file.
    pub fn place(&self, node: &Node) -> Place {
        let line = self
            .origin(node)
            .map_or_else(|| self.first_change(), |(line, _)| self.at(line))
            .line;
        Place {
            line,
            ..node.place(&self.path)
        }
    }

    /// The span of a node of an entry, as offsets in the file, if its lines are adjacent there.
    pub fn span(&self, node: &Node) -> Option<yaml::Span> {
        let shift = |offset: u32, last: bool| {
            let index = self
                .origins
                .partition_point(|(_, start)| *start + usize::from(last) <= offset as usize)
                .checked_sub(1)?;
            let (line, start) = self.origins[index];
            u32::try_from(self.new.offset(line) + offset as usize - start).ok()
        };
        let span = yaml::Span {
            start: shift(node.span.start, false)?,
            end: shift(node.span.end, true)?,
            ..node.span
        };
        (span.end.checked_sub(span.start) == node.span.end.checked_sub(node.span.start))
            .then_some(span)
    }
}

fn is_entries(root: &Node) -> bool {
    root.is_list() && root.items().iter().all(Node::is_map)
}

fn load(
    file: &Lines,
    lines: Vec<usize>,
) -> (Vec<(usize, usize)>, Result<yaml::Document, yaml::Fault>) {
    let mut text = String::new();
    let mut origins = Vec::new();
    for line in lines {
        origins.push((line, text.len()));
        text += file.line(line);
    }
    (origins, yaml::parse(&text))
}

fn touched_blocks(old: &Lines, new: &Lines, replacements: &[Replacement]) -> Vec<Block> {
    // Each block, with its non-blank lines added less those removed.
    let mut blocks: Vec<(Range<usize>, isize)> = Vec::new();
    let mut count =
        |line: usize, gain: isize| match blocks.last_mut().filter(|(lines, _)| line < lines.end) {
            Some((_, total)) => *total += gain,
            None => blocks.push((new.block(line), gain)),
        };
    for change in replacements {
        // Each added line replaces a removed one, as long as there are any.
        let mut removed = change.old.clone().filter(|line| !old.is_blank(*line));
        for line in change.new.clone() {
            count(
                line,
                isize::from(!new.is_blank(line) && removed.next().is_none()),
            );
        }
        if removed.next().is_some() && change.new.end > 0 {
            count(change.new.end - 1, 0);
        }
    }
    let block = |(lines, gain): (Range<usize>, isize)| {
        let filled = lines.clone().filter(|line| !new.is_blank(*line)).count();
        Block {
            new: gain * 2 > filled as isize && lines.clone().any(|line| new.is_header(line)),
            lines,
        }
    };
    blocks.into_iter().map(block).collect()
}
