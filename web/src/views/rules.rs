//! The manual of the rules, as the core gives it.

use std::rc::Rc;

use yew::prelude::*;

use crate::browser;
use crate::model::syntax::Language;
use crate::session::{self, Rule};
use crate::ui::Fold;
use crate::ui::code::Line;
use crate::ui::hooks::use_answer;
use crate::ui::status::{self, Failed, Tone};
use crate::ui::text::{capitalised, count, prose};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub rule: Option<String>,
}

#[component]
pub fn Rules(Props { rule: wanted }: &Props) -> Html {
    let (rules, retry) = use_answer((), |()| async { session::rules().await.map(Rc::new) });
    use_effect_with((wanted.clone(), rules.is_some()), |(wanted, _)| {
        wanted
            .iter()
            .for_each(|id| browser::reveal(&format!("rule-{id}")));
    });
    html! {
        <div class="narrow">
            <h1>{ "Rules" }</h1>
            <p class="lede">{ "An error is certain. What is only likely is a warning." }</p>
            { match rules {
                None => status::working("Loading"),
                Some(Err(failure)) => html! { <Failed {failure} {retry} /> },
                Some(Ok(rules)) => list(&rules, wanted.as_deref()),
            } }
        </div>
    }
}

fn list(rules: &[Rule], wanted: Option<&str>) -> Html {
    let unknown = wanted.filter(|id| rules.iter().all(|rule| rule.id != *id));
    html! {
        <>
            if let Some(id) = unknown { { Tone::Caution.remark(&format!("There is no rule `{id}`.")) } }
            <section class="card rows">
                <p class="card-head hint">{ count(rules.len(), "rule") }</p>
                for rule in rules { { entry(rule.clone(), wanted == Some(&rule.id)) } }
            </section>
        </>
    }
}

fn entry(rule: Rule, open: bool) -> Html {
    let id = format!("rule-{}", rule.id);
    let summary = html! {
        <span class="rule-line"><b>{ &rule.id }</b><span>{ prose(&capitalised(&rule.summary)) }</span></span>
    };
    let body = move |()| {
        html! {
            <div class="fold-body">
                for paragraph in rule.explanation.split("\n\n") { <p>{ prose(paragraph) }</p> }
                <div class="code boxed">
                    for text in rule.example.lines() {
                        { Line { text, ..Line::default() }.html(Language::Yaml) }
                    }
                </div>
            </div>
        }
    };
    html! { <Fold key={format!("{id} {open}")} id={id.clone()} {summary} {body} {open} /> }
}
