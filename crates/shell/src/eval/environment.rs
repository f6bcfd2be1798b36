//! The environment that a program is started with.

use std::rc::Rc;

use super::Shell;
use super::variables::{Data, Variable};
use crate::text::Text;
use crate::transcript::{Environment, Exported};

impl Variable {
    /// What it does to the environment, if anything.
    fn as_exported(&self, name: &Rc<str>) -> Option<Exported> {
        let (value, origin) = match &self.data {
            Data::Scalar(value) if self.exported => (Some(value.text.clone()), &value.origin),
            Data::Unknown if self.exported => (Some(Text::unknown_variable(name)), &self.place),
            _ if self.inherited => (None, &self.place),
            _ => return None,
        };
        Some(Exported {
            name: name.clone(),
            value,
            place: self.place.clone(),
            origin: origin.clone(),
        })
    }
}

impl Shell<'_> {
    pub(super) fn environment(&mut self) -> Environment {
        if let Some(environment) = &self.state.environment {
            return environment.clone();
        }
        // Few variables change between two commands, so they share the rest.
        let (earlier, made_from) = &self.last_environment;
        let mut variables = earlier.variables.to_vec();
        let mut bytes = 0;
        for name in self.state.variables.differences(made_from) {
            let variable = self.state.variables.get(&name);
            let exported = variable.and_then(|variable| variable.as_exported(&name));
            match (
                variables.binary_search_by(|own| own.name.cmp(&name)),
                exported,
            ) {
                (Ok(at), Some(exported)) if *variables[at] == exported => {}
                (Ok(at), Some(exported)) => {
                    bytes += exported.bytes();
                    variables[at] = Rc::new(exported);
                }
                (Err(at), Some(exported)) => {
                    bytes += exported.bytes();
                    variables.insert(at, Rc::new(exported));
                }
                (Ok(at), None) => drop(variables.remove(at)),
                (Err(_), None) => {}
            }
        }
        let variables = if bytes == 0 && variables.len() == earlier.variables.len() {
            earlier.variables.clone()
        } else {
            self.keep(size_of_val(&variables[..]) + bytes);
            variables.into()
        };
        self.spend(variables.len() / 4);
        let environment = Environment {
            variables,
            open: self.state.open,
            isolated: self.state.isolated,
        };
        self.last_environment = (environment.clone(), self.state.variables.clone());
        self.state.environment.insert(environment).clone()
    }
}
