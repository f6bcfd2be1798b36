//! Replays `inputs/READER/`: the fuzzer's seeds, and every input that has ever crashed a reader.

use std::fs;
use std::path::Path;

use sweepcheck_fuzz::Reader;

#[test]
fn no_kept_input_crashes_a_reader_and_each_seed_is_understood() {
    for name in ["diff", "yaml", "yaml-alone", "shell", "signoff"] {
        let reader = Reader::named(name);
        let mut seeds = 0;
        for file in fs::read_dir(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("inputs")
                .join(name),
        )
        .unwrap()
        {
            let path = file.unwrap().path();
            let understood = reader.read(&fs::read(&path).unwrap());
            if path
                .file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("seed")
            {
                assert!(understood, "{}", path.display());
                seeds += 1;
            }
        }
        assert!(seeds > 0, "{name}");
    }
}
