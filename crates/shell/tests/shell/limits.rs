//! Hostile scripts end with a stated reason, on a stack no larger than WebAssembly's.

use sweepcheck_shell::Ending;

#[test]
fn runaway_scripts_hit_a_limit() {
    let cases = [
        ("while :; do :; done", "steps"),
        ("f() { f; }; f", "levels deep"),
        ("f() { echo \"${a:-$(f)}\" | cat; }; f", "levels deep"),
        ("a='eval $a'; eval $a", "levels deep"),
        ("export a='bash -c \"$a\"'; bash -c \"$a\"", "levels deep"),
        ("a=a; echo $((a))", "levels deep"),
        ("a='b[a]'; echo $((a))", "levels deep"),
        ("a=x; while :; do a=$a$a; done", "1 MiB"),
        ("a=(x); while :; do a+=(\"${a[@]}\"); done", "steps"),
        ("echo {1..9999}{1..9999}{1..9999}", "steps"),
        ("while :; do echo >a; done", "2,000 times"),
        ("while :; do x=$((x+1)); done", "20,000 commands"),
        (
            "x=$(printf %4000s a); while :; do run \"$x\"; done",
            "8 MiB",
        ),
        (
            "x=$(printf %4000s a); while :; do export y=$x$((++n)); run; done",
            "8 MiB",
        ),
    ];
    let run = move || {
        for (source, expected) in cases {
            let ending = crate::transcript(source).ending;
            assert!(
                matches!(ending, Ending::Limit { reason, .. } if reason.contains(expected)),
                "{source}: {ending:?}"
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}
