//! Declares the JSON for TypeScript, and fails if the package's copy is out of date.

use std::collections::BTreeMap;

use expect_test::expect_file;
use itertools::Itertools;
use ts_rs::{Config, TS, TypeVisitor};

use crate::{Answers, Options, Place, Problem, Report, Resolved, RuleInfo};

const HEADER: &str = "// Generated from the Rust types: UPDATE_EXPECT=1 cargo test -p sweepcheck-core --lib typescript";

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl Declarations {
    fn declare<T: TS + 'static + ?Sized>(&mut self, declaration: &str) {
        let text = format!("{}export {declaration}", T::docs().unwrap_or_default());
        match self.by_name.insert(T::ident(&self.config), text.clone()) {
            Some(earlier) => assert_eq!(earlier, text, "two types have one name"),
            None => T::visit_dependencies(self),
        }
    }

    /// A type that callers give, and whose every field has a default.
    fn input<T: TS + 'static>(&mut self) {
        self.declare::<T>(&format!(
            "type {} = Partial<{}>;",
            T::ident(&self.config),
            T::inline(&self.config)
        ));
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Strings, numbers and collections need no declaration.
        if T::output_path().is_some() {
            self.declare::<T>(&T::decl(&self.config));
        }
    }
}

#[test]
fn the_package_declares_the_json_as_it_is() {
    let mut declarations = Declarations {
        config: Config::new().with_large_int("number"),
        by_name: BTreeMap::new(),
    };
    declarations.input::<Answers>();
    declarations.input::<Options>();
    declarations.visit::<Place>();
    declarations.visit::<Problem>();
    declarations.visit::<Report>();
    declarations.visit::<Resolved>();
    declarations.visit::<RuleInfo>();
    let text = format!("{HEADER}\n\n{}", declarations.by_name.values().join("\n\n"));
    let text = text.lines().map(str::trim_end).join("\n") + "\n";
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../wasm/js/json.d.ts")].assert_eq(&text);
}
