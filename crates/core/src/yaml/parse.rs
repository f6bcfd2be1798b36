//! Builds the tree from the tokens.

use std::collections::HashMap;

use super::cursor::Mark;
use super::mapping::{self, MERGE};
use super::property::{Directive, Tag};
use super::scan::{Content, Scanner, Sign, Token};
use super::{Data, Fault, Node, Scalar, Span};
use crate::{limits, words};

/// What `!!` stands for.
const STANDARD: &str = "tag:yaml.org,2002:";

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub root: Node,
    /// Keys that a mapping states twice: the first, then the one that wins.
    pub duplicates: Vec<(Node, Node)>,
    /// It has an anchor, a merge key or a directive, so that one part may depend on another.
    pub linked: bool,
    pub nodes: usize,
}

pub(crate) fn parse(text: &str) -> Result<Document, Fault> {
    let is_unprintable = |c: char| {
        (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
            || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    if let Some(offset) = text.find(is_unprintable) {
        let line = text[..offset].matches('\n').count() + 1;
        return Err(Fault::at(line as u32, "found a control character"));
    }
    let mut scanner = Scanner::new(text);
    let mut parser = Parser {
        text,
        token: scanner.next()?,
        scanner,
        last_end: Mark {
            line: 1,
            ..Mark::default()
        },
        handles: HashMap::new(),
        anchors: HashMap::new(),
        duplicates: Vec::new(),
        nodes: 0,
        aliased: 0,
        bytes: 0,
    };
    let root = parser.document()?;
    let linked = !parser.anchors.is_empty() || !parser.handles.is_empty() || text.contains(MERGE);
    Ok(Document {
        root,
        duplicates: parser.duplicates,
        linked,
        nodes: parser.nodes,
    })
}

struct Parser<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    /// The next one.
    token: Token<'a>,
    last_end: Mark,
    /// What `%TAG` directives have declared.
    handles: HashMap<&'a str, String>,
    /// `None` while the anchor's own node is being read.
    anchors: HashMap<&'a str, Option<Anchored>>,
    duplicates: Vec<(Node, Node)>,
    nodes: usize,
    aliased: usize,
    /// Bytes of scalar text so far.
    bytes: usize,
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

/// Where a node stands.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Root,
    BlockItem,
    BlockKey,
    BlockValue,
    FlowKey,
    FlowValue,
}

impl Slot {
    fn is_key(self) -> bool {
        matches!(self, Self::BlockKey | Self::FlowKey)
    }

    /// Whether a list here may have its dashes in the column of the mapping's keys.
    fn takes_unindented_list(self) -> bool {
        matches!(self, Self::BlockKey | Self::BlockValue)
    }

    /// The signs which show that nothing is written here.
    fn closers(self) -> &'static [Sign] {
        match self {
            Self::Root => &[Sign::DocumentStart, Sign::DocumentEnd, Sign::End],
            Self::BlockItem => &[Sign::Dash, Sign::Key, Sign::Value, Sign::BlockEnd],
            Self::BlockKey | Self::BlockValue => &[Sign::Key, Sign::Value, Sign::BlockEnd],
            Self::FlowKey | Self::FlowValue => {
                &[Sign::Value, Sign::Comma, Sign::CloseList, Sign::CloseMap]
            }
        }
    }
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>, Fault> {
        self.last_end = self.token.end;
        Ok(std::mem::replace(&mut self.token, self.scanner.next()?))
    }

    fn sign(&self) -> Option<Sign> {
        match self.token.content {
            Content::Sign(sign) => Some(sign),
            _ => None,
        }
    }

    fn eat(&mut self, sign: Sign) -> Result<bool, Fault> {
        let found = self.sign() == Some(sign);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn missing(&self, what: &str) -> Fault {
        Fault::at(
            self.token.start.line,
            format!("did not find the expected {what}"),
        )
    }

    fn document(&mut self) -> Result<Node, Fault> {
        let is_directed = self.directives()?;
        if !self.eat(Sign::DocumentStart)? {
            if is_directed {
                return Err(self.missing("`---` after the directives"));
            }
            if self.sign() == Some(Sign::DocumentEnd) {
                return Err(self.missing("value"));
            }
        }
        let root = self.node_or_null(Slot::Root, 0)?;
        while self.eat(Sign::DocumentEnd)? {}
        match self.sign() {
            Some(Sign::End) => Ok(root),
            Some(Sign::DocumentStart) => Err(Fault::at(
                self.token.start.line,
                "found a second document where one is expected",
            )),
            _ => Err(self.missing("end of the document")),
        }
    }

    /// Whether there are any.
    fn directives(&mut self) -> Result<bool, Fault> {
        let mut any = false;
        let mut has_version = false;
        while let Content::Directive(directive) = &self.token.content {
            let is_repeated = match directive {
                Directive::Version => std::mem::replace(&mut has_version, true),
                Directive::Tag { handle, prefix } => {
                    self.handles.insert(handle, prefix.clone()).is_some()
                }
                Directive::Other => false,
            };
            if is_repeated {
                return Err(Fault::at(
                    self.token.start.line,
                    "found a directive a second time",
                ));
            }
            any = true;
            self.advance()?;
        }
        Ok(any)
    }

    fn null(&mut self, at: Mark) -> Node {
        self.nodes += 1;
        Node {
            data: Data::Scalar(Scalar::Null, "".into()),
            span: span(at, at),
        }
    }

    fn node_or_null(&mut self, slot: Slot, depth: usize) -> Result<Node, Fault> {
        if self
            .sign()
            .is_some_and(|sign| slot.closers().contains(&sign))
        {
            self.within_limits(depth)?;
            return Ok(self.null(self.last_end));
        }
        self.node(slot, depth)
    }

    fn within_limits(&self, depth: usize) -> Result<(), Fault> {
        let line = self.token.start.line;
        if self.nodes >= limits::YAML_NODES {
            return Err(Fault::limit(
                line,
                format!("it has more than {} values", limits::YAML_NODES),
            ));
        }
        if depth > limits::YAML_DEPTH {
            return Err(Fault::limit(
                line,
                format!("it nests more than {} levels deep", limits::YAML_DEPTH),
            ));
        }
        Ok(())
    }

    fn node(&mut self, slot: Slot, depth: usize) -> Result<Node, Fault> {
        self.within_limits(depth)?;
        let start = self.token.start;
        let before = self.weight();
        self.nodes += 1;
        if let Content::Alias(name) = self.token.content {
            return self.alias(name, depth);
        }
        let (anchor, tag) = self.properties()?;
        let data = match self.sign() {
            Some(Sign::Dash) if slot.takes_unindented_list() => self.dashed_items(depth + 1)?,
            Some(Sign::BlockList) => self.block_list(depth + 1)?,
            Some(Sign::BlockMap) => self.block_map(depth + 1)?,
            Some(Sign::OpenList) => self.flow_list(depth + 1)?,
            Some(Sign::OpenMap) => self.flow_map(depth + 1)?,
            _ => self.scalar(slot, tag.as_deref(), anchor.is_some())?,
        };
        let node = Node {
            data,
            span: span(start, self.last_end),
        };
        if let Some(tag) = tag
            && node.scalar().is_none()
            && !takes_tag(&node, &tag)
        {
            return Err(unconstructible(start.line, &tag));
        }
        if let Some(name) = anchor {
            let anchored = Anchored {
                node: node.clone(),
                size: self.weight() - before,
                height: height(&node),
            };
            self.anchors.insert(name, Some(anchored));
        }
        Ok(node)
    }

    /// A node's anchor and its tag in full, which may come in either order.
    fn properties(&mut self) -> Result<(Option<&'a str>, Option<String>), Fault> {
        let mut anchor = None;
        let mut tag = None;
        loop {
            let line = self.token.start.line;
            match &self.token.content {
                Content::Anchor(name) if anchor.is_none() => {
                    if self.anchors.insert(name, None).is_some() {
                        return Err(Fault::at(
                            line,
                            format!("found the anchor `&{name}` a second time"),
                        ));
                    }
                    anchor = Some(*name);
                }
                Content::Tag(Tag { handle, suffix }) if tag.is_none() => {
                    let prefix = match (handle, handle.and_then(|handle| self.handles.get(handle)))
                    {
                        (_, Some(declared)) => declared,
                        (None, _) => "",
                        (Some("!"), _) => "!",
                        (Some("!!"), _) => STANDARD,
                        (Some(handle), _) => {
                            return Err(unconstructible(line, &format!("{handle}{suffix}")));
                        }
                    };
                    tag = Some(format!("{prefix}{suffix}"));
                }
                _ => return Ok((anchor, tag)),
            }
            self.advance()?;
        }
    }

    fn scalar(&mut self, slot: Slot, tag: Option<&str>, is_anchored: bool) -> Result<Data, Fault> {
        let is_written = matches!(self.token.content, Content::Scalar { .. });
        let (text, plain, line) = match &self.token.content {
            Content::Scalar { text, plain } => (&**text, *plain, self.token.start.line),
            _ if tag.is_some() || is_anchored => ("", true, self.last_end.line),
            _ => return Err(self.missing("value")),
        };
        let scalar = match tag {
            None if !plain => Some(Scalar::Str),
            None | Some("!") if text == MERGE || text == "=" => {
                if !slot.is_key() {
                    return Err(Fault::at(
                        line,
                        format!("`{text}` needs quotes to be a value"),
                    ));
                }
                Some(Scalar::Str)
            }
            None | Some("!") => Scalar::of_plain(text),
            Some(tag) => match tag.strip_prefix(STANDARD).and_then(Scalar::reader) {
                Some(read) => read(text),
                None => return Err(unconstructible(line, tag)),
            },
        };
        let Some(scalar) = scalar else {
            let kind = tag
                .and_then(|tag| tag.strip_prefix(STANDARD))
                .unwrap_or("date or number");
            return Err(Fault::at(
                line,
                format!("`{}` is not a valid {kind}", words::clipped(text)),
            ));
        };
        let data = Data::Scalar(scalar, text.into());
        self.bytes += text.len();
        if is_written {
            self.advance()?;
        }
        Ok(data)
    }

    /// How much has been loaded so far, in nodes. A long text counts as many.
    fn weight(&self) -> usize {
        self.nodes + self.aliased + self.bytes / 32
    }

    fn alias(&mut self, name: &str, depth: usize) -> Result<Node, Fault> {
        let line = self.advance()?.start.line;
        let anchored = match self.anchors.get(name) {
            Some(Some(anchored)) => anchored,
            Some(None) => return Err(Fault::limit(line, format!("`&{name}` contains itself"))),
            None => {
                return Err(Fault::at(
                    line,
                    format!("found the undefined alias `*{name}`"),
                ));
            }
        };
        self.within_limits(depth + anchored.height)?;
        self.aliased += anchored.size;
        if self.aliased > limits::YAML_ALIASED_NODES {
            let message = format!(
                "its aliases expand to more than {} values",
                limits::YAML_ALIASED_NODES
            );
            return Err(Fault::limit(line, message));
        }
        Ok(anchored.node.clone())
    }

    fn dashed_items(&mut self, depth: usize) -> Result<Data, Fault> {
        let mut items = Vec::new();
        while self.eat(Sign::Dash)? {
            items.push(self.node_or_null(Slot::BlockItem, depth)?);
        }
        // Like every block, it reaches as far as the next token.
        self.last_end = self.token.start;
        Ok(Data::List(items.into()))
    }

    fn block_list(&mut self, depth: usize) -> Result<Data, Fault> {
        let line = self.advance()?.start.line;
        let list = self.dashed_items(depth)?;
        if !self.eat(Sign::BlockEnd)? {
            return Err(self
                .missing("`-` of a list item")
                .within("in the list", line));
        }
        Ok(list)
    }

    fn block_map(&mut self, depth: usize) -> Result<Data, Fault> {
        let line = self.advance()?.start.line;
        let mut pairs = Vec::new();
        while self.eat(Sign::Key)? {
            pairs.push(self.pair(Slot::BlockKey, Slot::BlockValue, depth)?);
        }
        if !self.eat(Sign::BlockEnd)? {
            return Err(self.missing("key").within("in the mapping", line));
        }
        self.map(pairs)
    }

    fn pair(&mut self, key: Slot, value: Slot, depth: usize) -> Result<(Node, Node), Fault> {
        let key = self.node_or_null(key, depth)?;
        let value = if self.eat(Sign::Value)? {
            self.node_or_null(value, depth)?
        } else {
            self.null(self.token.start)
        };
        Ok((key, value))
    }

    fn map(&mut self, pairs: Vec<(Node, Node)>) -> Result<Data, Fault> {
        Ok(Data::Map(mapping::build(
            self.text,
            pairs,
            &mut self.duplicates,
        )?))
    }

    fn flow_list(&mut self, depth: usize) -> Result<Data, Fault> {
        let items = self.bracketed(Sign::CloseList, "`,` or `]`", |parser| {
            let start = parser.token.start;
            if !parser.eat(Sign::Key)? {
                return parser.node(Slot::FlowValue, depth);
            }
            let pair = parser.pair(Slot::FlowKey, Slot::FlowValue, depth + 1)?;
            parser.nodes += 1;
            Ok(Node {
                data: parser.map(vec![pair])?,
                span: span(start, parser.token.start),
            })
        })?;
        Ok(Data::List(items.into()))
    }

    fn flow_map(&mut self, depth: usize) -> Result<Data, Fault> {
        let pairs = self.bracketed(Sign::CloseMap, "`,` or `}`", |parser| {
            if parser.eat(Sign::Key)? {
                return parser.pair(Slot::FlowKey, Slot::FlowValue, depth);
            }
            Ok((
                parser.node(Slot::FlowKey, depth)?,
                parser.null(parser.token.start),
            ))
        })?;
        self.map(pairs)
    }

    /// The entries between the next token and its closing bracket.
    fn bracketed<T>(
        &mut self,
        close: Sign,
        expected: &str,
        entry: impl Fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let line = self.advance()?.start.line;
        let mut entries = Vec::new();
        while !self.eat(close)? {
            entries.push(entry(self)?);
            if !self.eat(Sign::Comma)? && self.sign() != Some(close) {
                return Err(self.missing(expected).within("in the bracketed part", line));
            }
        }
        Ok(entries)
    }
}

/// Whether a list or a mapping can be what its tag says.
fn takes_tag(node: &Node, tag: &str) -> bool {
    match tag.strip_prefix(STANDARD) {
        Some("seq") => node.is_list(),
        Some("map" | "set") => node.is_map(),
        Some("omap" | "pairs") => {
            node.is_list() && node.items().iter().all(|item| item.pairs().len() == 1)
        }
        _ => tag == "!",
    }
}

fn unconstructible(line: u32, tag: &str) -> Fault {
    let tag = tag.replace(STANDARD, "!!");
    Fault::at(
        line,
        format!("found the tag `{tag}`, which a safe loader cannot construct here"),
    )
}

fn height(node: &Node) -> usize {
    let children = node
        .items()
        .iter()
        .chain(node.pairs().iter().map(|(_, value)| value));
    children.map(|child| height(child) + 1).max().unwrap_or(0)
}

fn span(start: Mark, end: Mark) -> Span {
    Span {
        start: start.offset as u32,
        end: end.offset as u32,
        line: start.line,
        column: start.column as u32 + 1,
        end_column: if start.line_start == end.line_start {
            end.column as u32 + 1
        } else {
            0
        },
    }
}
