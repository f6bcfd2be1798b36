//! Simple commands and function calls.

use std::rc::Rc;

use super::state::Function;
use super::variables::{Data, Variable};
use super::{Call, Shell};
use crate::syntax::ast::{Assigned, Assignment, Redirect, Word};
use crate::transcript::{EventKind, Frame, Status};
use crate::value::Value;

/// Variables as they were before a command's own assignments.
pub(super) type Saved = Vec<(Rc<str>, Option<Rc<Variable>>)>;

impl Shell<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
    ) {
        self.substituted = false;
        let argv = self.expand_words(words);
        if !self.running() {
            return;
        }
        if argv.is_empty() {
            assignments
                .iter()
                .for_each(|assignment| self.assign(assignment));
            if !self.substituted {
                self.state.status = Status::OK;
            }
            return self.redirected(redirects, |_| {});
        }
        self.redirected(redirects, |shell| {
            let mut saved = Saved::new();
            let line = shell.place.line;
            for assignment in assignments {
                if let Assigned::Scalar(word) = &assignment.value {
                    let value = shell.expand_text(word);
                    shell.place.line = assignment.line;
                    shell.export_for_command(&assignment.name, Data::Scalar(value), &mut saved);
                }
            }
            shell.place.line = line;
            shell.run(argv);
            shell.restore(saved);
        });
    }

    pub(super) fn export_for_command(&mut self, name: &Rc<str>, data: Data, saved: &mut Saved) {
        let variable = Variable {
            data,
            exported: true,
            ..self.blank(name)
        };
        saved.push((name.clone(), self.store(name, Some(Rc::new(variable)))));
    }

    pub(super) fn restore(&mut self, saved: Saved) {
        for (name, variable) in saved.into_iter().rev() {
            self.store(&name, variable);
        }
    }

    fn run(&mut self, mut argv: Vec<Value>) {
        match argv
            .first()
            .and_then(|name| self.state.functions.get(name.raw()))
            .cloned()
        {
            Some(function) => {
                let name = argv.remove(0).raw().into();
                self.call(&name, &function, Rc::new(argv));
            }
            None => self.run_builtin_or_program(argv),
        }
    }

    pub(super) fn run_builtin_or_program(&mut self, argv: Vec<Value>) {
        if !self.running() {
            return;
        }
        let Some((name, args)) = argv.split_first() else {
            return;
        };
        match self.builtin(name.raw(), args) {
            Some(status) if self.alive => self.state.status = status,
            Some(_) => {}
            None => self.program(argv),
        }
    }

    fn call(&mut self, name: &Rc<str>, function: &Function, args: Rc<Vec<Value>>) {
        // Recursion that an unknown drives, as over a tree of processes, has no end to follow it to.
        let frames = std::iter::successors(self.frame.as_deref(), |frame| frame.parent.as_deref());
        if !self.certain()
            && frames
                .filter(|frame| frame.function.as_ref() == Some(name))
                .count()
                >= 2
        {
            self.print(&self.value(crate::Text::unknown(&format!("$({name})"))));
            return self.state.status = Status::Unknown;
        }
        self.emit(EventKind::Call {
            name: name.clone(),
            args: args.clone(),
        });
        let outer_args = std::mem::replace(&mut self.state.args, args);
        let outer_loops = std::mem::take(&mut self.loops);
        self.enter(Some(name), &function.file, &function.source, |shell| {
            shell.command(&function.body)
        });
        self.loops = outer_loops;
        self.state.args = outer_args;
        if self.state.status.succeeded() == Some(false) {
            self.emit(EventKind::CallFailed { name: name.clone() });
        }
    }

    /// Runs `work` as a function or a script that `return` leaves.
    pub(super) fn enter(
        &mut self,
        function: Option<&Rc<str>>,
        file: &Rc<str>,
        source: &crate::Text,
        work: impl FnOnce(&mut Self),
    ) {
        let called_at = self.place.clone();
        let parent = self.frame.take();
        self.frame = Some(Rc::new(Frame {
            function: function.cloned(),
            called_at: called_at.clone(),
            parent: parent.clone(),
        }));
        self.place.file = file.clone();
        self.process.sources.push(source.clone());
        self.calls.push(Call {
            is_function: function.is_some(),
            ..Call::default()
        });
        work(self);
        let call = self.calls.pop().unwrap_or_default();
        self.rejoin(call.returns);
        self.restore(call.hidden);
        self.process.sources.pop();
        self.place = called_at;
        self.frame = parent;
    }
}
