//! Which rows of the queue the reader has chosen to see, and in what order. It is part of the address.

use strum::{Display, EnumString, VariantArray};
use sweepcheck_core::queue::{Filter, Order, Standing};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub words: String,
    pub needs_me: bool,
    pub only: Option<Only>,
    pub order: Order,
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Only {
    Blocked,
    AtRisk,
    Clear,
    Conflicting,
    Overlapping,
}

impl Selection {
    /// `field` gives a field of the address's query. What is not understood is left out.
    pub fn read(field: impl Fn(&str) -> Option<String>) -> Self {
        let order = field("sort").and_then(|order| order.parse().ok());
        Self {
            words: field("q").unwrap_or_default(),
            needs_me: field("needs").is_some(),
            only: field("only").and_then(|only| only.parse().ok()),
            order: order.unwrap_or_default(),
            reversed: field("reverse").is_some(),
        }
    }

    /// The fields that differ from the default.
    pub fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = Vec::new();
        if !self.words.is_empty() {
            fields.push(("q", self.words.clone()));
        }
        if self.needs_me {
            fields.push(("needs", "me".to_owned()));
        }
        if let Some(only) = self.only {
            fields.push(("only", only.to_string()));
        }
        if self.order != Order::default() {
            fields.push(("sort", self.order.to_string()));
        }
        if self.reversed {
            fields.push(("reverse", "1".to_owned()));
        }
        fields
    }

    /// `me` is the reader's login and teams.
    pub fn filter(&self, me: &str) -> Filter {
        let mut filter = Filter::default();
        filter.words.clone_from(&self.words);
        filter.needs = self.needs_me.then(|| me.to_owned());
        match self.only {
            Some(Only::Blocked) => filter.standings.push(Standing::Blocked),
            Some(Only::AtRisk) => filter.standings.push(Standing::AtRisk),
            Some(Only::Clear) => filter.standings.push(Standing::Clear),
            Some(Only::Conflicting) => filter.conflicting = true,
            Some(Only::Overlapping) => filter.overlapping = true,
            None => {}
        }
        filter
    }

    /// Choosing the same column again reverses it.
    pub fn sorted_by(&self, order: Order) -> Self {
        Self {
            order,
            reversed: order == self.order && !self.reversed,
            ..self.clone()
        }
    }
}
