//! SGLang's options: calls of `add_argument` and, in later versions, annotated fields.

use super::{Definition, Parser, Standing, argparse};
use crate::outside::python::{self, Field, Module};
use crate::outside::tokens::{self, Token};
use crate::store::Remote;
use crate::upstream::Engine;

const MAIN: &str = "python/sglang/srt/server_args.py";
const FIELDS: &str = "sglang/srt/arg_groups/fields/";
const CHOICES: &str = "sglang/srt/arg_groups/choices.py";

pub(super) fn read(remote: Remote) -> Result<Parser, String> {
    let main = Module::read(remote, remote.file(MAIN)?)?;
    let imported = main
        .imports()
        .map(|(path, _)| path)
        .filter(|path| path.starts_with(FIELDS) || path == CHOICES);
    let files: Vec<_> = imported
        .map(|path| remote.file(&format!("python/{path}")))
        .collect();
    let mut parser = Parser::new(Engine::Sglang, &main);
    let mut modules = vec![main];
    for file in files {
        modules.push(Module::read(remote, file?)?);
    }
    argparse::read(&mut parser, &modules[0], &modules, |_, _| {});
    for module in &modules {
        for field in module.classes().flat_map(|(_, class)| class.fields()) {
            parser
                .definitions
                .extend(of_field(&field, module, &modules));
        }
    }
    // `sglang serve` takes this one itself.
    parser.definitions.push(Definition::new(
        vec!["--model-type".to_owned()],
        parser.place.clone(),
    ));
    Ok(parser)
}

/// A field is an option if it is annotated as `A[type, "help"]` or `A[type, Arg(…)]`.
fn of_field(field: &Field, module: &Module, modules: &[Module]) -> Option<Definition> {
    let [annotated, parts] = field.annotation else {
        return None;
    };
    if !annotated.is_word("A") && !annotated.is_word("Annotated") {
        return None;
    }
    let mut parts = tokens::items(parts.group('[')?);
    let own_type = parts.next()?;
    let name = format!("--{}", field.name.replace('_', "-"));
    let mut definition = Definition::new(vec![name], module.file.line(field.line));
    let calls = python::calls(field.annotation);
    let Some(arg) = calls.iter().find(|call| call.name == "Arg") else {
        // A bare `NS(…)` only places the field in a namespace.
        if parts.all(|part| part[0].is_word("NS")) {
            return None;
        }
        definition.choices = python::strings(modules, own_type);
        return Some(definition);
    };
    if arg
        .keyword("no_cli")
        .is_some_and(|value| value.iter().any(|token| token.is_word("True")))
    {
        return None;
    }
    if let Some(name) = arg.keyword("cli_name").and_then(tokens::text) {
        definition.names = vec![name.to_owned()];
    }
    let aliases = tokens::flattened(arg.keyword("aliases").unwrap_or_default());
    definition
        .names
        .extend(aliases.filter_map(Token::text).map(str::to_owned));
    argparse::describe(&mut definition, arg, modules);
    if ["choices", "type_parser", "action"]
        .iter()
        .all(|name| arg.keyword(name).is_none())
    {
        definition.choices = python::strings(modules, own_type);
    }
    if let Standing::Deprecated(replacement) = &mut definition.standing {
        let new_flag = tokens::entry(arg.keyword("action_kwargs").unwrap_or_default(), "new_flag");
        *replacement = new_flag.and_then(tokens::text).map(str::to_owned);
    }
    Some(definition)
}
