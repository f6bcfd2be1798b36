//! What `srun`, `sbatch` and `docker run` show a script: variables, mounts and a working directory.

use sweepcheck_shell::{Command, Exported, Place, Text, Value};

use super::options::name_and_value;

pub(super) struct Container {
    /// Where it is started.
    pub place: Place,
    /// The variables that it is given values for.
    pub variables: Vec<Exported>,
    /// The variables that it takes from outside; `None` is all.
    passed: Option<Vec<String>>,
    /// It may be given further variables, as from a file.
    pub open: bool,
    /// Directories outside, and where they are inside.
    pub mounts: Vec<(Text, Text)>,
    pub workdir: Option<Text>,
}

impl Container {
    /// Reads the options before the script, if the command is one that starts it elsewhere.
    pub fn read(command: &Command, options: &[Value]) -> Option<Self> {
        let passed = match command.program() {
            "srun" | "sbatch" | "salloc" => None,
            "docker" | "podman" => Some(Vec::new()),
            _ => return None,
        };
        let place = command.argv[0].origin.clone();
        // `docker exec` enters a container that an earlier command set up.
        let open = options.iter().any(|word| word.text.is("exec"));
        let mut container =
            Self { place, variables: Vec::new(), passed, open, mounts: Vec::new(), workdir: None };
        let mut words = options.iter();
        while let Some(word) = words.next() {
            container.open |= !word.certain || word.text.hides_flags();
            let (flag, joined) = name_and_value(&word.text);
            let mut value =
                || joined.clone().or_else(|| words.next().map(|word| word.text.clone())).unwrap_or_default();
            match flag.known().unwrap_or_default() {
                "-e" | "--env" => container.give(&value(), &word.origin),
                "--export" => container.export(&value(), &word.origin),
                "--env-file" | "--export-file" => container.open = true,
                "-v" | "--volume" | "--container-mounts" => container.mount(&value()),
                "-w" | "--workdir" | "--container-workdir" => {
                    container.workdir = Some(value().absolute(&"/".into()))
                }
                _ => {}
            }
        }
        Some(container)
    }

    fn export(&mut self, list: &Text, place: &Place) {
        let passes_all = list.split(',').any(|item| item.is("ALL"));
        self.passed = if passes_all { None } else { Some(Vec::new()) };
        for item in list.split(',') {
            self.give(&item, place);
        }
    }

    /// Takes `NAME` or `NAME=value`.
    fn give(&mut self, item: &Text, place: &Place) {
        let (name, value) = name_and_value(item);
        match (name.known(), value) {
            (None, _) => self.open = true,
            (Some(name), None) => {
                if let Some(passed) = &mut self.passed {
                    passed.push(name.to_owned());
                }
            }
            (Some(name), value) => {
                self.variables.push(Exported { name: name.into(), value, place: place.clone() })
            }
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
        self.passed.as_ref().is_none_or(|passed| passed.iter().any(|own| own == name))
    }
}
