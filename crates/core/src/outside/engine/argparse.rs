//! The options that a file defines by calling `add_argument`.

use super::{Definition, Parser, Standing};
use crate::outside::python::{self, Call, Module, Statement};
use crate::outside::tokens::{self, Token};

/// What may be handed the parser, and adds no option that the engine's own reader leaves out.
const UNDERSTOOD: [&str; 3] = [
    "add_cli_args_from_dataclass",
    "pre_register_and_update",
    "ConfigArgumentMerger",
];

/// Adds the module's options to the parser. `refine` sees each with its call.
pub(super) fn read(
    parser: &mut Parser,
    module: &Module,
    modules: &[Module],
    refine: impl Fn(&mut Definition, &Call),
) {
    let statements = module.statements();
    for statement in &statements {
        for call in python::calls(&statement.tokens)
            .iter()
            .filter(|call| call.name == "add_argument")
        {
            let place = module.file.line(call.line);
            let Some(names) = call
                .positional()
                .map(tokens::text)
                .collect::<Option<Vec<&str>>>()
            else {
                let head = statements
                    .iter()
                    .find(|head| head.body.iter().any(|own| std::ptr::eq(own, *statement)));
                if head.is_none_or(|head| !read_loop(parser, module, modules, head, call)) {
                    parser.unread.get_or_insert(place);
                }
                continue;
            };
            let mut definition =
                Definition::new(names.into_iter().map(str::to_owned).collect(), place);
            describe(&mut definition, call, modules);
            refine(&mut definition, call);
            parser.definitions.push(definition);
        }
    }
    let builders = statements.iter().filter(|own| {
        matches!(
            own.declares("def"),
            Some("add_cli_args" | "make_arg_parser")
        )
    });
    for statement in builders.flat_map(|builder| builder.with_descendants()) {
        if let Some(call) = python::calls(&statement.tokens)
            .iter()
            .find(|call| hands_on(call, modules))
        {
            parser.unread.get_or_insert(module.file.line(call.line));
        }
    }
}

/// Takes from a call's keywords what they say of the option.
pub(super) fn describe(definition: &mut Definition, call: &Call, modules: &[Module]) {
    let action = call
        .keyword("action")
        .and_then(<[Token]>::last)
        .and_then(Token::word)
        .unwrap_or_default();
    definition.negatable = action == "BooleanOptionalAction";
    let converts = ["type", "type_parser"]
        .into_iter()
        .filter_map(|name| call.keyword(name))
        .flatten()
        .any(|token| !token.is_word("str"));
    if !converts {
        definition.choices = call
            .keyword("choices")
            .and_then(|choices| python::strings(modules, choices));
    }
    if let Some(advice) = call.keyword("error_message").and_then(tokens::text) {
        definition.standing = Standing::Removed(advice.to_owned());
    } else if action.starts_with("Deprecated") || call.keyword("deprecated").is_some() {
        definition.standing = Standing::Deprecated(
            call.keyword("new_flag")
                .and_then(tokens::text)
                .map(str::to_owned),
        );
    }
}

/// Reads the options that a `for` loop defines, and says whether they are all known.
fn read_loop(
    parser: &mut Parser,
    module: &Module,
    modules: &[Module],
    head: &Statement,
    call: &Call,
) -> bool {
    let mut sides = head.tokens.splitn(2, |token| token.is_word("in"));
    let Some(source) = sides.nth(1).filter(|source| !source.is_empty()) else {
        return false;
    };
    // vLLM's loop over the fields of its front end, which are read from their classes.
    if source[0].is_word("frontend_kwargs") {
        return true;
    }
    let table = source[0]
        .word()
        .and_then(|name| python::constant(modules, name))
        .unwrap_or(source);
    let before = parser.definitions.len();
    for token in tokens::flattened(table) {
        let Some(name) = token.text().filter(|text| is_option(text)) else {
            continue;
        };
        let mut definition = Definition::new(vec![name.to_owned()], module.file.line(token.line));
        describe(&mut definition, call, modules);
        if call.keyword("error_message").is_some()
            && let Some(advice) = tokens::entry(table, name).and_then(tokens::text)
        {
            definition.standing = Standing::Removed(advice.to_owned());
        }
        parser.definitions.push(definition);
    }
    parser.definitions.len() > before
}

pub(super) fn is_option(text: &str) -> bool {
    text.len() > 2 && text.starts_with("--") && !text.contains([' ', '='])
}

/// Whether a call gives the parser to code that we have not read.
fn hands_on(call: &Call, modules: &[Module]) -> bool {
    let takes_parser = call
        .positional()
        .any(|argument| matches!(argument, [word] if word.is_word("parser")));
    if !takes_parser || UNDERSTOOD.contains(&call.name) {
        return false;
    }
    !modules.iter().any(|module| match call.receiver {
        Some(class) => module.class(class).is_some(),
        None => module
            .statements()
            .iter()
            .any(|statement| statement.declares("def") == Some(call.name)),
    })
}
