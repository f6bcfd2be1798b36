//! Loads a second version of a large file by parsing only the top-level entries that differ.

use itertools::Itertools;

use super::mapping::Identity;
use super::{Data, Document, Node, Span, parse};
use crate::limits;

/// What `text` loads as, given that `like` loads as `known`. `None` where the entries might not
/// be independent of one another, or the text is faulty: it must then be parsed whole.
pub(crate) fn reparse(text: &str, like: &str, known: &Document) -> Option<Document> {
    let pairs = known.root.pairs();
    let start = |pair: &(Node, Node)| pair.0.span.start as usize;
    let begins_line = |pair: &(Node, Node)| {
        pair.0.span.column == 1
            && (start(pair) == 0 || like.as_bytes().get(start(pair) - 1) == Some(&b'\n'))
    };
    let independent = |document: &Document| {
        !document.linked && document.duplicates.is_empty() && document.root.is_map()
    };
    if !independent(known)
        || known.root.span.start as usize != start(pairs.first()?)
        || !pairs.iter().all(begins_line)
    {
        return None;
    }
    let same = |(a, b): &(u8, u8)| a == b;
    let prefix = text.bytes().zip(like.bytes()).take_while(same).count();
    let suffix = text
        .bytes()
        .rev()
        .zip(like.bytes().rev())
        .take(text.len().min(like.len()) - prefix)
        .take_while(same)
        .count();
    // The first entry to parse begins, and the first one to keep is preceded, by bytes in common.
    let first = pairs
        .partition_point(|pair| (pair.0.span.end as usize) < prefix)
        .checked_sub(1)?;
    let kept = pairs.partition_point(|pair| start(pair) <= like.len() - suffix);
    let from = start(&pairs[first]);
    let to = pairs.get(kept).map_or(like.len(), start);
    let old = &like[from..to];
    let new = text.get(from..text.len() - (like.len() - to))?;
    let unusual = |text: &str| {
        text.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}'])
            || text.contains("\n---")
            || text.contains("\n...")
    };
    let middle = parse(new)
        .ok()
        .filter(|middle| independent(middle) && !unusual(old) && !unusual(new))?;

    let lines = |text: &str| text.matches('\n').count() as u32;
    let inside = (from as u32, pairs[first].0.span.line - 1);
    let after = (
        (new.len() as u32).wrapping_sub(old.len() as u32),
        lines(new).wrapping_sub(lines(old)),
    );
    let mut all = pairs[..first].to_vec();
    all.extend(
        middle
            .root
            .pairs()
            .iter()
            .map(|pair| moved_pair(pair, inside)),
    );
    all.extend(pairs[kept..].iter().map(|pair| moved_pair(pair, after)));
    let nodes = known.nodes + middle.nodes;
    if nodes > limits::YAML_NODES || !all.iter().map(|(key, _)| Identity::of(key)).all_unique() {
        return None;
    }
    let span = Span {
        end: known.root.span.end.wrapping_add(after.0),
        ..known.root.span
    };
    Some(Document {
        root: Node {
            data: Data::Map(all.into()),
            span,
        },
        duplicates: Vec::new(),
        linked: false,
        nodes,
    })
}

fn moved_pair((key, value): &(Node, Node), by: (u32, u32)) -> (Node, Node) {
    (moved(key, by), moved(value, by))
}

/// The node, so many bytes and lines further on; the sums wrap round to move it back.
fn moved(node: &Node, by: (u32, u32)) -> Node {
    let data = match &node.data {
        _ if by == (0, 0) => node.data.clone(),
        Data::List(items) => Data::List(items.iter().map(|item| moved(item, by)).collect()),
        Data::Map(pairs) => Data::Map(pairs.iter().map(|pair| moved_pair(pair, by)).collect()),
        scalar @ Data::Scalar(..) => scalar.clone(),
    };
    let Span {
        start, end, line, ..
    } = node.span;
    Node {
        data,
        span: Span {
            start: start.wrapping_add(by.0),
            end: end.wrapping_add(by.0),
            line: line.wrapping_add(by.1),
            ..node.span
        },
    }
}

#[cfg(test)]
mod tests {
    use super::{Node, Span, parse, reparse};

    /// The text and the position of every node below this one, in order.
    fn positions(node: &Node) -> Vec<(Option<&str>, Span)> {
        let children = node
            .pairs()
            .iter()
            .flat_map(|(key, value)| [key, value])
            .chain(node.items());
        children
            .flat_map(|child| [vec![(child.text(), child.span)], positions(child)].concat())
            .collect()
    }

    const TEXT: &str =
        "# 头\na:\n  x: [1, 2]\n\nb: |\n  text\nc:\n- y: \"q\"\n# note\nd: {z: 1}\ne:\n";

    #[test]
    fn every_small_edit_loads_as_it_would_whole() {
        let known = parse(TEXT).unwrap();
        let mut reused = 0;
        let cuts: Vec<usize> = (0..=TEXT.len())
            .filter(|at| TEXT.is_char_boundary(*at))
            .collect();
        for (index, from) in cuts.iter().enumerate() {
            for to in cuts.iter().skip(index).take(8) {
                for insert in [
                    "", " ", "\n", "k", "\"", "#", "\nn: 1\n", "\na: 1\n", "&r ", "\n---\n", "[",
                    "\r",
                ] {
                    let text = format!("{}{insert}{}", &TEXT[..*from], &TEXT[*to..]);
                    let Some(quick) = reparse(&text, TEXT, &known) else {
                        continue;
                    };
                    let whole = parse(&text).unwrap();
                    assert_eq!(quick.root, whole.root, "{text:?}");
                    assert_eq!(positions(&quick.root), positions(&whole.root), "{text:?}");
                    assert!(whole.duplicates.is_empty());
                    reused += 1;
                }
            }
        }
        assert!(reused > 500, "{reused}");
    }
}
