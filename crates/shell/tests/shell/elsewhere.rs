//! What `sbatch`, `srun` and `docker run` start, and what it is given.

use crate::{runs, trace_with, transcript};

#[test]
fn a_container_has_only_what_it_is_given() {
    for (source, expected) in [
        (
            "export A=1 B=2; docker run --rm -e A -e C=3 image bash -c 'run $A ${B:-none} $C'",
            &["1|none|3"][..],
        ),
        ("docker run image bash -c 'run ${OUTSIDE:-none}'", &["none"]),
        ("docker run --entrypoint run --shm-size 1G image x", &["x"]),
        ("docker run image --model run", &[]),
        ("docker exec name run x", &[]),
        (
            "echo A=1 >/tmp/e; docker run --env-file /tmp/e image bash -c 'run $A ${B:-none}'",
            &["1|none"],
        ),
        (
            "docker run --env-file /etc/e image bash -c 'run ${B:-none}'",
            &["${B}"],
        ),
        (
            "probe && o=(-e A=1); docker run \"${o[@]}\" image bash -c 'run $A'",
            &["${A}"],
        ),
        (
            "if probe; then d=docker; else d='sudo docker'; fi; $d run -e A image run x",
            &["x"],
        ),
        ("A=1; docker run -e A=2 image true; run $A", &["1"]),
        (
            "export A=1 B=2; srun --export=A bash -c 'run $A ${B:-none}'",
            &["1|none"],
        ),
    ] {
        assert_eq!(runs(&transcript(source)), expected, "{source}");
    }
}

#[test]
fn each_task_is_followed_if_it_asks_for_its_rank() {
    let files = [(
        "job.slurm",
        "srun --unbuffered -w $OUTSIDE bash -c 'run $SLURM_PROCID'; srun run once",
    )];
    let ranks = |submit| runs(&trace_with(submit, &files));
    assert_eq!(
        ranks("id=$(sbatch -N 2 -n 2 job.slurm); run $id"),
        ["0", "1", "once", "$(sbatch)"]
    );
    assert_eq!(ranks("sbatch job.slurm"), ["${SLURM_PROCID}", "once"]);
}

#[test]
fn a_mount_shows_the_repository_at_another_path() {
    let files = [("in/serve.sh", "[[ -f ./in/none.sh ]] || run $1")];
    assert_eq!(
        runs(&trace_with(
            "docker run -v /repo:/w -w /w image in/serve.sh x",
            &files
        )),
        ["x"]
    );
}

#[test]
fn a_word_keeps_its_line_through_edits_and_a_second_reading() {
    let source = "a='--one 1'\nb='--two 2 --gone'\nc=\"run $a \\\n --three 3 $b\"\n\
        c=$(printf %s \"${c/--gone/}\" | sed s/3/4/)\nbash -c \"$c\"";
    let transcript = transcript(source);
    let (_, run) = transcript.commands().last().unwrap();
    let flags = run
        .argv
        .iter()
        .filter_map(|word| Some((word.known()?.strip_prefix("--")?, word.origin.line)));
    assert_eq!(
        flags.collect::<Vec<_>>(),
        [("one", 1), ("three", 4), ("two", 2)]
    );
}

#[test]
fn the_same_text_in_two_places_keeps_each_place() {
    let line = "bash -c 'run --flag'\n";
    let source = format!("{line}{line}source lib.sh");
    let transcript = trace_with(&source, &[("lib.sh", line)]);
    let commands = transcript.commands().map(|(_, command)| command);
    let origins: Vec<_> = commands
        .filter(|command| command.program() == "run")
        .map(|command| &command.argv[1].origin)
        .map(|origin| format!("{}:{}", origin.file, origin.line))
        .collect();
    assert_eq!(origins, ["main.sh:1", "main.sh:2", "lib.sh:1"]);
}
