use crate::resolve::RoleKind;
use crate::testing::{Repo, Session, options, resolve, review};
use crate::{Resolution, Review, Role, Status};

const KEY: &str = "heron-fp8-h200-sglang";
const LAUNCHER: &str = "runners/launch_h200-lab.sh";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_h200.sh";
const RACK_KEY: &str = "heron-fp4-gb200-dynamo-sglang";
const RACK: &str = "runners/launch_gb200-rack.sh";

fn first(repo: &Repo, key: &str) -> Resolution {
    resolve(repo, key).resolutions.remove(0)
}

fn launched(launcher: &str) -> Vec<(Status, Option<String>)> {
    let repo = Repo::launchers().write(LAUNCHER, launcher).write(
        "runners/other.sh",
        &format!("go() {{ bash {SCRIPT}; }}\n[[ $1 ]] && go"),
    );
    resolve(&repo, KEY)
        .resolutions
        .into_iter()
        .map(|found| (found.status, found.target))
        .collect()
}

fn server(repo: &Repo) -> Role {
    first(repo, KEY).effective[0]
        .effective
        .role(RoleKind::Server)
        .unwrap()
        .clone()
}

#[test]
fn a_script_is_reached_however_the_launcher_starts_it() {
    for launcher in [
        "source \"$(dirname \"$0\")/other.sh\"; go".to_owned(),
        "exec bash runners/other.sh now".to_owned(),
        format!("s=benchmarks/single_node/none.sh; [[ -f $s ]] || s={SCRIPT}; srun bash $s"),
        format!("docker run -v $GITHUB_WORKSPACE:/w --entrypoint=/bin/bash $IMAGE /w/{SCRIPT}"),
        format!("srun --container-mounts=/tmp/$(date):/w --container-workdir=/w/ bash {SCRIPT}"),
        "[[ -d /models ]] || exit 1; id=$(cd benchmarks && bash single_node/heron_fp8_h200.sh)"
            .to_owned(),
        format!("srun bash -c \"ulimit -l unlimited\n  bash {SCRIPT}\""),
    ] {
        assert_eq!(
            launched(&launcher),
            [(Status::Found, Some(SCRIPT.into()))],
            "{launcher}"
        );
    }
}

#[test]
fn a_row_that_reaches_nothing_says_why() {
    let none = Some("benchmarks/single_node/none.sh".to_owned());
    for (launcher, expected) in [
        (
            "bash benchmarks/single_node/none.sh",
            (Status::Missing, none.clone()),
        ),
        (
            "[[ -f benchmarks/single_node/none.sh ]] || { echo no; exit 1; }",
            (Status::Missing, none.clone()),
        ),
        (
            "[[ $PRECISION == fp4 ]] || exit 1",
            (Status::Rejected, None),
        ),
        (
            "srun bash benchmarks/nonesh",
            (Status::Missing, Some("benchmarks/nonesh".into())),
        ),
        ("probe || exit 1", (Status::Unknown, None)),
        (
            "bash benchmarks/single_node/$(probe).sh",
            (Status::Unknown, None),
        ),
        ("set -u; echo $SET_ON_THE_RUNNER", (Status::Unknown, None)),
        ("while :; do :; done", (Status::Unknown, None)),
        ("if", (Status::Unknown, None)),
    ] {
        assert_eq!(launched(launcher), [expected], "{launcher}");
    }
}

#[test]
fn a_choice_that_hangs_on_the_cluster_gives_both_routes() {
    let both = format!(
        "if [[ -d /new ]]; then bash {SCRIPT}; else bash benchmarks/single_node/heron_fp8_h200_mtp.sh; fi"
    );
    assert_eq!(launched(&both).len(), 2);
}

#[test]
fn a_symlinked_launcher_keeps_the_name_that_the_runner_selects() {
    let repo = Repo::launchers()
        .rename(LAUNCHER, "runners/launch_real.sh")
        .symlink(LAUNCHER, "launch_real.sh");
    let found = first(&repo, KEY);
    assert_eq!(
        (found.launcher.as_deref(), found.target.as_deref()),
        (Some(LAUNCHER), Some(SCRIPT))
    );
    assert_eq!(
        &*found.steps.last().unwrap().place.path,
        "runners/launch_real.sh"
    );
}

#[test]
fn a_recipe_is_found_through_the_copy_and_is_external_without_it() {
    let repo = Repo::launchers();
    let found = first(&repo, RACK_KEY);
    assert_eq!(found.status, Status::Found);
    assert!(
        found
            .steps
            .iter()
            .any(|step| step.place.line == repo.line_of(RACK, "cp -rT"))
    );
    let uncopied = first(&repo.edit(RACK, "cp -rT", ": cp -rT"), RACK_KEY);
    assert_eq!(uncopied.status, Status::External);
    assert!(uncopied.target.unwrap().starts_with("recipes/"));
    let selected = first(
        &repo.edit(RACK, "\"$CONFIG_FILE\"", "\"$CONFIG_FILE:override_a\""),
        RACK_KEY,
    );
    assert_eq!(
        (selected.target, selected.variant.as_deref()),
        (found.target, Some("override_a"))
    );
}

#[test]
fn a_rejection_quotes_the_launcher() {
    let rejected = first(
        &Repo::launchers().edit(RACK, "heron-fp4)", "heron-fp8)"),
        RACK_KEY,
    );
    assert!(
        rejected
            .problem
            .unwrap()
            .message
            .contains("No weights are staged for heron in fp4")
    );
}

#[test]
fn the_effective_command_has_each_value_and_its_line() {
    let script = "cat > extra.yml <<END\ncache:\n  size: $((CONC * 2))\n  host: $(hostname)\nEND\nexport MODE=fast\n\
        ARGS=(--draft '{\"steps\": 3}')\nprobe && ARGS+=(--eager)\n\
        mpirun -n 1 trtllm-serve $MODEL --port=$PORT \"${ARGS[@]}\" --extra_llm_api_options extra.yml &\n";
    let repo = Repo::launchers().write(SCRIPT, script);
    let server = server(&repo);
    let shown: Vec<_> = server
        .args
        .iter()
        .chain(&server.env)
        .map(|own| {
            (
                own.name.as_str(),
                own.value.as_str(),
                own.certain,
                own.place.line,
            )
        })
        .collect();
    let expected = [
        ("model", "example-org/Heron-FP8", true, 9),
        ("port", "8888", true, 9),
        ("draft.steps", "3", true, 7),
        ("eager", "true", false, 8),
        ("extra_llm_api_options", "extra.yml", true, 9),
        ("cache.size", "8", true, 3),
        ("cache.host", "$(hostname)", false, 4),
        ("MODE", "fast", true, 6),
        ("PORT", "8888", true, repo.line_of(LAUNCHER, "--export")),
    ];
    assert_eq!(shown, expected);
    assert_eq!(
        server.command.as_deref(),
        Some("trtllm-serve example-org/Heron-FP8")
    );
}

#[test]
fn rows_share_a_launch_only_if_it_read_nothing_that_differs() {
    let repo = Repo::launchers().edit(LAUNCHER, "\"$SPEC_DECODING\" == \"mtp\"", "$CONC -ge 256");
    let targets: Vec<_> = resolve(&repo, KEY)
        .resolutions
        .into_iter()
        .filter_map(|found| found.target)
        .collect();
    assert_eq!(
        targets,
        [SCRIPT, "benchmarks/single_node/heron_fp8_h200_mtp.sh"]
    );
}

#[test]
fn a_change_reaches_the_keys_that_run_it() {
    let base = Repo::launchers()
        .append(SCRIPT, "sbatch \"$(dirname \"$0\")/job.slurm\"\n")
        .write("benchmarks/single_node/job.slurm", "");
    let keys = |path: &str| {
        let mut keys: Vec<_> = review(&base, &base.append(path, "true\n"))
            .resolutions
            .into_iter()
            .map(|found| found.config_key)
            .collect();
        keys.dedup();
        keys
    };
    assert_eq!(keys(SCRIPT), [KEY]);
    assert_eq!(keys("benchmarks/single_node/job.slurm"), [KEY]);
    assert_eq!(keys(RACK), [RACK_KEY]);
    assert_eq!(keys("benchmarks/benchmark_lib.sh").len(), 4);
}

#[test]
fn a_longer_chain_of_helpers_takes_no_more_batches() {
    let batches = |links: usize| {
        let helper = |link: usize| format!("benchmarks/helpers/step{link}.sh");
        let start = Repo::launchers().append(SCRIPT, &format!("sbatch {}\n", helper(0)));
        let base = (0..=links).fold(start, |repo, link| {
            repo.write(&helper(link), &format!("srun step{}.sh\n", link + 1))
        });
        let head = base.append("benchmarks/benchmark_lib.sh", "true\n");
        let mut session = Session::new(&base, &head, &base, options());
        session.finish(Review::check).unwrap();
        assert!(session.read.contains(&helper(links)));
        session.batches
    };
    assert_eq!(batches(6), batches(0));
}

#[test]
fn an_exit_is_quoted_by_its_complaint() {
    for complaint in [
        "echo No recipe >&2; echo Details >&2",
        "echo 'No recipe: error'; echo Details",
    ] {
        let repo =
            Repo::launchers().write(LAUNCHER, &format!("echo Submitting\n{complaint}\nexit 1\n"));
        let problem = first(&repo, KEY).problem.unwrap();
        assert!(
            problem.message.starts_with("it exits with “No recipe"),
            "{complaint}"
        );
    }
}

#[test]
fn a_script_that_runs_away_for_many_rows_ends_the_review() {
    let base = Repo::launchers();
    let runaway = base.append(SCRIPT, "x=a; while :; do x=$x$x; done\n");
    let for_one_level = base.append(SCRIPT, "x=a; while (( CONC == 4 )); do x=$x$x; done\n");
    let gaps = &first(&for_one_level, KEY).effective[0].effective.gaps;
    assert!(
        gaps[0].ends_with("it builds a text of more than 1 MiB"),
        "{gaps:?}"
    );
    let head = runaway.edit(
        "configs/nvidia-master.yaml",
        "conc-end: ",
        "conc-end: 1000000",
    );
    let error = Session::new(&base, &head, &base, options())
        .finish(Review::check)
        .unwrap_err();
    assert!(
        matches!(&error, crate::Error::TooLarge(why) if why.contains(SCRIPT)),
        "{error}"
    );
}
