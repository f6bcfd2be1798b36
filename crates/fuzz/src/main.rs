//! Started by `cargo xtask fuzz`, which names the reader in `SWEEPCHECK_READER`.
#![no_main]

use sweepcheck_fuzz::Reader;

thread_local! {
    static READER: Reader = Reader::named(&std::env::var("SWEEPCHECK_READER").unwrap_or_default());
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    READER.with(|reader| reader.read(input));
});
