//! What `mkdir`, `cp`, `git clone` and their kin do to the virtual file system.

use super::Shell;
use crate::files::ChangeKind;
use crate::host::PathKind;
use crate::path;
use crate::text::Text;
use crate::transcript::Status;
use crate::value::Value;

/// A command's arguments, told apart.
struct Arguments<'a> {
    flags: Vec<&'a str>,
    operands: Vec<&'a Text>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists the flags that take the next word.
    fn read(args: &'a [Value], valued: &[&str]) -> Self {
        let mut flags = Vec::new();
        let mut operands = Vec::new();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if !arg.raw().starts_with('-') {
                operands.push(&arg.text);
                continue;
            }
            flags.push(arg.raw());
            if valued.contains(&arg.raw()) {
                args.next();
            }
        }
        Self { flags, operands }
    }

    fn has(&self, short: char, long: &str) -> bool {
        self.flags.iter().any(|flag| match flag.strip_prefix("--") {
            Some(name) => name == long,
            None => flag.contains(short),
        })
    }
}

impl Shell<'_> {
    /// Applies a program's effect on files, if it is one that is understood, and returns its status.
    pub(super) fn file_tool(&mut self, program: &str, args: &[Value]) -> Option<Status> {
        match program {
            "mkdir" => self.change_each(args, &["-m"], &ChangeKind::Directory),
            "rm" | "rmdir" => self.change_each(args, &[], &ChangeKind::Removed),
            "touch" => self.change_each(args, &[], &ChangeKind::Written(None)),
            "cp" | "mv" | "ln" | "rsync" | "install" => return Some(self.copy(program, args)),
            "git" => return self.git(args),
            _ => return None,
        }
        Some(Status::Unknown)
    }

    fn change_each(&mut self, args: &[Value], valued: &[&str], kind: &ChangeKind) {
        for operand in Arguments::read(args, valued).operands {
            if !operand.is("") {
                self.change(self.absolute(operand), kind.clone());
            }
        }
    }

    /// Getting a checkout is taken to succeed, since nothing after it makes sense otherwise.
    fn git(&mut self, args: &[Value]) -> Option<Status> {
        let args = Arguments::read(
            args,
            &[
                "-b",
                "--branch",
                "--depth",
                "-c",
                "-C",
                "--origin",
                "-o",
                "--reference",
                "--filter",
            ],
        );
        let directory = match args.operands.as_slice() {
            [verb, _, directory] if verb.is("clone") => (*directory).clone(),
            [verb, directory] if verb.is("init") => (*directory).clone(),
            [verb, url] if verb.is("clone") => {
                Text::from_raw(path::base_name(url.raw()).trim_end_matches(".git"))
            }
            [verb, ..] if verb.is("fetch") || verb.is("checkout") => return Some(Status::OK),
            _ => return None,
        };
        self.change(self.absolute(&directory), ChangeKind::Clone);
        Some(Status::OK)
    }

    fn copy(&mut self, program: &str, args: &[Value]) -> Status {
        let args = Arguments::read(args, &["-m", "--exclude", "--include"]);
        if program != "rsync" && args.has('t', "target-directory") {
            return Status::Unknown;
        }
        let Some((target, sources)) = args.operands.split_last() else {
            return Status::Unknown;
        };
        let (destination, existing) = self.locate(target);
        let mut status = Status::Unknown;
        for source in sources {
            let from = match program {
                "ln" if args.has('s', "symbolic")
                    && source
                        .raw()
                        .starts_with(|c| c != '/' && c != crate::text::HOLE) =>
                {
                    Text::from_raw(&path::absolute(
                        path::dir_name(destination.raw()),
                        source.raw(),
                    ))
                }
                _ => self.absolute(source),
            };
            let copied = self.locate(&from).1.entry;
            if copied == PathKind::Absent && program != "ln" {
                status = Status::Code(1);
            }
            let contents_only =
                source.raw().ends_with("/.") || (program == "rsync" && source.raw().ends_with('/'));
            let is_directory = existing.entry == PathKind::Directory
                || sources.len() > 1
                || (target.raw().ends_with('/')
                    && (existing.entry != PathKind::Absent || copied != PathKind::Directory));
            let inside = is_directory && !contents_only && !args.has('T', "no-target-directory");
            let name = if inside {
                path::base_name(from.raw())
            } else {
                ""
            };
            self.change(
                Text::from_raw(&path::absolute(destination.raw(), name)),
                ChangeKind::Copy(from.clone()),
            );
            if program == "mv" {
                self.change(from, ChangeKind::Removed);
            }
        }
        status
    }
}
