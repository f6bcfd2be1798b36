//! Other programs and other scripts: external commands, `bash`, `source` and `eval`.

use std::cell::RefCell;
use std::rc::Rc;

use super::redirect::Sink;
use super::simple::Saved;
use super::state::Options;
use super::variables::{Data, Variable};
use super::{Process, Shell};
use crate::files::Located;
use crate::host::{Next, PathKind};
use crate::recent::Recent;
use crate::syntax::{Script, is_name};
use crate::text::Text;
use crate::transcript::{Command, EventKind, Status};
use crate::value::Value;

thread_local! {
 static SCRIPTS: RefCell<Recent<Script>> = RefCell::default();
}

impl Shell<'_> {
    pub(super) fn program(&mut self, mut argv: Vec<Value>) {
        let mut saved = Saved::new();
        let skipped = self.take_off_wrappers(&argv, &mut saved);
        argv.drain(..skipped);
        let stdin = self.state.input.clone();
        let env = self.environment();
        let background = self.background;
        let mut command = Command {
            argv: argv.into(),
            stdin,
            env,
            background,
            in_job: self.in_job,
            entered: false,
            cwd: self.state.cwd.clone(),
            files: self.state.files.clone(),
        };
        let next = self.host.next(&command);
        let remote = if next == Next::Follow {
            self.remote(&command)
        } else {
            None
        };
        command.entered = remote.is_some();
        self.sleeps += u32::from(command.program() == "sleep");
        // The effects need the words after the event has taken the command.
        let argv = if next == Next::Follow && has_effects(&command) {
            Some(command.argv.clone())
        } else {
            None
        };
        let label = if self.sink == Sink::Captured {
            Some(Text::unknown(&format!("$({})", command.program())))
        } else {
            None
        };
        self.emit(EventKind::Command(Rc::new(command)));
        if let Some(remote) = remote {
            self.deeper(|shell| shell.follow_remote(remote));
        }
        match argv.and_then(|argv| self.effects(&argv)) {
            Some(status) => self.state.status = status,
            None => {
                if let Some(label) = label {
                    self.print(&self.value(label));
                }
                self.state.status = Status::Unknown;
            }
        }
        self.restore(saved);
        if next == Next::Stop {
            self.stop();
        }
    }

    /// Ends the run if nothing is in doubt, or else just this branch.
    fn stop(&mut self) {
        if self.certain() {
            self.limit
                .get_or_insert(crate::Ending::Finished(Status::Unknown));
        }
        self.leave(Status::Unknown);
    }

    /// Applies what `env` sets, and returns how many words come before the real program.
    fn take_off_wrappers(&mut self, argv: &[Value], saved: &mut Saved) -> usize {
        let mut at = 0;
        let mut wrapped = false;
        while let [word, next, ..] = &argv[at..] {
            let setting = if wrapped {
                word.text
                    .split_once('=')
                    .filter(|(name, _)| is_name(name.raw()))
            } else {
                None
            };
            match (word.raw(), setting) {
                ("env" | "/usr/bin/env" | "nohup" | "setsid" | "sudo", _) => wrapped = true,
                (_, Some((name, value))) => {
                    let line = self.place.line;
                    if word.origin.file == self.place.file {
                        self.place.line = word.origin.line;
                    }
                    let data = if word.certain {
                        Data::Scalar(word.with_text(value))
                    } else {
                        Data::Unknown
                    };
                    self.export_for_command(&name.raw().into(), data, saved);
                    self.place.line = line;
                }
                ("-u", _) if wrapped && at + 2 < argv.len() => {
                    self.export_for_command(&next.raw().into(), Data::Unset, saved);
                    at += 1;
                }
                (flag, _) if wrapped && flag.starts_with('-') => {}
                _ => break,
            }
            at += 1;
        }
        at
    }

    /// `None` if the program's output and status are not known.
    fn effects(&mut self, argv: &[Value]) -> Option<Status> {
        let (program, args) = argv.split_first()?;
        match crate::path::base_name(program.raw()) {
            "bash" | "sh" => self.deeper(|shell| shell.bash(args))?,
            "python" | "python3" => self.python(args),
            "awk" => self.awk(args),
            name if name.ends_with(".sh") => self.deeper(|shell| shell.bash(argv))?,
            name => self
                .file_tool(name, args)
                .or_else(|| self.text_tool(name, args)),
        }
    }

    pub(super) fn bash(&mut self, args: &[Value]) -> Option<Status> {
        let is_flag = |arg: &Value| arg.raw().starts_with('-');
        let mut at = 0;
        while let Some(flag) = args.get(at).filter(|arg| is_flag(arg)) {
            at += 1 + usize::from(flag.raw().ends_with('o'));
        }
        let (flags, rest) = args.split_at_checked(at)?;
        let has = |letter| {
            flags.iter().any(|flag| {
                is_flag(flag) && !flag.raw().starts_with("--") && flag.raw().contains(letter)
            })
        };
        let (script, name, args) = match rest {
            _ if has('n') => return None,
            [text, rest @ ..] if has('c') => (
                self.parse(text)?,
                rest.first().map_or("bash".into(), |name| name.text.clone()),
                rest.get(1..).unwrap_or_default(),
            ),
            [path, args @ ..] if !has('s') => match self.locate(&path.text).1 {
                file if file.entry == PathKind::Absent && path.raw().contains('/') => {
                    return Some(Status::Code(127));
                }
                file => (self.load(&file)?, path.text.clone(), args),
            },
            _ => {
                let text = self.state.input.take()?;
                (self.parse(&text)?, "bash".into(), rest)
            }
        };
        self.child(&script, name, flags, args);
        Some(self.state.status)
    }

    /// Follows a script in a new shell, which sees only what is exported.
    fn child(&mut self, script: &Script, name: Text, mut flags: &[Value], args: &[Value]) {
        let outer = std::mem::replace(
            &mut self.process,
            Process {
                name: name.clone(),
                sources: Vec::new(),
            },
        );
        let tested = std::mem::take(&mut self.tested);
        let calls = std::mem::take(&mut self.calls);
        self.subshell(|shell| {
            let variables = std::mem::take(&mut shell.state.variables);
            let functions = std::mem::take(&mut shell.state.functions);
            for (name, variable) in variables
                .iter()
                .filter(|(_, variable)| variable.affects_environment())
            {
                let data = if variable.exported
                    && !matches!(variable.data, Data::List(_) | Data::Map(_))
                {
                    variable.data.clone()
                } else {
                    Data::Unset
                };
                let passed = Variable {
                    data,
                    scope: 0,
                    place: variable.place.clone(),
                    read: true.into(),
                    ..**variable
                };
                shell.state.variables.put(name, Some(Rc::new(passed)));
            }
            for (name, function) in functions.iter().filter(|(_, function)| function.exported) {
                shell.state.functions.put(name, Some(function.clone()));
            }
            shell.spend(variables.iter().count() + functions.iter().count());
            shell.state.options = Options::default();
            shell.state.args = Rc::new(args.to_vec());
            shell.state.status = Status::OK;
            while let Some((flag, rest)) = flags.split_first() {
                flags = if flag.raw().starts_with("--") {
                    rest
                } else {
                    shell.set_flags(flag.raw(), rest)
                };
            }
            shell.enter(None, &script.name, &name, |shell| shell.list(&script.body));
        });
        self.process = outer;
        self.tested = tested;
        self.calls = calls;
    }

    /// Reads text as a script that stands where the text was written.
    fn parse(&mut self, text: &Value) -> Option<Rc<Script>> {
        if text.text.is_empty().is_none() || !self.spend(text.raw().len() / 4) {
            return None;
        }
        SCRIPTS.with_borrow_mut(|recent| recent.get(text, |text| Script::parse_value(text).ok()))
    }

    pub(super) fn load(&mut self, file: &Located) -> Option<Rc<Script>> {
        match (&file.contents, &file.source) {
            (Some(contents), _) => self.parse(contents),
            (_, Some(source)) if file.entry == PathKind::File => self.host.script(source),
            _ => None,
        }
    }

    pub(super) fn source(&mut self, args: &[Value]) {
        let Some((name, args)) = args.split_first() else {
            return self.state.status = Status::Code(2);
        };
        let (path, file) = self.locate(&name.text);
        let script = self.load(&file);
        self.state.status = if file.entry == PathKind::Absent {
            Status::Code(1)
        } else {
            Status::Unknown
        };
        // These only put a virtual environment or a tool on the path.
        let is_tool = ["/activate", "/env"]
            .iter()
            .any(|end| path.known_suffix().ends_with(end));
        if script.is_none() && file.entry != PathKind::Absent && !is_tool {
            self.lose_sight();
        }
        self.emit(EventKind::Source {
            path,
            file: Box::new(file),
            followed: script.is_some(),
        });
        let Some(script) = script else { return };
        let outer_args = if args.is_empty() {
            None
        } else {
            Some(std::mem::replace(
                &mut self.state.args,
                Rc::new(args.to_vec()),
            ))
        };
        self.state.status = Status::OK;
        self.enter(None, &script.name, &name.text, |shell| {
            shell.list(&script.body)
        });
        if let Some(args) = outer_args {
            self.state.args = args;
        }
    }

    pub(super) fn eval(&mut self, args: &[Value]) {
        let text = self.join(args, " ");
        let Some(script) = self.parse(&text) else {
            self.emit(EventKind::Opaque);
            self.lose_sight();
            return self.state.status = Status::Unknown;
        };
        let place = self.place.clone();
        self.place.file = script.name.clone();
        self.state.status = Status::OK;
        self.list(&script.body);
        self.place = place;
    }
}

fn has_effects(command: &Command) -> bool {
    let program = command.program();
    program.ends_with(".sh")
        || super::text_tools::PROGRAMS.contains(&program)
        || super::interpreters::PROGRAMS.contains(&program)
        || matches!(
            program,
            "bash"
                | "sh"
                | "mkdir"
                | "rm"
                | "rmdir"
                | "touch"
                | "cp"
                | "mv"
                | "ln"
                | "rsync"
                | "install"
                | "git"
        )
}
