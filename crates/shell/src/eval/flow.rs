//! Lists, pipelines, branches and subshells.

use std::rc::Rc;

use super::state::Function;
use super::{Shell, Waiting};
use crate::syntax::ast::{ArmEnd, CaseArm, Command, Kind, List, Pipeline, Statement, Word};
use crate::transcript::{EventKind, ExitCause, Status};
use crate::value::Value;

impl Shell<'_> {
    pub(super) fn list(&mut self, list: &[Statement]) {
        for statement in list {
            if !self.running() {
                return;
            }
            if statement.background {
                let outer = std::mem::replace(&mut self.background, true);
                self.subshell(|shell| shell.statement(statement));
                self.background = outer;
                self.state.status = Status::OK;
            } else {
                self.statement(statement);
            }
        }
    }

    /// Runs `work` where a failure is an answer, not a reason for `set -e` to exit.
    pub(super) fn testing(&mut self, tested: bool, work: impl FnOnce(&mut Self)) {
        let outer = self.tested;
        self.tested |= tested;
        work(self);
        self.tested = outer;
    }

    fn statement(&mut self, statement: &Statement) {
        if statement.rest.is_empty() {
            return self.pipeline(&statement.first);
        }
        self.testing(true, |shell| shell.pipeline(&statement.first));
        // Those that have succeeded wait for the next `&&`, and those that have failed for the next `||`.
        let mut waiting = [Waiting::default(), Waiting::default()];
        for (index, (wanted, pipeline)) in statement.rest.iter().enumerate() {
            self.keep_if(*wanted, &mut waiting[usize::from(!wanted)]);
            self.rejoin(std::mem::take(&mut waiting[usize::from(*wanted)]));
            self.testing(index + 1 < statement.rest.len(), |shell| {
                shell.pipeline(pipeline)
            });
        }
        waiting.into_iter().for_each(|waiting| self.rejoin(waiting));
    }

    /// Goes on only where the last command's success equals `wanted`. The rest waits in `otherwise`.
    pub(super) fn keep_if(&mut self, wanted: bool, otherwise: &mut Waiting) {
        match self.state.status.succeeded() {
            _ if !self.running() => {}
            Some(outcome) if outcome == wanted => {}
            Some(_) => self.park(otherwise),
            None => {
                let kept = self.split(!wanted);
                self.park(otherwise);
                self.resume(kept);
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        if !self.running() {
            return;
        }
        self.testing(pipeline.negated, |shell| {
            match pipeline.commands.as_slice() {
                [] => shell.state.status = Status::OK,
                [only] => shell.command(only),
                [first @ .., last] => shell.pipe(first, last),
            }
        });
        if pipeline.negated {
            self.state.status = Status::of(self.state.status.succeeded().map(|outcome| !outcome));
        }
    }

    fn pipe(&mut self, first: &[Command], last: &Command) {
        let input = self.state.input.clone();
        let mut earlier = Status::OK;
        for command in first {
            let output = self.capture(|shell| shell.subshell(|shell| shell.command(command)));
            self.state.input = Some(self.finish(output));
            earlier = last_failure(earlier, self.state.status);
        }
        self.subshell(|shell| shell.command(last));
        self.state.input = input;
        if self.state.options.pipefail {
            self.state.status = last_failure(earlier, self.state.status);
        }
        self.check_errexit();
    }

    pub(super) fn command(&mut self, command: &Command) {
        self.place.line = command.line;
        self.deeper(|shell| match &command.kind {
            Kind::Simple { assignments, words } => {
                shell.simple(assignments, words, &command.redirects)
            }
            kind => shell.redirected(&command.redirects, |shell| shell.compound(kind)),
        });
        let is_leaf = matches!(
            command.kind,
            Kind::Simple { .. } | Kind::Declare { .. } | Kind::Test(_) | Kind::Arithmetic(_)
        );
        let only_decides = self.tested && self.state.status.succeeded().is_some();
        if is_leaf && !only_decides {
            let added = self.lines.insert(&self.place.file, command.line);
            self.keep(added);
        }
        if matches!(
            command.kind,
            Kind::Simple { .. } | Kind::Subshell(_) | Kind::Test(_) | Kind::Arithmetic(_)
        ) {
            self.place.line = command.line;
            self.check_errexit();
        }
    }

    fn compound(&mut self, kind: &Kind) {
        match kind {
            Kind::Simple { assignments, words } => self.simple(assignments, words, &[]),
            Kind::Declare { builtin, args } => self.declare(builtin, args),
            Kind::Group(list) => self.list(list),
            Kind::Subshell(list) => self.subshell(|shell| shell.list(list)),
            Kind::If { arms, otherwise } => self.if_chain(arms, otherwise),
            Kind::While {
                wanted,
                condition,
                body,
            } => self.while_loop(*wanted, condition, body),
            Kind::For { name, words, body } => self.for_loop(name, words.as_deref(), body),
            Kind::Count { clauses, body } => self.count_loop(clauses, body),
            Kind::Case { subject, arms } => self.case(subject, arms),
            Kind::Test(condition) => self.state.status = Status::of(self.condition(condition)),
            Kind::Arithmetic(word) => {
                self.state.status = Status::of(self.arithmetic_word(word).map(|n| n != 0))
            }
            Kind::Function { name, body } => self.define(name, body),
        }
    }

    fn define(&mut self, name: &Rc<str>, body: &Rc<Command>) {
        if self.state.functions.is_full(name) {
            self.give_up("it defines thousands of functions");
        }
        let source = self.process.sources.last().cloned().unwrap_or_default();
        let function = Function {
            body: body.clone(),
            file: self.place.file.clone(),
            source,
            exported: false,
        };
        self.state.functions.put(name, Some(Rc::new(function)));
        self.state.status = Status::OK;
    }

    fn check_errexit(&mut self) {
        if self.running() && self.state.options.errexit && !self.tested {
            match self.state.status.succeeded() {
                Some(false) => self.exit(self.state.status, ExitCause::Errexit),
                // The script gets past this point only if the command succeeded.
                _ => self.state.status = Status::OK,
            }
        }
    }

    pub(super) fn exit(&mut self, status: Status, cause: ExitCause) {
        self.emit(EventKind::Exit {
            status,
            cause,
            nested: self.subshells > 0,
        });
        self.leave(status);
    }

    /// Ends this branch of the current shell.
    pub(super) fn leave(&mut self, status: Status) {
        if !self.running() {
            return;
        }
        self.state.status = status;
        let mut exits = std::mem::take(&mut self.exits);
        if status.succeeded() == Some(false) {
            exits.failures += 1;
            match &mut exits.failed {
                Some(failed) if self.subshells == 0 => {
                    failed.status = failed.status.either(status);
                    self.alive = false;
                }
                failed => self.merge_into(failed),
            }
        } else {
            self.park(&mut exits.others);
        }
        self.exits = exits;
    }

    /// Runs `work`, and keeps only its status, its input and output, and what it did to files.
    pub(super) fn subshell(&mut self, work: impl FnOnce(&mut Self)) {
        if !self.running() {
            return;
        }
        let outer = self.state.clone();
        let exits = std::mem::take(&mut self.exits);
        let loops = std::mem::take(&mut self.loops);
        self.subshells += 1;
        self.calls.push(super::Call {
            is_function: self.calls.iter().any(|call| call.is_function),
            ..Default::default()
        });
        work(self);
        let returns = self.calls.pop().unwrap_or_default().returns;
        self.rejoin(returns);
        self.collect_exits();
        self.subshells -= 1;
        self.exits = exits;
        self.loops = loops;
        let inner = std::mem::replace(&mut self.state, outer);
        let state = &mut self.state;
        state.status = inner.status;
        state.files = inner.files;
        state.input = inner.input;
        state.output = inner.output;
    }

    fn if_chain(&mut self, arms: &[(List, List)], otherwise: &List) {
        let mut done = Waiting::default();
        let mut chosen = otherwise;
        for (condition, body) in arms {
            self.testing(true, |shell| shell.list(condition));
            match self.state.status.succeeded() {
                _ if !self.running() => break,
                Some(false) => {}
                Some(true) => {
                    chosen = body;
                    break;
                }
                None => {
                    let other = self.split(true);
                    self.list(body);
                    self.park(&mut done);
                    self.resume(other);
                }
            }
        }
        if chosen.is_empty() {
            self.state.status = Status::OK;
        }
        self.list(chosen);
        self.rejoin(done);
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm]) {
        let subject = self.expand_text(subject);
        let mut done = Waiting::default();
        let mut falling = Waiting::default();
        let mut ran = false;
        for arm in arms {
            let mut unmatched = Waiting::default();
            if self.running() {
                match self.matches_any(&subject, &arm.patterns) {
                    Some(true) => {}
                    Some(false) if falling.state.is_none() => continue,
                    matched => {
                        self.state.status = Status::of(matched);
                        self.keep_if(true, &mut unmatched);
                    }
                }
            }
            self.rejoin(std::mem::take(&mut falling));
            if arm.body.is_empty() {
                self.state.status = Status::OK;
            }
            self.list(&arm.body);
            ran = arm.end == ArmEnd::TestNext;
            match arm.end {
                ArmEnd::Leave => self.park(&mut done),
                ArmEnd::FallThrough => self.park(&mut falling),
                ArmEnd::TestNext => {}
            }
            self.rejoin(unmatched);
        }
        if !ran {
            self.state.status = Status::OK;
        }
        self.rejoin(falling);
        self.rejoin(done);
    }

    fn matches_any(&mut self, subject: &Value, patterns: &[Word]) -> Option<bool> {
        super::test::any(
            patterns
                .iter()
                .map(|pattern| self.matches(subject, pattern)),
        )
    }
}

/// A pipeline's status under `pipefail`.
fn last_failure(earlier: Status, later: Status) -> Status {
    match (earlier.succeeded(), later.succeeded()) {
        (_, Some(true)) => earlier,
        (Some(false), None) => Status::Failure,
        _ => later,
    }
}
