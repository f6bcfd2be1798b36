//! Python's statements, from lines of tokens.

use std::rc::Rc;

use super::expression::{Cursor, Expression};
use super::tokens::{self, Line};
use crate::value::Value;

const DEEPEST: u32 = 8;

pub(super) type Block = Vec<Statement>;

pub(super) enum Statement {
    Import(Vec<Rc<str>>),
    Evaluate(Expression),
    Assign {
        target: Expression,
        value: Expression,
    },
    Add {
        name: Rc<str>,
        value: Expression,
    },
    If {
        arms: Vec<(Expression, Block)>,
        otherwise: Block,
    },
    For {
        target: Expression,
        items: Expression,
        body: Block,
    },
    With {
        value: Expression,
        name: Rc<str>,
        body: Block,
    },
    Try {
        body: Block,
        handler: Handler,
    },
    Define(Rc<str>, Rc<Function>),
    Return(Expression),
    Pass,
    Break,
    Continue,
}

pub(super) struct Handler {
    /// Empty for any exception.
    pub catches: Vec<Rc<str>>,
    pub name: Option<Rc<str>>,
    pub body: Block,
}

pub(super) struct Function {
    pub parameters: Vec<Rc<str>>,
    pub body: Block,
}

pub(super) fn parse(source: &Value) -> Option<Block> {
    let lines = tokens::lines(source)?;
    let mut parser = Parser {
        rest: &lines,
        depth: 0,
    };
    let program = parser.block(0)?;
    if parser.rest.is_empty() {
        Some(program)
    } else {
        None
    }
}

struct Parser<'a> {
    rest: &'a [Line],
    depth: u32,
}

impl<'a> Parser<'a> {
    /// Takes the next line, if it has this indentation and starts with the keyword.
    fn clause(&mut self, indent: usize, keyword: &str) -> Option<Cursor<'a>> {
        let (line, rest) = self
            .rest
            .split_first()
            .filter(|(line, _)| line.indent == indent)?;
        let mut cursor = Cursor::new(&line.tokens);
        cursor.expect(keyword)?;
        self.rest = rest;
        Some(cursor)
    }

    fn block(&mut self, indent: usize) -> Option<Block> {
        let mut block = Vec::new();
        while let Some((line, rest)) = self
            .rest
            .split_first()
            .filter(|(line, _)| line.indent == indent)
        {
            self.rest = rest;
            let mut cursor = Cursor::new(&line.tokens);
            match ["if", "for", "with", "try", "def"]
                .into_iter()
                .find(|keyword| cursor.eat(keyword))
            {
                Some(keyword) => block.push(self.compound(keyword, cursor, indent)?),
                None => block.extend(simple_statements(cursor)?),
            }
        }
        Some(block)
    }

    /// The colon that ends a clause, and the statements that belong to it.
    fn body(&mut self, mut cursor: Cursor, outer: usize) -> Option<Block> {
        cursor.expect(":")?;
        if !cursor.is_done() {
            return simple_statements(cursor);
        }
        let indent = self.rest.first()?.indent;
        if indent <= outer || self.depth >= DEEPEST {
            return None;
        }
        self.depth += 1;
        let block = self.block(indent);
        self.depth -= 1;
        block
    }

    fn compound(&mut self, keyword: &str, mut cursor: Cursor, indent: usize) -> Option<Statement> {
        Some(match keyword {
            "if" => {
                let mut arms = vec![(cursor.expression()?, self.body(cursor, indent)?)];
                while let Some(mut cursor) = self.clause(indent, "elif") {
                    arms.push((cursor.expression()?, self.body(cursor, indent)?));
                }
                let otherwise = match self.clause(indent, "else") {
                    Some(cursor) => self.body(cursor, indent)?,
                    None => Vec::new(),
                };
                Statement::If { arms, otherwise }
            }
            "for" => {
                let mut names = cursor.until("in", |cursor| cursor.name().map(Expression::Name))?;
                let target = if names.len() == 1 {
                    names.pop()?
                } else {
                    Expression::List(names)
                };
                Statement::For {
                    target,
                    items: cursor.expressions()?,
                    body: self.body(cursor, indent)?,
                }
            }
            "with" => {
                let value = cursor.expression()?;
                cursor.expect("as")?;
                Statement::With {
                    value,
                    name: cursor.name()?,
                    body: self.body(cursor, indent)?,
                }
            }
            "try" => Statement::Try {
                body: self.body(cursor, indent)?,
                handler: self.handler(indent)?,
            },
            _ => {
                let name = cursor.name()?;
                cursor.expect("(")?;
                let parameters = cursor.until(")", Cursor::name)?;
                Statement::Define(
                    name,
                    Rc::new(Function {
                        parameters,
                        body: self.body(cursor, indent)?,
                    }),
                )
            }
        })
    }

    fn handler(&mut self, indent: usize) -> Option<Handler> {
        let mut cursor = self.clause(indent, "except")?;
        let catches = if cursor.eat("(") {
            cursor.until(")", Cursor::name)?
        } else if cursor.eat("Exception") || cursor.sees(":") {
            Vec::new()
        } else {
            vec![cursor.name()?]
        };
        let name = if cursor.eat("as") {
            Some(cursor.name()?)
        } else {
            None
        };
        Some(Handler {
            catches,
            name,
            body: self.body(cursor, indent)?,
        })
    }
}

fn simple_statements(mut cursor: Cursor) -> Option<Block> {
    let mut block = Vec::new();
    while !cursor.is_done() {
        block.push(simple(&mut cursor)?);
        if !cursor.is_done() {
            cursor.expect(";")?;
        }
    }
    Some(block)
}

fn simple(cursor: &mut Cursor) -> Option<Statement> {
    if cursor.eat("import") {
        let mut modules = vec![cursor.name()?];
        while cursor.eat(",") {
            modules.push(cursor.name()?);
        }
        return Some(Statement::Import(modules));
    }
    if cursor.eat("return") {
        return Some(Statement::Return(cursor.expressions()?));
    }
    Some(match cursor.expressions()? {
        Expression::Name(name) if &*name == "pass" => Statement::Pass,
        Expression::Name(name) if &*name == "break" => Statement::Break,
        Expression::Name(name) if &*name == "continue" => Statement::Continue,
        Expression::Name(name) if cursor.eat("+=") => Statement::Add {
            name,
            value: cursor.expression()?,
        },
        target if cursor.eat("=") => Statement::Assign {
            target,
            value: cursor.expressions()?,
        },
        expression => Statement::Evaluate(expression),
    })
}
