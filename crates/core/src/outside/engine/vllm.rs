//! vLLM's options. The engine's are calls of `add_argument`, typed by the fields of its config
//! classes, and those of the HTTP front end are fields.

use super::{Definition, Parser, argparse};
use crate::outside::python::{self, Call, Module, Statement};
use crate::outside::tokens::{self, Token};
use crate::store::Remote;
use crate::upstream::Engine;

const ENGINE: &str = "vllm/engine/arg_utils.py";
/// The front end's definitions have moved twice, and this file imports them from wherever they are.
const SERVE: &str = "vllm/entrypoints/cli/serve.py";

pub(super) fn read(remote: Remote) -> Result<Parser, String> {
    let [engine, serve] = [ENGINE, SERVE].map(|path| remote.file(path));
    let engine = Module::read(remote, engine?)?;
    let serve = Module::read(remote, serve?)?;
    let front_end = serve
        .imports()
        .find(|(_, names)| names.contains(&"make_arg_parser"));
    let (front_end, _) = front_end
        .ok_or_else(|| format!("`{SERVE}` of {remote} builds its parser in a way that is new"))?;
    let front_end = remote.file(&front_end);
    let configs = engine
        .imports()
        .map(|(path, _)| path)
        .filter(|path| path.starts_with("vllm/config/"));
    let configs = Module::read_all(remote, configs)?;
    let mut modules = vec![engine, Module::read(remote, front_end?)?, serve];
    modules.extend(configs);

    let mut parser = Parser::new(Engine::Vllm, &modules[0]);
    let statements = modules[0].statements();
    argparse::read(&mut parser, &modules[0], &modules, |definition, call| {
        add_type(definition, call, &statements, &modules);
    });
    for module in &modules[1..3] {
        argparse::read(&mut parser, module, &modules, |definition, _| {
            definition.front_end = true
        });
    }
    let classes = modules[1]
        .classes()
        .filter(|(name, _)| name.ends_with("FrontendArgs"));
    for field in classes.flat_map(|(_, class)| class.fields()) {
        let name = format!("--{}", field.name.replace('_', "-"));
        let definition = Definition::new(vec![name], modules[1].file.line(field.line));
        parser.definitions.push(Definition {
            front_end: true,
            negatable: is_switch(field.annotation),
            ..definition
        });
    }
    Ok(parser)
}

/// Follows `**cache_kwargs["dtype"]` to that field of the class that `cache_kwargs` was made from.
fn add_type(
    definition: &mut Definition,
    call: &Call,
    statements: &[&Statement],
    modules: &[Module],
) {
    let Some([_, _, spread @ ..]) = tokens::items(call.arguments).find(|item| item[0].is_sign('*'))
    else {
        return;
    };
    // Until its type is found, it may be a switch.
    definition.negatable = true;
    let value_of = |name: &str| {
        statements
            .iter()
            .filter_map(|own| own.assignment())
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    };
    let spread = match spread {
        [alias] => alias.word().and_then(value_of).unwrap_or(spread),
        _ => spread,
    };
    let Some((table, field)) = tokens::levels(spread)
        .into_iter()
        .flat_map(|level| level.windows(2))
        .find_map(subscript)
    else {
        return;
    };
    let class = value_of(table).and_then(|value| value.last()?.group('(')?.first()?.word());
    let class = class.and_then(|class| modules.iter().find_map(|module| module.class(class)));
    let Some(declared) = class.and_then(|class| class.fields().find(|own| own.name == field))
    else {
        return;
    };
    definition.negatable = is_switch(declared.annotation);
    let edits_choices = |statement: &&Statement| {
        let Some([own, key]) = statement.tokens.get(1..3) else {
            return false;
        };
        tokens::text(own.inside()) == Some(field) && tokens::text(key.inside()) == Some("choices")
    };
    if !statements.iter().any(edits_choices)
        && !tokens::flattened(spread).any(|token| token.text() == Some("choices"))
    {
        definition.choices = python::strings(modules, declared.annotation);
    }
}

/// Of `table["key"]`.
fn subscript(pair: &[Token]) -> Option<(&str, &str)> {
    Some((pair[0].word()?, tokens::text(pair[1].group('[')?)?))
}

fn is_switch(annotation: &[Token]) -> bool {
    tokens::flattened(annotation).any(|token| token.is_word("bool"))
}
