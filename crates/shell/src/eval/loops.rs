//! Loops. One that is known is unrolled; one that hangs on an unknown is followed until its
//! variables stop changing.

use std::rc::Rc;

use super::variables::{Data, same_list};
use super::{Loop, Shell};
use crate::syntax::ast::{List, Word};
use crate::transcript::Status;

/// Rounds that an unknown may cut short, followed one by one before they are merged.
const DOUBTFUL_ROUNDS: u32 = 2;
/// Merged rounds. A variable can change only from known to unknown, so few are needed.
const MERGED_ROUNDS: u32 = 4;
/// A `for` with more items than this left, which an unknown may cut short, is a retry loop.
const FEW_ITEMS: usize = 8;

impl Shell<'_> {
    /// How many branches have left the innermost loop early.
    fn escapes(&self) -> u32 {
        let breaks: u32 = self.loops.iter().map(|level| level.breaks.arrivals).sum();
        let returns = self.calls.last().map_or(0, |call| call.returns.arrivals);
        breaks + returns + self.exits.failures + self.exits.others.arrivals
    }

    fn in_loop(&mut self, work: impl FnOnce(&mut Self)) {
        self.loops.push(Loop::default());
        self.state.status = Status::OK;
        work(self);
        let level = self.loops.pop().unwrap_or_default();
        self.rejoin(level.continues);
        self.rejoin(level.breaks);
    }

    fn round(&mut self, body: &List) {
        self.list(body);
        let continues = self
            .loops
            .last_mut()
            .map(|level| std::mem::take(&mut level.continues));
        self.rejoin(continues.unwrap_or_default());
    }

    /// Leaves the loop where `go_on` is not true, with `status`.
    fn leave_unless(&mut self, go_on: Option<bool>, status: Status) {
        if go_on == Some(true) || !self.running() {
            return;
        }
        let staying = if go_on.is_none() {
            Some(self.fork())
        } else {
            None
        };
        self.state.status = status;
        self.jump(1, false);
        if let Some(state) = staying {
            self.resume(state);
        }
    }

    /// `break` or `continue`.
    pub(super) fn jump(&mut self, levels: usize, continuing: bool) {
        let mut loops = std::mem::take(&mut self.loops);
        let target = loops.len().saturating_sub(levels.max(1));
        if let Some(level) = loops.get_mut(target) {
            self.park(if continuing {
                &mut level.continues
            } else {
                &mut level.breaks
            });
        }
        self.loops = loops;
    }

    /// Follows any further number of rounds at once. Only the first adds events, if `recorded`.
    fn settle(&mut self, recorded: bool, mut round: impl FnMut(&mut Self)) {
        for count in 0..MERGED_ROUNDS {
            if !self.running() {
                return;
            }
            let before = self.state.clone();
            let events = self.events.len();
            round(self);
            if count > 0 || !recorded {
                self.events.truncate(events);
            }
            if !self.alive {
                return;
            }
            self.absorb(before.clone());
            if self.state.settled_since(&before) {
                break;
            }
        }
        // With no way out found, the loop may still end in a way that the evaluator cannot see.
        let has_way_out = self
            .loops
            .last()
            .is_some_and(|level| level.breaks.state.is_some());
        self.alive &= !has_way_out;
    }

    /// Repeats `round`, which leaves the loop through [`Self::leave_unless`] and returns its test's outcome.
    fn repeat(&mut self, mut round: impl FnMut(&mut Self) -> Option<bool>) {
        let mut doubtful = 0;
        while doubtful < DOUBTFUL_ROUNDS && self.spend(1) {
            let progress = (self.escapes(), self.sleeps);
            let args = self.state.args.clone();
            if round(self).is_none() {
                break;
            }
            // A loop that sleeps waits for something outside. One that shifts its arguments is on
            // its way to a known end.
            if (self.escapes(), self.sleeps) != progress && same_list(&args, &self.state.args) {
                doubtful += 1;
            }
        }
        self.settle(false, |shell| {
            round(shell);
        });
    }

    pub(super) fn while_loop(&mut self, wanted: bool, condition: &List, body: &List) {
        self.in_loop(|shell| {
            shell.repeat(|shell| {
                let status = shell.state.status;
                shell.testing(true, |shell| shell.list(condition));
                let go_on = shell
                    .state
                    .status
                    .succeeded()
                    .map(|outcome| outcome == wanted);
                shell.leave_unless(go_on, status);
                shell.round(body);
                go_on
            });
        });
    }

    pub(super) fn count_loop(&mut self, [start, test, step]: &[Word; 3], body: &List) {
        self.arithmetic_word(start);
        self.in_loop(|shell| {
            shell.repeat(|shell| {
                let test = shell.expand_text(test);
                let go_on = if test.raw().trim().is_empty() {
                    Some(true)
                } else {
                    shell.arithmetic(test.raw()).map(|n| n != 0)
                };
                shell.leave_unless(go_on, shell.state.status);
                shell.round(body);
                if shell.running() {
                    shell.arithmetic_word(step);
                }
                go_on
            });
        });
    }

    pub(super) fn for_loop(&mut self, name: &Rc<str>, words: Option<&[Word]>, body: &List) {
        let items = match words {
            Some(words) => self.expand_list(words.iter()),
            None => self.state.args.to_vec(),
        };
        self.in_loop(|shell| {
            let escapes = shell.escapes();
            for (index, item) in items.iter().enumerate() {
                if !shell.spend(1) {
                    return;
                }
                let retrying = shell.escapes() != escapes
                    && items.len() - index > FEW_ITEMS
                    && item.raw().parse::<i64>().is_ok();
                if retrying || (!item.certain && item.known().is_none()) {
                    let item = if retrying {
                        item.with_text(crate::Text::unknown_variable(name))
                    } else {
                        item.clone()
                    };
                    shell.any_number_of_rounds(name, item, body, !retrying);
                    if retrying {
                        return;
                    }
                    continue;
                }
                let mut skipped = super::Waiting::default();
                if !item.certain {
                    shell.state.status = Status::Unknown;
                    shell.keep_if(true, &mut skipped);
                    if let Some(state) = &mut skipped.state {
                        state.status = Status::OK;
                    }
                }
                shell.set_loop_variable(name, item.clone());
                shell.round(body);
                shell.rejoin(skipped);
            }
        });
    }

    fn set_loop_variable(&mut self, name: &Rc<str>, mut item: crate::Value) {
        item.certain = true;
        self.set(name, Data::Scalar(item));
    }

    /// Follows the body for an item that may stand for none or many.
    fn any_number_of_rounds(
        &mut self,
        name: &Rc<str>,
        item: crate::Value,
        body: &List,
        recorded: bool,
    ) {
        self.set_loop_variable(name, item.clone());
        let mut over = super::Waiting::default();
        self.settle(recorded, |shell| {
            let staying = shell.fork();
            shell.park(&mut over);
            shell.resume(staying);
            shell.set_loop_variable(name, item.clone());
            shell.round(body);
        });
        self.rejoin(over);
    }
}
