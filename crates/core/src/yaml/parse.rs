//! Builds the tree from libyaml's events, refusing what PyYAML refuses.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use libyaml_safer::{Event, EventData, Mark, Parser, ScalarStyle};

use super::{Data, Node, Scalar, Span};
use crate::limits;

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub root: Node,
    /// Keys that a mapping states twice: the first, then the one that wins.
    pub duplicates: Vec<(Node, Node)>,
    /// It has an anchor or a merge key, so that one part may depend on another.
    pub linked: bool,
    pub nodes: usize,
}

/// Why a text did not load.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub message: String,
    pub line: u32,
    /// The construct that was open, and the line where it began.
    pub context: Option<(&'static str, u32)>,
    /// The text is past one of our limits; it may well be valid.
    pub over_limit: bool,
}

impl Fault {
    fn at(line: u32, message: impl Into<String>) -> Self {
        Self { message: message.into(), line, context: None, over_limit: false }
    }

    fn limit(line: u32, message: String) -> Self {
        Self { over_limit: true, ..Self::at(line, message) }
    }
}

pub(crate) fn parse(text: &str) -> Result<Document, Fault> {
    // libyaml-safer panics on a block scalar that ends the input without a newline.
    let ended;
    let mut input = if text.ends_with('\n') {
        text.as_bytes()
    } else {
        ended = format!("{text}\n");
        ended.as_bytes()
    };
    let mut parser = Parser::new();
    parser.set_input_string(&mut input);
    let mut builder = Builder {
        text,
        parser,
        anchors: HashMap::new(),
        duplicates: vec![],
        nodes: 0,
        aliased: 0,
        bytes: 0,
        tabs: text.contains('\t'),
        seen: 0,
    };
    let root = builder.stream()?;
    Ok(Document {
        root,
        duplicates: builder.duplicates,
        linked: !builder.anchors.is_empty() || text.contains("<<"),
        nodes: builder.nodes,
    })
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<&'a mut &'a [u8]>,
    anchors: HashMap<String, Anchored>,
    duplicates: Vec<(Node, Node)>,
    nodes: usize,
    aliased: usize,
    /// Bytes of scalar text so far.
    bytes: usize,
    tabs: bool,
    /// The offset up to which the text has been searched for misplaced tabs.
    seen: usize,
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

impl Builder<'_> {
    fn next(&mut self) -> Result<Event, Fault> {
        let event = self.parser.parse().map_err(|error| {
            let line = |mark: Mark| mark.line as u32 + 1;
            let unprintable =
                || self.text.lines().position(|line| line.contains(|c: char| c.is_control() && c != '\t'));
            let at = error.problem_mark().map(line).or_else(|| Some(unprintable()? as u32 + 1));
            let context = error.context().zip(error.context_mark().map(line));
            Fault {
                context: context.filter(|(what, _)| !what.is_empty()),
                ..Fault::at(at.unwrap_or(1), error.problem())
            }
        })?;
        if self.tabs {
            self.refuse_tabs(&event)?;
        }
        Ok(event)
    }

    /// PyYAML, unlike libyaml, takes a tab only inside quotes, block scalars and comments.
    fn refuse_tabs(&mut self, event: &Event) -> Result<(), Fault> {
        let literal = matches!(event.data, EventData::Scalar { style, .. } if style != ScalarStyle::Plain);
        let start = event.start_mark.index as usize;
        let end = event.end_mark.index as usize;
        let until = if literal { start } else { end }.min(self.text.len());
        let between = self.text.get(self.seen..until).unwrap_or_default();
        let stray = |line: &str| line.split('#').next().is_some_and(|code| code.contains('\t'));
        if let Some(offset) = between.split('\n').position(stray) {
            let line = self.text[..self.seen].matches('\n').count() + offset + 1;
            return Err(Fault::at(line as u32, "found a tab outside quotes"));
        }
        self.seen = self.seen.max(end);
        Ok(())
    }

    fn stream(&mut self) -> Result<Node, Fault> {
        let mut root = None;
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamEnd => {
                    let empty = Node { data: Data::Scalar(Scalar::Null, "".into()), span: Span::default() };
                    return Ok(root.unwrap_or(empty));
                }
                EventData::DocumentStart { .. } if root.is_some() => {
                    return Err(Fault::at(
                        span(&event).line,
                        "found a second document where one is expected",
                    ));
                }
                EventData::StreamStart { .. }
                | EventData::DocumentStart { .. }
                | EventData::DocumentEnd { .. } => {}
                _ => root = Some(self.node(event, 0)?),
            }
        }
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Node, Fault> {
        let mut at = span(&event);
        let before = self.weight();
        self.nodes += 1;
        if self.nodes > limits::YAML_NODES {
            return Err(Fault::limit(at.line, format!("it has more than {} values", limits::YAML_NODES)));
        }
        too_deep(depth, at)?;
        let (anchor, tag, data) = match event.data {
            EventData::Alias { anchor } => return self.alias(&anchor, depth, at),
            EventData::Scalar { anchor, tag, value, style, .. } => {
                self.bytes += value.len();
                let quoted = style != ScalarStyle::Plain;
                let textual = match tag.as_deref() {
                    Some(tag) => tag.ends_with(":str") || tag == "!",
                    None => quoted,
                };
                let scalar = if textual { Scalar::Str } else { Scalar::of_plain(&value) };
                (anchor, tag, Data::Scalar(scalar, value.into()))
            }
            EventData::SequenceStart { anchor, tag, .. } => {
                (anchor, tag, Data::List(self.children(depth, &mut at)?.into()))
            }
            EventData::MappingStart { anchor, tag, .. } => {
                let children = self.children(depth, &mut at)?;
                (anchor, tag, Data::Map(self.mapping(children)?))
            }
            _ => return Err(Fault::at(at.line, "did not find expected node content")),
        };
        if let Some(tag) =
            tag.filter(|tag| tag != "!" && (!tag.starts_with("tag:yaml.org,2002:") || tag.contains("python")))
        {
            return Err(Fault::at(
                at.line,
                format!("found the tag `{tag}`, which a safe loader cannot construct"),
            ));
        }
        let node = Node { data, span: at };
        if let Some(name) = anchor {
            let anchored =
                Anchored { node: node.clone(), size: self.weight() - before, height: height(&node) };
            if self.anchors.insert(name.clone(), anchored).is_some() {
                return Err(Fault::at(at.line, format!("found the anchor `&{name}` a second time")));
            }
        }
        Ok(node)
    }

    /// How much has been loaded so far, in nodes. A long text counts as many.
    fn weight(&self) -> usize {
        self.nodes + self.aliased + self.bytes / 32
    }

    fn alias(&mut self, name: &str, depth: usize, at: Span) -> Result<Node, Fault> {
        let anchored = self
            .anchors
            .get(name)
            .ok_or_else(|| Fault::at(at.line, format!("found the undefined alias `*{name}`")))?;
        too_deep(depth + anchored.height, at)?;
        self.aliased += anchored.size;
        if self.aliased > limits::YAML_ALIASED_NODES {
            return Err(Fault::limit(
                at.line,
                format!("its aliases expand to more than {} values", limits::YAML_ALIASED_NODES),
            ));
        }
        Ok(anchored.node.clone())
    }

    fn children(&mut self, depth: usize, at: &mut Span) -> Result<Vec<Node>, Fault> {
        let mut children = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event.data, EventData::SequenceEnd | EventData::MappingEnd) {
                let end = event.end_mark;
                at.end = end.index as u32;
                at.end_column = if end.line as u32 + 1 == at.line { end.column as u32 + 1 } else { 0 };
                return Ok(children);
            }
            children.push(self.node(event, depth + 1)?);
        }
    }

    /// Applies merge keys, and lets the last of repeated keys win.
    fn mapping(&mut self, children: Vec<Node>) -> Result<Rc<[(Node, Node)]>, Fault> {
        let mut own = Vec::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.text() {
                None => return Err(Fault::at(key.span.line, "found a list or mapping used as a key")),
                Some("<<") => {
                    let sources = if value.is_list() { value.items() } else { std::slice::from_ref(&value) };
                    if !sources.iter().all(Node::is_map) {
                        return Err(Fault::at(
                            key.span.line,
                            "expected a mapping or a list of mappings after `<<`",
                        ));
                    }
                    merged.extend(sources.iter().rev().flat_map(|source| source.pairs().iter().cloned()));
                }
                Some(_) => own.push((key, value)),
            }
        }
        let repeats = |(i, (key, _)): (usize, &(Node, Node))| {
            own[..i].iter().any(|(earlier, _)| earlier.text() == key.text())
        };
        if merged.is_empty() && own.len() <= 16 && !own.iter().enumerate().any(repeats) {
            return Ok(own.into());
        }
        let mut pairs = IndexMap::new();
        let name = |key: &Node| key.text().unwrap_or_default().to_owned();
        for (key, value) in merged {
            pairs.insert(name(&key), (key, value));
        }
        let mut stated = HashMap::new();
        for (key, value) in own {
            if let Some(earlier) = stated.insert(name(&key), key.clone()) {
                self.duplicates.push((earlier, key.clone()));
            }
            pairs.insert(name(&key), (key, value));
        }
        Ok(pairs.into_values().collect())
    }
}

fn too_deep(depth: usize, at: Span) -> Result<(), Fault> {
    if depth > limits::YAML_DEPTH {
        return Err(Fault::limit(at.line, format!("it nests more than {} levels deep", limits::YAML_DEPTH)));
    }
    Ok(())
}

fn height(node: &Node) -> usize {
    let children = node.items().iter().chain(node.pairs().iter().map(|(_, value)| value));
    children.map(|child| height(child) + 1).max().unwrap_or(0)
}

fn span(event: &Event) -> Span {
    let start = event.start_mark;
    let end = event.end_mark;
    Span {
        start: start.index as u32,
        end: end.index as u32,
        line: start.line as u32 + 1,
        column: start.column as u32 + 1,
        end_column: if start.line == end.line { end.column as u32 + 1 } else { 0 },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn own_keys_win_over_merged_ones_without_being_duplicates() {
        let document = parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n").unwrap();
        assert_eq!(document.root.get("b").unwrap().to_json(), json!({"x": 1, "y": 3}));
        assert!(document.duplicates.is_empty());
    }

    #[test]
    fn the_last_repeated_key_wins_and_is_reported() {
        let document = parse("a: 1\nb: 2\na: 3\n").unwrap();
        assert_eq!(document.root.to_json(), json!({"a": 3, "b": 2}));
        let (first, second) = &document.duplicates[0];
        assert_eq!((first.span.line, second.span.line), (1, 3));
    }

    #[test]
    fn refuses_what_pyyaml_refuses() {
        for (text, line) in [
            ("a: 1\nb:\t2\n", 2),
            ("a: &x 1\nb: &x 2\n", 2),
            ("a: !foo 1\n", 1),
            ("a: 1\n---\nb: 2\n", 2),
            ("a: *x\n", 1),
            ("a: 1\nb: \u{1}\n", 2),
        ] {
            let fault = parse(text).unwrap_err();
            assert_eq!((fault.line, fault.over_limit), (line, false), "{text}");
        }
    }

    #[test]
    fn takes_what_pyyaml_takes() {
        for text in ["a: \"x\ty\" # a\ttab\n", "\u{feff}a: 1\nb: 2\n", "a: |\n  text", "a: [1,\n2]\n"] {
            assert!(parse(text).unwrap().root.get("a").is_some(), "{text}");
        }
    }

    #[test]
    fn columns_count_characters() {
        let node = parse("名前: 値です\n").unwrap().root.get("名前").unwrap().clone();
        assert_eq!((node.span.column, node.span.end_column), (5, 8));
    }

    #[test]
    fn bombs_and_deep_nests_are_over_the_limit() {
        let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..9 {
            bomb += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "));
        }
        assert!(parse(&bomb).unwrap_err().over_limit);
        assert!(
            parse(&format!("[&a {}{}]", "x".repeat(100_000), ", *a".repeat(200))).unwrap_err().over_limit
        );
        assert!(parse(&"[".repeat(50_000)).unwrap_err().over_limit);
    }
}
