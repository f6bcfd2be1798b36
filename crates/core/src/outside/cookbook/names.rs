//! Which of a cookbook's files may be about a model, by their names.

use sweepcheck_shell::path::base_name;

use itertools::Itertools;

/// Files that are opened to look for one model.
const OPENED: usize = 8;

fn squeezed(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

/// A file's name, without its extension.
pub(super) fn stem(path: &str) -> &str {
    base_name(path)
        .rsplit_once('.')
        .map_or(path, |(stem, _)| stem)
}

/// The paths whose names share the model's first word, likeliest first.
pub(super) fn like<'a>(model: &str, paths: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let name = squeezed(base_name(model));
    let first_word = squeezed(base_name(model).split('-').next().unwrap_or_default());
    let rank = |path: &&str| {
        let own = squeezed(stem(path));
        let shared = own
            .bytes()
            .zip(name.bytes())
            .take_while(|(one, other)| one == other)
            .count();
        (
            !is_family(stem(path), model),
            std::cmp::Reverse(shared),
            own.len(),
        )
    };
    paths
        .filter(|path| squeezed(stem(path)).starts_with(&first_word))
        .sorted_by_key(rank)
        .take(OPENED)
        .collect()
}

/// Whether a name is the model's first words, as `heron-2` is of `lab/Heron-2-FP8` and not of `lab/Heron-2.5`.
pub(crate) fn is_family(name: &str, model: &str) -> bool {
    let model = base_name(model);
    let ends = model
        .match_indices('-')
        .map(|(end, _)| end)
        .chain([model.len()]);
    ends.map(|end| squeezed(&model[..end]))
        .contains(&squeezed(name))
}
