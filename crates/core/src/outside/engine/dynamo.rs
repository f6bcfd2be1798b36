//! The options that a Dynamo worker takes itself, before it hands the rest to its engine's parser.

use super::argparse::is_option;
use crate::outside::python::Module;
use crate::outside::tokens::{self, Token};
use crate::store::{Remote, Store};
use crate::upstream::Engine;

const REPOSITORY: &str = "ai-dynamo/dynamo";
const PACKAGE: &str = "components/src/";

/// The starts of Dynamo's long-standing options. They only keep a warning back when its source
/// cannot be read at the recipe's version.
const USUAL: [&str; 15] = [
    "--dyn-",
    "--connector",
    "--custom-jinja-template",
    "--disaggregation-mode",
    "--discovery-backend",
    "--dump-config-to",
    "--enable-multimodal",
    "--endpoint",
    "--event-plane",
    "--headless",
    "--is-decode-worker",
    "--is-prefill-worker",
    "--request-plane",
    "--use-sglang-tokenizer",
    "--use-vllm-tokenizer",
];

pub(crate) struct Worker {
    options: Vec<String>,
    /// They were read at the version that the recipe installs.
    pub exact: bool,
}

impl Worker {
    /// `revision` is the tag or commit that the recipe names, if it names one.
    pub fn read(store: &Store, engine: Engine, revision: Option<&str>) -> Self {
        let at = |revision| options(Remote::new(store, REPOSITORY, revision), engine).ok();
        match revision.and_then(at) {
            Some(options) => Self {
                options,
                exact: true,
            },
            None => Self {
                options: at(Remote::DEFAULT_BRANCH).unwrap_or_default(),
                exact: false,
            },
        }
    }

    pub fn takes(&self, name: &str) -> bool {
        let positive = name.strip_prefix("--no-").map(|rest| format!("--{rest}"));
        let name = positive.as_deref().unwrap_or(name);
        self.options.iter().any(|own| own.starts_with(name))
            || (!self.exact && USUAL.iter().any(|start| name.starts_with(start)))
    }
}

/// Dynamo declares its options through several helpers, so every string that is an option counts.
fn options(remote: Remote, engine: Engine) -> Result<Vec<String>, String> {
    let main = Module::read(
        remote,
        remote.file(&format!("{PACKAGE}dynamo/{engine}/args.py"))?,
    )?;
    let mut paths = vec![format!("{PACKAGE}dynamo/{engine}/backend_args.py")];
    let groups = main
        .imports()
        .filter(|(path, _)| path.starts_with("dynamo/common/configuration/groups/"));
    paths.extend(groups.map(|(path, _)| format!("{PACKAGE}{path}")));
    let mut modules = Module::read_all(remote, paths)?;
    modules.push(main);
    let mut options = vec!["--dump-config-to".to_owned()];
    for statement in modules.iter().flat_map(Module::statements) {
        let texts = tokens::flattened(&statement.tokens).filter_map(Token::text);
        options.extend(texts.filter(|text| is_option(text)).map(str::to_owned));
    }
    if !options.iter().any(|own| own.starts_with("--dyn-")) {
        return Err(format!("{remote} defines its options in a way that is new"));
    }
    Ok(options)
}
