//! The commands that Bash runs itself.

use std::rc::Rc;

use super::Shell;
use super::test::all;
use crate::host::PathKind;
use crate::text::Text;
use crate::transcript::{ExitCause, Status};
use crate::value::Value;

impl Shell<'_> {
    /// `None` if `name` is not a builtin.
    pub(super) fn builtin(&mut self, name: &str, args: &[Value]) -> Option<Status> {
        match name {
            ":" | "true" | "trap" | "ulimit" | "umask" | "disown" | "hash" | "alias" => {}
            "false" => return Some(Status::Code(1)),
            "wait" | "kill" => return Some(Status::Unknown),
            "[" => {
                return Some(match args.split_last() {
                    Some((last, args)) if last.text.is("]") => self.test(args),
                    _ => Status::Code(2),
                });
            }
            "test" => return Some(self.test(args)),
            "echo" => self.echo(args),
            "printf" => self.printf(args),
            "pwd" => self.print_line(self.state.cwd.clone().raw()),
            "cd" | "pushd" | "popd" => return Some(self.change_directory(args)),
            "set" => self.set_options(args),
            "shopt" => self.shopt(args),
            "shift" => return Some(self.shift(args)),
            "unset" => self.unset(args),
            "read" => return Some(self.read(args)),
            "mapfile" | "readarray" => self.mapfile(args),
            "getopts" => return Some(self.getopts(args)),
            "let" => {
                return Some(Status::of(
                    args.iter()
                        .fold(None, |_, arg| self.arithmetic(arg.raw()))
                        .map(|number| number != 0),
                ));
            }
            "exit" => self.exit(self.status_argument(args), ExitCause::Exit),
            "return" => return Some(self.return_from_call(args)),
            "break" | "continue" => {
                self.state.status = Status::OK;
                self.jump(
                    args.first()
                        .and_then(|levels| levels.raw().parse().ok())
                        .unwrap_or(1),
                    name == "continue",
                );
            }
            "source" | "." | "eval" | "exec" | "command" | "builtin" | "type" => {
                self.deeper(|shell| shell.run_other(name, args));
                return Some(self.state.status);
            }
            _ => return None,
        }
        Some(Status::OK)
    }

    /// The builtins that run something else, and leave its status.
    fn run_other(&mut self, name: &str, args: &[Value]) {
        let only_asks = name == "type"
            || args
                .first()
                .is_some_and(|flag| flag.raw().eq_ignore_ascii_case("-v"));
        match name {
            "source" | "." => self.source(args),
            "eval" => self.eval(args),
            _ if args.is_empty() => self.state.status = Status::OK,
            "exec" => {
                self.program(args.to_vec());
                self.leave(self.state.status);
            }
            _ if only_asks => {
                let names = args.iter().filter(|arg| !arg.raw().starts_with('-'));
                let defined =
                    all(names.map(|name| self.state.functions.get(name.raw()).map(|_| true)));
                self.print(&self.value(Text::unknown(&format!("$({name})"))));
                self.state.status = Status::of(defined);
            }
            _ => self.run_builtin_or_program(args.to_vec()),
        }
    }

    fn status_argument(&self, args: &[Value]) -> Status {
        let Some(code) = args.first() else {
            return self.state.status;
        };
        match code.raw().parse::<i64>() {
            Ok(code) => Status::Code(code as u8),
            Err(_) => Status::Unknown,
        }
    }

    fn return_from_call(&mut self, args: &[Value]) -> Status {
        self.state.status = self.status_argument(args);
        // The caller is about to exit, so this branch need not blur what the others know.
        let is_fatal = self.state.options.errexit
            && !self.tested
            && self.state.status.succeeded() == Some(false);
        if is_fatal && !self.certain() && !self.calls.is_empty() {
            self.exit(self.state.status, ExitCause::Errexit);
            return self.state.status;
        }
        let Some(mut call) = self.calls.pop() else {
            return Status::Code(2);
        };
        self.park(&mut call.returns);
        self.calls.push(call);
        self.state.status
    }

    fn change_directory(&mut self, args: &[Value]) -> Status {
        let unknown = || Text::unknown_variable("OLDPWD");
        let target = match args.iter().find(|arg| !arg.raw().starts_with('-')) {
            Some(target) => target.text.clone(),
            None => self.state.previous_cwd.take().unwrap_or_else(unknown),
        };
        if target.is("") {
            return Status::OK;
        }
        let (path, directory) = self.locate(&target);
        if matches!(directory.entry, PathKind::Absent | PathKind::File) {
            return Status::Code(1);
        }
        // A directory that cannot be seen is taken to be there: scripts go on as if it were.
        self.state.previous_cwd = Some(std::mem::replace(&mut self.state.cwd, path));
        Status::OK
    }

    fn set_options(&mut self, args: &[Value]) {
        let mut rest = args;
        while let Some((flags, after)) = rest
            .split_first()
            .filter(|(flags, _)| flags.raw().starts_with(['-', '+']))
        {
            rest = after;
            if flags.text.is("--") {
                self.state.args = Rc::new(rest.to_vec());
                return;
            }
            rest = self.set_flags(flags.raw(), rest);
        }
        if !rest.is_empty() {
            self.state.args = Rc::new(rest.to_vec());
        }
    }

    /// Applies a word such as `-euo`, and returns the arguments that it did not take.
    pub(super) fn set_flags<'a>(&mut self, flags: &str, mut rest: &'a [Value]) -> &'a [Value] {
        for flag in flags.chars().skip(1) {
            let name = if flag == 'o' {
                rest.split_off_first().map_or("", Value::raw)
            } else {
                ""
            };
            let options = &mut self.state.options;
            let option = match (flag, name) {
                ('e', _) | (_, "errexit") => &mut options.errexit,
                ('u', _) | (_, "nounset") => &mut options.nounset,
                ('a', _) | (_, "allexport") => &mut options.allexport,
                ('f', _) | (_, "noglob") => &mut options.noglob,
                (_, "pipefail") => &mut options.pipefail,
                _ => continue,
            };
            *option = flags.starts_with('-');
        }
        rest
    }

    fn shopt(&mut self, args: &[Value]) {
        if let [flag, names @ ..] = args
            && matches!(flag.raw(), "-s" | "-u")
            && names.iter().any(|name| name.text.is("nullglob"))
        {
            self.state.options.nullglob = flag.text.is("-s");
        }
    }

    fn shift(&mut self, args: &[Value]) -> Status {
        let count = match args.first() {
            Some(count) => count.raw().parse::<usize>().ok(),
            None => Some(1),
        };
        let own = self.state.args.clone();
        self.spend(own.len() / 16);
        let (rest, status) =
            match count.filter(|count| own.iter().take(*count).all(|arg| arg.certain)) {
                Some(count) if count > own.len() => return Status::Code(1),
                Some(count) => (own[count..].to_vec(), Status::OK),
                None => (
                    vec![self.value(Text::unknown("$…")).doubted()],
                    Status::Unknown,
                ),
            };
        self.state.args = Rc::new(rest);
        status
    }

    fn getopts(&mut self, args: &[Value]) -> Status {
        if args.len() == 2 && self.state.args.is_empty() {
            return Status::Code(1);
        }
        for name in args
            .get(1)
            .and_then(Value::known)
            .into_iter()
            .chain(["OPTARG", "OPTIND"])
        {
            self.set_unknown(&name.into());
        }
        Status::Unknown
    }
}
