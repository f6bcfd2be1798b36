//! Python's expressions, from tokens.

use std::rc::Rc;

use super::object::Object;
use super::tokens::Token;

const DEEPEST: u32 = 12;

/// Binary operators, from those that bind least. `not` stands between `and` and the comparisons.
const LEVELS: [&[&str]; 5] = [
    &["or"],
    &["and"],
    &[
        "==", "!=", "<=", ">=", "<", ">", "in", "not in", "is not", "is",
    ],
    &["+", "-"],
    &["*", "//", "/", "%"],
];
const COMPARISONS: usize = 2;

pub(super) enum Expression {
    Constant(Object),
    Format(Vec<Expression>),
    Name(Rc<str>),
    /// A list or a tuple.
    List(Vec<Expression>),
    Dict(Vec<(Expression, Expression)>),
    Attribute(Box<Expression>, Rc<str>),
    Index(Box<Expression>, Box<Expression>),
    Call {
        callee: Box<Expression>,
        args: Vec<Expression>,
        keywords: Vec<(Rc<str>, Expression)>,
    },
    Not(Box<Expression>),
    Negative(Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Choice {
        test: Box<Expression>,
        then: Box<Expression>,
        otherwise: Box<Expression>,
    },
}

/// The tokens of a line that are yet to be read.
pub(super) struct Cursor<'a> {
    rest: &'a [Token],
    depth: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        Self {
            rest: tokens,
            depth: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Passes over a symbol, or keywords with spaces between them, if they are next.
    pub fn eat(&mut self, words: &str) -> bool {
        let mut rest = self.rest;
        for word in words.split(' ') {
            match rest.split_off_first() {
                Some(Token::Symbol(symbol)) if *symbol == word => {}
                Some(Token::Name(name)) if &**name == word => {}
                _ => return false,
            }
        }
        self.rest = rest;
        true
    }

    pub fn sees(&self, symbol: &str) -> bool {
        matches!(self.rest.first(), Some(Token::Symbol(own)) if *own == symbol)
    }

    pub fn expect(&mut self, words: &str) -> Option<()> {
        if self.eat(words) { Some(()) } else { None }
    }

    pub fn name(&mut self) -> Option<Rc<str>> {
        match self.rest.split_off_first()? {
            Token::Name(name) => Some(name.clone()),
            _ => None,
        }
    }

    /// One expression, or a tuple without parentheses.
    pub fn expressions(&mut self) -> Option<Expression> {
        let mut items = vec![self.expression()?];
        while self.eat(",") {
            items.push(self.expression()?);
        }
        if items.len() == 1 {
            items.pop()
        } else {
            Some(Expression::List(items))
        }
    }

    pub fn expression(&mut self) -> Option<Expression> {
        self.nested(|cursor| {
            let then = cursor.binary(0)?;
            if !cursor.eat("if") {
                return Some(then);
            }
            let test = cursor.binary(0)?.into();
            cursor.expect("else")?;
            Some(Expression::Choice {
                test,
                then: then.into(),
                otherwise: cursor.expression()?.into(),
            })
        })
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<Expression>) -> Option<Expression> {
        if self.depth >= DEEPEST {
            return None;
        }
        self.depth += 1;
        let expression = read(self);
        self.depth -= 1;
        expression
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = LEVELS.get(level) else {
            return self.unary();
        };
        if level == COMPARISONS && self.eat("not") {
            return Some(Expression::Not(
                self.nested(|cursor| cursor.binary(level))?.into(),
            ));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Expression::Binary(operator, left.into(), self.binary(level + 1)?.into());
            // `a < b < c` is not `(a < b) < c`, so it is left unread.
            if level == COMPARISONS {
                break;
            }
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        if self.eat("-") {
            return Some(Expression::Negative(self.nested(Self::unary)?.into()));
        }
        let mut expression = self.atom()?;
        loop {
            if self.eat(".") {
                expression = Expression::Attribute(expression.into(), self.name()?);
            } else if self.eat("[") {
                expression = Expression::Index(expression.into(), self.expression()?.into());
                self.expect("]")?;
            } else if self.eat("(") {
                expression = self.call(expression)?;
            } else {
                return Some(expression);
            }
        }
    }

    fn call(&mut self, callee: Expression) -> Option<Expression> {
        let mut args = Vec::new();
        let mut keywords = Vec::new();
        let all = self.until(")", |cursor| match cursor.rest {
            [Token::Name(name), Token::Symbol("="), rest @ ..] => {
                cursor.rest = rest;
                Some((Some(name.clone()), cursor.expression()?))
            }
            _ => Some((None, cursor.expression()?)),
        })?;
        for (name, value) in all {
            match name {
                Some(name) => keywords.push((name, value)),
                None => args.push(value),
            }
        }
        Some(Expression::Call {
            callee: callee.into(),
            args,
            keywords,
        })
    }

    /// Items with commas between them, and then `closer`.
    pub fn until<T>(
        &mut self,
        closer: &str,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(closer)?;
                break;
            }
        }
        Some(items)
    }

    fn atom(&mut self) -> Option<Expression> {
        Some(match self.rest.split_off_first()? {
            Token::Constant(constant) => Expression::Constant(constant.clone()),
            Token::Name(name) => Expression::Name(name.clone()),
            Token::Format(parts) => Expression::Format(
                parts
                    .iter()
                    .map(|part| whole(part, self.depth))
                    .collect::<Option<_>>()?,
            ),
            Token::Symbol("(") => {
                let inner = self.expressions()?;
                self.expect(")")?;
                inner
            }
            Token::Symbol("[") => Expression::List(self.until("]", Self::expression)?),
            Token::Symbol("{") => Expression::Dict(self.until("}", |cursor| {
                let key = cursor.expression()?;
                cursor.expect(":")?;
                Some((key, cursor.expression()?))
            })?),
            Token::Symbol(_) => return None,
        })
    }
}

/// The expression that takes up all the tokens.
pub(super) fn whole(tokens: &[Token], depth: u32) -> Option<Expression> {
    let mut cursor = Cursor {
        rest: tokens,
        depth,
    };
    let expression = cursor.expression()?;
    if cursor.is_done() {
        Some(expression)
    } else {
        None
    }
}
