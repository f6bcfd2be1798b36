//! What `srun`, `sbatch` and `docker run` show a command: variables, mounts and a working directory.

use crate::text::Text;
use crate::transcript::{Command, Exported};
use crate::value::{Place, Value};

/// The options of Docker that take no value.
const DOCKER_SWITCHES: [&str; 12] = [
    "-d",
    "-i",
    "-t",
    "-P",
    "--detach",
    "--init",
    "--interactive",
    "--oom-kill-disable",
    "--privileged",
    "--read-only",
    "--rm",
    "--tty",
];

/// The same for Slurm and its container plug-in.
const SLURM_SWITCHES: [&str; 22] = [
    "-K",
    "-O",
    "-Q",
    "-l",
    "-s",
    "-u",
    "-v",
    "--container-entrypoint",
    "--container-mount-home",
    "--container-remap-root",
    "--container-writable",
    "--exact",
    "--exclusive",
    "--kill-on-bad-exit",
    "--label",
    "--overlap",
    "--oversubscribe",
    "--parsable",
    "--pty",
    "--requeue",
    "--unbuffered",
    "--wait",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runtime {
    Slurm,
    Docker,
}

/// The surroundings that a command's options set up for another command.
pub struct Container {
    /// Where it is started.
    pub place: Place,
    /// The variables that it is given values for.
    pub variables: Vec<Exported>,
    /// Directories outside, and where they are inside.
    pub mounts: Vec<(Text, Text)>,
    pub workdir: Option<Text>,
    pub(crate) runtime: Runtime,
    /// The variables that it takes from outside; `None` is all.
    pub(crate) passed: Option<Vec<String>>,
    /// It is given variables whose names are unknown.
    pub(crate) open: bool,
    pub(crate) env_files: Vec<Text>,
    has_unknown_options: bool,
    pub(crate) entrypoint: Option<Text>,
    pub(crate) nodes: Option<Text>,
    pub(crate) tasks: Option<Text>,
}

impl Container {
    /// Reads the options of a command, if it is one that starts another elsewhere.
    pub fn read(command: &Command, options: &[Value]) -> Option<Self> {
        let runtime = Runtime::of(command)?;
        let mut container = Self {
            place: command.argv[0].origin.clone(),
            variables: Vec::new(),
            mounts: Vec::new(),
            workdir: None,
            runtime,
            passed: if runtime == Runtime::Slurm {
                None
            } else {
                Some(Vec::new())
            },
            // `docker exec` enters a container that an earlier command set up.
            open: options.iter().any(|word| word.text.is("exec")),
            env_files: Vec::new(),
            has_unknown_options: options
                .iter()
                .any(|word| !word.certain || word.text.hides_flags()),
            entrypoint: None,
            nodes: None,
            tasks: None,
        };
        for (index, word) in options.iter().enumerate() {
            let (flag, joined) = word.text.name_and_value();
            let value = joined
                .map(|text| word.with_text(text))
                .or(options.get(index + 1).cloned());
            if let (Some(flag), Some(value)) = (flag.known(), value) {
                container.take(flag, &value);
            }
        }
        Some(container)
    }

    /// The surroundings of the command that this one starts, and that command's words.
    pub(crate) fn started_by(command: &Command) -> Option<(Self, Vec<Value>)> {
        let argv = &command.argv;
        let start = match Runtime::of(command)? {
            Runtime::Slurm => end_of_options(argv, 1, &SLURM_SWITCHES)?,
            // The image comes between the options and the command.
            Runtime::Docker if argv.get(1)?.text.is("run") => {
                end_of_options(argv, 2, &DOCKER_SWITCHES)? + 1
            }
            Runtime::Docker => return None,
        };
        let container = Self::read(command, &argv[..start])?;
        let mut words = argv[start..].to_vec();
        if let Some(program) = container
            .entrypoint
            .as_ref()
            .filter(|program| !program.is(""))
        {
            words.insert(0, argv[0].with_text(program.clone()));
        }
        // Options alone are for the image's own program.
        if words.first()?.raw().starts_with('-') {
            None
        } else {
            Some((container, words))
        }
    }

    fn take(&mut self, flag: &str, value: &Value) {
        let text = &value.text;
        match (self.runtime, flag) {
            (Runtime::Docker, "-e" | "--env") => self.give(value),
            (Runtime::Docker, "--entrypoint") => self.entrypoint = Some(text.clone()),
            (Runtime::Docker, "--env-file") => self.env_files.push(text.clone()),
            (Runtime::Docker, "-v" | "--volume") | (Runtime::Slurm, "--container-mounts") => {
                self.mount(text)
            }
            (Runtime::Docker, "-w" | "--workdir") | (Runtime::Slurm, "--container-workdir") => {
                self.workdir = Some(text.absolute(&"/".into()));
            }
            (Runtime::Slurm, "--export") => self.export(value),
            (Runtime::Slurm, "--export-file") => self.open = true,
            (Runtime::Slurm, "-N" | "--nodes") => self.nodes = Some(text.clone()),
            (Runtime::Slurm, "-n" | "--ntasks") => self.tasks = Some(text.clone()),
            _ => {}
        }
    }

    fn export(&mut self, list: &Value) {
        let passes_all = list.text.split(',').any(|item| item.is("ALL"));
        self.passed = if passes_all { None } else { Some(Vec::new()) };
        for item in list.text.split(',') {
            self.give(&list.with_text(item));
        }
    }

    /// Takes `NAME` or `NAME=value`.
    pub(crate) fn give(&mut self, item: &Value) {
        let (name, mut value) = item.text.name_and_value();
        let Some(name) = name.known() else {
            return self.open = true;
        };
        if !item.certain {
            value = Some(Text::unknown_variable(name));
        }
        if value.is_some() {
            let place = item.origin.clone();
            self.variables.push(Exported {
                name: name.into(),
                value,
                origin: place.clone(),
                place,
            });
        } else if let Some(passed) = &mut self.passed {
            passed.push(name.to_owned());
        }
    }

    fn mount(&mut self, list: &Text) {
        let root = "/".into();
        for mount in list.split(',') {
            let mut ends = mount.split(':').map(|path| path.absolute(&root));
            self.mounts.extend(ends.next().zip(ends.next()));
        }
    }

    pub fn sets(&self, name: &str) -> Option<&Exported> {
        self.variables.iter().rfind(|var| &*var.name == name)
    }

    pub fn passes(&self, name: &str) -> bool {
        self.passed
            .as_ref()
            .is_none_or(|passed| passed.iter().any(|own| own == name))
    }

    /// Whether it may be given further variables, as from a file.
    pub fn may_set_more(&self) -> bool {
        self.open || self.has_unknown_options || !self.env_files.is_empty()
    }
}

impl Runtime {
    fn of(command: &Command) -> Option<Self> {
        match command.program() {
            "srun" | "sbatch" | "salloc" => Some(Self::Slurm),
            "docker" | "podman" => Some(Self::Docker),
            // Scripts choose on each node between `docker`, `sudo docker` and a wrapper of it.
            "" if looks_like_docker(&command.argv) => Some(Self::Docker),
            _ => None,
        }
    }
}

fn looks_like_docker(argv: &[Value]) -> bool {
    argv.get(1).is_some_and(|word| word.text.is("run"))
        && argv
            .iter()
            .any(|word| word.text.is("-v") || word.text.is("-e"))
}

/// The index of the first word from `at` on that is neither an option nor an option's value.
fn end_of_options(argv: &[Value], mut at: usize, switches: &[&str]) -> Option<usize> {
    let may_be_option = |word: &Value| {
        !word.certain || word.raw().starts_with('-') || word.text.known_prefix().is_empty()
    };
    loop {
        let word = argv.get(at)?;
        let raw = word.raw();
        if !word.certain || word.text.hides_flags() {
            at += 1;
        } else if raw.starts_with('-') {
            let is_whole = raw.contains('=')
                || raw.starts_with("--no-")
                || switches.contains(&raw)
                || (!raw.starts_with("--") && raw.len() > 2);
            at += if is_whole { 1 } else { 2 };
        } else if may_be_option(word) && argv.get(at + 1).is_some_and(may_be_option) {
            at += 1;
        } else {
            return Some(at);
        }
    }
}
