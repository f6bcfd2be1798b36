//! The changelog's new entries, read as upstream reads them: from the added lines alone.

use std::rc::Rc;

use crate::Place;
use crate::change::lines::{self, Replacement};
use crate::project::{Entry, Project};
use crate::yaml::{self, Node};

/// What the change does to the changelog.
pub(crate) struct Additions {
    pub path: Rc<str>,
    pub old: Rc<str>,
    pub new: Rc<str>,
    pub replacements: Vec<Replacement>,
    /// The added lines, joined.
    pub text: String,
    /// What they load as. Its positions are in `text`: see [`Additions::place`].
    pub parsed: Result<yaml::Document, yaml::Fault>,
    pub entries: Vec<Entry>,
    /// For each added line: its line in the file, and its offsets in `text` and in the file.
    origins: Vec<(u32, usize, usize)>,
}

impl Additions {
    /// `None` if the change leaves the changelog alone, so that no sweep starts.
    pub(super) fn read(base: &Project, head: &Project) -> Option<Self> {
        let path = head.layout.changelog.as_deref()?;
        let before = base.layout.changelog.as_deref().and_then(|path| base.snapshot.file(path));
        if before.map(|entry| &entry.id) == head.snapshot.file(path).map(|entry| &entry.id) {
            return None;
        }
        let (old, new) = (before.map(|entry| base.snapshot.text(&entry.path)), head.snapshot.text(path));
        let (old, new) = (old.unwrap_or(Some("".into()))?, new?);
        let replacements = lines::replacements(&old, &new);
        let mut added = replacements.iter().flat_map(|change| change.new.clone()).peekable();
        let (mut text, mut origins, mut offset) = (String::new(), Vec::new(), 0);
        for (index, line) in new.split_inclusive('\n').enumerate() {
            if added.next_if_eq(&index).is_some() {
                origins.push((index as u32 + 1, text.len(), offset));
                text.push_str(line);
            }
            offset += line.len();
        }
        let parsed = yaml::parse(&text);
        let nodes = parsed.iter().flat_map(|document| document.root.items());
        let entries = nodes.map(|node| Entry { node: node.clone() }).collect();
        Some(Self { path: path.into(), old, new, replacements, text, parsed, entries, origins })
    }

    /// Where a line of the added text stands in the file.
    pub fn line(&self, line: u32) -> Place {
        let origin = self.origins.get(line.saturating_sub(1) as usize).or(self.origins.last());
        let first_change = self.replacements.first().map_or(1, |change| change.new.start as u32 + 1);
        Place::line(self.path.clone(), origin.map_or(first_change, |origin| origin.0))
    }

    /// Where a node of the added text stands in the file.
    pub fn place(&self, node: &Node) -> Place {
        Place { line: self.line(node.span.line).line, ..node.place(&self.path) }
    }

    /// The span of a one-line node of the added text, as offsets in the file.
    pub fn span(&self, node: &Node) -> Option<yaml::Span> {
        let (_, in_text, in_file) = *self.origins.get(node.span.line.checked_sub(1)? as usize)?;
        let shift = |offset: u32| u32::try_from((offset as usize + in_file).checked_sub(in_text)?).ok();
        (node.span.end_column > 0).then_some(yaml::Span {
            start: shift(node.span.start)?,
            end: shift(node.span.end)?,
            ..node.span
        })
    }
}
