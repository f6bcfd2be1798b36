//! The JavaScript package's module. `js/index.js` makes the package's API of its one class.

pub use sweepcheck_wasm::Session;

/// Loading the module does nothing.
fn main() {}
