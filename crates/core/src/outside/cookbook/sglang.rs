//! SGLang's cookbook. A newer page lists its commands as literal cells, and an older one builds them by code.

use std::rc::Rc;

use itertools::Itertools;

use super::spelling::{self, Stated};
use super::{Published, mentions, names};
use crate::outside::engine::SGLANG;
use crate::outside::tokens::{self, Language, Token};
use crate::project::Config;
use crate::store::{Remote, RemoteFile, Store};
use crate::upstream::Engine;

/// The site's folder has had both names.
const SITES: [&str; 2] = ["docs/", "docs_new/"];

pub(super) fn published(store: &Store, config: &Config) -> Result<Published, String> {
    let listing = Remote::new(store, SGLANG, Remote::DEFAULT_BRANCH).listing()?;
    let remote = Remote::new(store, SGLANG, &listing.name);
    let under = |folder: &'static str, ending: &'static str| {
        let is_inside = move |path: &&str| {
            SITES
                .iter()
                .filter_map(|site| path.strip_prefix(site))
                .any(|rest| rest.starts_with(folder))
        };
        listing
            .entries
            .iter()
            .map(|entry| entry.path.as_str())
            .filter(is_inside)
            .filter(move |path| path.ends_with(ending))
    };
    if under("src/snippets/", ".jsx").next().is_none() {
        return Err(format!(
            "{SGLANG} has no cookbook under `docs/src/snippets`"
        ));
    }
    let model = &config.model;
    let pages =
        under("cookbook/", ".mdx").filter(|path| names::is_family(names::stem(path), model));
    let page = remote.find_all(pages.max_by_key(|path| names::stem(path).len()));
    let literals =
        under("src/snippets/configs/", ".jsx").filter(|path| !path.ends_with("-benchmarks.jsx"));
    let literals = remote.find_all(names::like(model, literals))?;
    let mut published = match of_literals(remote, config, &literals)? {
        Some(published) => published,
        None => of_code(
            remote,
            model,
            under("src/snippets/autoregressive/", "-deployment.jsx"),
        )?,
    };
    for page in page? {
        published.page = address(&page.place.path);
        published
            .text
            .extend(normalised(mentions::read(page.text(), Some(&page.place))));
    }
    Ok(published)
}

fn address(path: &str) -> Option<String> {
    let (_site, page) = path.strip_suffix(".mdx")?.split_once('/')?;
    Some(format!("https://docs.sglang.io/{page}"))
}

fn normalised(written: Vec<Stated>) -> Vec<Stated> {
    spelling::normalised(Engine::Sglang, written)
}

/// From the file whose `modelNames` has the key's checkpoint, or else from that of its family.
fn of_literals(
    remote: Remote,
    config: &Config,
    files: &[RemoteFile],
) -> Result<Option<Published>, String> {
    let read = |file| -> Result<Rc<Vec<Token>>, String> { remote.parsed(file, literal) };
    let has_checkpoint = |file: &&RemoteFile| {
        file.text()
            .to_lowercase()
            .contains(&format!("\"{}\"", config.model.to_lowercase()))
    };
    let is_family =
        |file: &&RemoteFile| names::is_family(names::stem(&file.place.path), &config.model);
    let Some(file) = files
        .iter()
        .find(has_checkpoint)
        .or(files.iter().find(is_family))
    else {
        return Ok(None);
    };
    let literal = read(file)?;
    let cells = tokens::entry(&literal, "cells").and_then(|list| list.first()?.group('['));
    let cells = cells.ok_or_else(|| format!("`{}` of {SGLANG} lists no cells", file.place.path))?;
    let is_ours = |cell: &&[Token]| {
        let choices = tokens::entry(cell, "match").unwrap_or_default();
        tokens::entry(choices, "hw").and_then(tokens::text) == Some(config.sku())
            && checkpoint(&literal, choices)
                .is_some_and(|model| model.eq_ignore_ascii_case(&config.model))
    };
    let (ours, others): (Vec<&[Token]>, Vec<&[Token]>) = tokens::items(cells).partition(is_ours);
    let of_cell = |cell: &&[Token]| {
        let lists = ["flags", "env"]
            .into_iter()
            .filter_map(|key| tokens::entry(cell, key));
        lists
            .flat_map(|list| settings_of(file, list))
            .collect::<Vec<_>>()
    };
    let commands: Vec<Vec<Stated>> = ours.iter().map(of_cell).collect();
    let is_in_all = |own: &Stated| {
        commands
            .iter()
            .all(|command| command.iter().any(|other| other.name == own.name))
    };
    let (command, optional) = commands.iter().flatten().cloned().partition(is_in_all);
    let besides = tokens::entries(&literal)
        .filter(|(key, _)| ["playgroundFeatures", "overlayDims"].contains(key));
    let name = names::stem(&file.place.path);
    let title = match ours.len() {
        0 => format!(
            "SGLang's cookbook for {name}, which has no command for `{}` on `{}`",
            config.model,
            config.sku()
        ),
        _ => format!(
            "SGLang's cookbook for `{}` on `{}`",
            config.model,
            config.sku()
        ),
    };
    Ok(Some(Published {
        title,
        source: Some(file.line(ours.first().map_or(1, |cell| cell[0].line))),
        command,
        optional,
        text: besides
            .flat_map(|(_, value)| settings_of(file, value))
            .collect(),
        elsewhere: others.iter().flat_map(of_cell).collect(),
        ..Published::default()
    }))
}

/// The object of `export const config = {…}`.
fn literal(source: &str) -> Option<Vec<Token>> {
    let mut all = tokens::read(source, Language::JavaScript)?;
    let start = all
        .windows(3)
        .position(|own| own[0].is_word("config") && own[2].group('{').is_some())?;
    Some(vec![all.swap_remove(start + 2)])
}

/// A key of `modelNames` joins some of a cell's choices with `|`. The one that joins most wins.
fn checkpoint<'a>(literal: &'a [Token], choices: &[Token]) -> Option<&'a str> {
    let chosen: Vec<&str> = tokens::entries(choices)
        .filter_map(|(_, value)| tokens::text(value))
        .collect();
    let fitting = tokens::entries(tokens::entry(literal, "modelNames")?)
        .filter(|(key, _)| key.split('|').all(|part| chosen.contains(&part)));
    tokens::text(fitting.max_by_key(|(key, _)| key.split('|').count())?.1)
}

/// What the strings among these tokens set.
fn settings_of(file: &RemoteFile, value: &[Token]) -> Vec<Stated> {
    let strings = tokens::flattened(value).filter_map(|token| Some((token.text()?, token.line)));
    normalised(
        strings
            .flat_map(|(text, line)| mentions::read(text, Some(&file.line(line))))
            .collect(),
    )
}

fn of_code<'a>(
    remote: Remote,
    model: &str,
    paths: impl Iterator<Item = &'a str>,
) -> Result<Published, String> {
    let family = |path: &&'a str| {
        names::stem(path)
            .trim_end_matches("-deployment")
            .trim_end_matches("-basic")
            .trim_end_matches("-advanced")
    };
    let nearest = paths
        .filter(|path| names::is_family(family(path), model))
        .max_set_by_key(|path| family(path).len());
    let files = remote.find_all(nearest)?;
    let first = files
        .first()
        .ok_or_else(|| format!("SGLang's cookbook has no page that is named for `{model}`"))?;
    Ok(Published {
        title: format!(
            "the code of SGLang's page `{}`, which shows only what occurs for some hardware",
            names::stem(&first.place.path)
        ),
        source: Some(first.place.clone()),
        text: normalised(
            files
                .iter()
                .flat_map(|file| mentions::read(file.text(), Some(&file.place)))
                .collect(),
        ),
        code: Some(files.iter().map(RemoteFile::text).collect()),
        ..Published::default()
    })
}
