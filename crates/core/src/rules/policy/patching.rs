//! Tells, from what a script does, where it changes the installed serving stack.

use sweepcheck_shell::{Command, Event, EventKind, Value};

use crate::Place;
use crate::resolve::launcher::{self, ScriptRun};
use crate::store::Snapshot;

/// Where images keep their Python packages and their engines' sources.
const INSTALLED: [&str; 7] = [
    "site-packages",
    "dist-packages",
    "/sgl-workspace",
    "/vllm-workspace/vllm",
    "/app/atom",
    "/app/aiter",
    "/app/vllm",
];
/// The packages of the serving stack, with `_` for `-`.
const STACK: [&str; 12] = [
    "vllm",
    "sglang",
    "sgl_kernel",
    "tensorrt_llm",
    "atom",
    "aiter",
    "amd_aiter",
    "flashinfer",
    "flashinfer_python",
    "deep_ep",
    "deep_gemm",
    "lmcache",
];
/// The benchmark's and the evals' own tools, which may be patched.
const HARNESS: [&str; 6] = [
    "lm_eval",
    "lm-eval",
    "aiperf",
    "swebench",
    "bench_serving",
    "vllm/benchmarks",
];

/// The programs that are looked at, besides Python and pip.
const WRITERS: [&str; 13] = [
    "uv", "patch", "git", "sed", "perl", "cp", "mv", "ln", "install", "rsync", "tee", "curl",
    "wget",
];

pub(super) struct Patch {
    /// The command, then the calls that lead to it.
    pub places: Vec<Place>,
    /// As a clause: "`sed -i` edits the installed engine".
    pub what: String,
    /// It is plainly one of the kinds that the checklist lists.
    pub plain: bool,
}

pub(super) fn patches(run: &ScriptRun, snapshot: &Snapshot) -> Vec<Patch> {
    let is_harness = |name: &str| {
        ["eval", "aiperf", "swebench"]
            .iter()
            .any(|tool| name.contains(tool))
    };
    // Whether the package that Python was last asked to locate is one of the stack.
    let mut located = false;
    let patch = |event: &Event| {
        let (what, plain) = match &event.kind {
            EventKind::Command(command) => {
                located = locates_stack(command).unwrap_or(located);
                judge(command, run, snapshot, located)?
            }
            EventKind::Write { path, .. } => written(&path.to_string(), "a redirection", located)?,
            _ => return None,
        };
        let in_harness = event
            .frames()
            .filter_map(|frame| frame.function.as_deref())
            .any(is_harness);
        if in_harness {
            return None;
        }
        Some(Patch {
            places: event.places().map(launcher::place).collect(),
            what,
            plain,
        })
    };
    run.transcript.events.iter().filter_map(patch).collect()
}

/// `None` unless the command is Python that looks for where a package is installed.
fn locates_stack(command: &Command) -> Option<bool> {
    if !command.program().starts_with("python") {
        return None;
    }
    let words = command.argv.iter().chain(&command.stdin);
    let code: String = words.map(|word| format!("{}\n", word.text)).collect();
    if !finds_package(&code) {
        return None;
    }
    Some(names_stack(&code) && !HARNESS.iter().any(|tool| code.contains(tool)))
}

fn finds_package(code: &str) -> bool {
    [
        "find_spec(",
        ".__file__",
        ".__path__",
        "getsourcefile(",
        "getfile(",
    ]
    .iter()
    .any(|call| code.contains(call))
}

fn judge(
    command: &Command,
    run: &ScriptRun,
    snapshot: &Snapshot,
    located: bool,
) -> Option<(String, bool)> {
    if !["python", "pip"]
        .iter()
        .any(|name| command.program().starts_with(name))
        && !WRITERS.contains(&command.program())
    {
        return None;
    }
    let words: Vec<String> = command
        .argv
        .iter()
        .map(|word| word.text.to_string())
        .collect();
    let program = command.program();
    let arguments = &words[1..];
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(&word.as_str()));
    let cwd = command.cwd.to_string();
    let written = |path: &str, by: &str| written(path, by, located);
    match program {
        _ if has(&["install"]) && (program.starts_with("pip") || has(&["pip"])) => {
            installs(arguments, &cwd)
        }
        "patch" | "git" if program == "patch" || has(&["apply", "am", "cherry-pick"]) => {
            let of_harness = HARNESS
                .iter()
                .any(|tool| cwd.contains(tool) || words.iter().any(|word| word.contains(tool)));
            if of_harness || has(&["--dry-run", "--check"]) {
                return None;
            }
            Some((format!("`{program}` applies a patch"), true))
        }
        "git" if has(&["checkout", "pull", "reset"]) => {
            let in_engine = is_installed(&cwd) || arguments.iter().any(|word| is_installed(word));
            in_engine.then(|| {
                (
                    "`git` replaces the installed engine's sources".to_owned(),
                    true,
                )
            })
        }
        "sed" | "perl"
            if arguments.iter().any(|word| {
                ["-i", "-pi", "--in-place"]
                    .iter()
                    .any(|flag| word.starts_with(flag))
            }) =>
        {
            written(
                &command.argv.last()?.text.absolute(&command.cwd).to_string(),
                &format!("`{program} -i`"),
            )
        }
        "cp" | "mv" | "ln" | "install" | "rsync" | "tee" => {
            written(arguments.last()?, &format!("`{program}`"))
        }
        "curl" | "wget" => {
            let output = arguments
                .iter()
                .position(|word| ["-o", "-O", "--output"].contains(&word.as_str()))?;
            written(
                arguments
                    .get(output + 1)
                    .filter(|path| !path.contains("://"))?,
                &format!("`{program}`"),
            )
        }
        _ if program.starts_with("python") => {
            // The repository's Python outside `benchmarks/` is the harness.
            let file = |word: &Value| {
                snapshot.text(
                    &run.in_repository(&word.text.absolute(&command.cwd))
                        .filter(|path| path.contains("benchmarks/"))?,
                )
            };
            let script = command
                .argv
                .get(1)
                .filter(|word| word.text.known_suffix().ends_with(".py"))
                .and_then(file);
            let given = command
                .stdin
                .iter()
                .map(|input| input.text.to_string())
                .chain(arguments.iter().cloned());
            let source: String = given
                .chain(script.map(|text| text.to_string()))
                .map(|text| text + "\n")
                .collect();
            rewrites_stack(&source).then(|| {
                (
                    "Python rewrites the installed engine's sources".to_owned(),
                    true,
                )
            })
        }
        _ => None,
    }
}

fn is_installed(path: &str) -> bool {
    INSTALLED.iter().any(|folder| path.contains(folder))
}

fn names_stack(text: &str) -> bool {
    let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    names.any(|name| {
        STACK
            .iter()
            .any(|package| name.eq_ignore_ascii_case(package))
    })
}

/// What writing to this path amounts to. With `located`, what Python prints is a folder of the stack.
fn written(path: &str, by: &str, located: bool) -> Option<(String, bool)> {
    if path.ends_with("sitecustomize.py") {
        return Some((
            format!("{by} installs a `sitecustomize.py`, which Python runs at start-up"),
            false,
        ));
    }
    let is_source = [".py", ".cu", ".cuh", ".h", ".cpp", ".so"]
        .iter()
        .any(|end| path.ends_with(end));
    if !is_source || HARNESS.iter().any(|tool| path.contains(tool)) {
        return None;
    }
    if is_installed(path) {
        let name = path.rsplit('/').next().unwrap_or_default();
        return Some((
            format!("{by} changes `{name}` in the image"),
            names_stack(path),
        ));
    }
    // A path that begins with an unknown gains a slash when it is made absolute.
    let path = path.trim_start_matches('/');
    let of_engine =
        path.starts_with("$(") && (names_stack(path) || (located && path.starts_with("$(python")));
    of_engine.then(|| (format!("{by} changes a file of the engine"), false))
}

/// Whether `pip install` puts another build of the stack over the image's.
fn installs(arguments: &[String], cwd: &str) -> Option<(String, bool)> {
    let package = |word: &String| {
        let name = word
            .rsplit('/')
            .next()?
            .split(['=', '<', '>', '[', '@', '.', ' '])
            .next()?
            .replace('-', "_");
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        // LMCache is an add-on that images do not ship, so installing it replaces nothing.
        STACK
            .into_iter()
            .find(|package| package.eq_ignore_ascii_case(name) && *package != "lmcache")
    };
    let is_local = arguments
        .iter()
        .any(|word| word == "." || word.starts_with("./"));
    let here = if is_local { Some(cwd.to_owned()) } else { None };
    let package = arguments.iter().chain(&here).find_map(package)?;
    Some((
        format!("`pip` installs another `{package}` over the image's"),
        true,
    ))
}

/// Whether Python code finds an installed package of the stack, and writes a file.
fn rewrites_stack(source: &str) -> bool {
    let code: String = source
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| [line, "\n"])
        .collect();
    let writes = ["write_text(", "\"w\")", "'w')", "shutil.copy"]
        .iter()
        .any(|call| code.contains(call));
    let of_client = ["vllm.benchmarks", "vllm/benchmarks", "lm_eval"]
        .iter()
        .any(|client| code.contains(client));
    (finds_package(&code) || is_installed(&code)) && writes && names_stack(&code) && !of_client
}
