//! Lines of code, in colour.

use std::ops::Range;

use sweepcheck_core::Place;
use yew::prelude::*;

use super::text::visible;
use crate::model::syntax::{self, Language, Token};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Added,
    Removed,
}

/// One row of a listing.
#[derive(Default)]
pub struct Line<'a> {
    /// A gutter for each; `None` leaves it blank.
    pub numbers: &'a [Option<u32>],
    pub text: &'a str,
    pub tone: Tone,
    /// It is the line that the reader was sent to.
    pub current: bool,
    /// The bytes to stand out.
    pub mark: Option<Range<usize>>,
}

impl Line<'_> {
    pub fn html(&self, language: Language) -> Html {
        let (tone, sign) = match self.tone {
            Tone::Plain => (None, ""),
            Tone::Added => (Some("added"), "+"),
            Tone::Removed => (Some("removed"), "−"),
        };
        // Blanks that end a line matter to the changelog and after a backslash, so they are drawn.
        let text = self.text.trim_end_matches([' ', '\t']);
        let mark = self
            .mark
            .as_ref()
            .map_or(0..0, |mark| mark.start..mark.end.min(text.len()));
        html! {
            <div class={classes!("line", tone, self.current.then_some("current"))}>
                for number in self.numbers { <span class="number">{ *number }</span> }
                <span class="sign">{ sign }</span>
                <code>
                    { coloured(text, language, mark) }
                    if text != self.text { <span class="blanks">{ &self.text[text.len()..] }</span> }
                </code>
            </div>
        }
    }
}

/// The part of its line that a place names, if it is not the whole.
pub fn span(place: &Place, text: &str) -> Option<Range<usize>> {
    Some(syntax::columns(text, place.column?, place.end_column?))
}

/// A unified diff as it would be copied.
pub fn patch(patch: &str) -> Html {
    let mut language = Language::Plain;
    let mut rows = Vec::new();
    let mut lines = patch.split_terminator('\n').peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("--- ")
            && let Some(path) = lines.next_if(|next| next.starts_with("+++ "))
        {
            language = Language::of(path);
            rows.push(
                html! { <div class="gap">{ visible(path.trim_start_matches("+++ b/")) }</div> },
            );
            lines.next_if(|next| next.starts_with("@@"));
            continue;
        }
        let row = |text, tone| {
            Line {
                text,
                tone,
                ..Line::default()
            }
            .html(language)
        };
        rows.push(match line.split_at_checked(1) {
            Some(("+", text)) => row(text, Tone::Added),
            Some(("-", text)) => row(text, Tone::Removed),
            Some((" ", text)) => row(text, Tone::Plain),
            _ => html! { <div class="gap">{ line }</div> },
        });
    }
    html! { <div class="code">{ rows }</div> }
}

fn coloured(text: &str, language: Language, mark: Range<usize>) -> Html {
    let tokens = syntax::tokens(text, language);
    let part = |within: Range<usize>| {
        let mut parts = Vec::new();
        let mut at = within.start;
        for (range, token) in &tokens {
            let start = range.start.max(at);
            let end = range.end.min(within.end);
            if start < end {
                parts.push(html! { { visible(&text[at..start]) } });
                parts.push(
                    html! { <span class={class(*token)}>{ visible(&text[start..end]) }</span> },
                );
                at = end;
            }
        }
        parts.push(html! { { visible(&text[at..within.end]) } });
        parts
    };
    if mark.is_empty() {
        return part(0..text.len()).into_iter().collect();
    }
    html! { <>{ part(0..mark.start) }<mark>{ part(mark.clone()) }</mark>{ part(mark.end..text.len()) }</> }
}

fn class(token: Token) -> &'static str {
    match token {
        Token::Comment => "t-comment",
        Token::Text => "t-text",
        Token::Literal => "t-literal",
        Token::Key => "t-key",
        Token::Keyword => "t-keyword",
        Token::Variable => "t-variable",
    }
}
