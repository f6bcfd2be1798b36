//! CODEOWNERS, by GitHub's rules.

use std::rc::Rc;

use wildmatch::WildMatch;

use crate::Place;

/// GitHub reads the first of these that is there.
pub(super) const LOCATIONS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

pub(crate) struct Owners {
    pub lines: Vec<OwnerLine>,
}

pub(crate) struct OwnerLine {
    pub pattern: String,
    /// Empty where the line takes ownership away.
    pub owners: Vec<String>,
    pub place: Place,
}

impl Owners {
    pub(super) fn read(path: &Rc<str>, text: &str) -> Self {
        let line = |(number, line): (u32, &str)| {
            // An escaped space is part of the pattern.
            let line = line.replace("\\ ", "\0");
            let mut words = line
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'));
            let pattern = words.next()?.replace('\0', " ");
            let owners: Vec<String> = words.map(str::to_owned).collect();
            let valid = !pattern.starts_with('!')
                && !pattern.contains(['[', '\\'])
                && owners.iter().all(|owner| owner.contains('@'));
            if !valid {
                return None;
            }
            Some(OwnerLine {
                pattern,
                owners,
                place: Place::line(path.clone(), number),
            })
        };
        Self {
            lines: (1..)
                .zip(text.trim_start_matches('\u{feff}').lines())
                .filter_map(line)
                .collect(),
        }
    }

    /// The last line that matches; it alone decides.
    pub fn of(&self, path: &str) -> Option<&OwnerLine> {
        self.lines.iter().rfind(|line| covers(&line.pattern, path))
    }
}

/// As in gitignore, except that a final `*` covers a folder's own files and not those below it.
fn covers(pattern: &str, path: &str) -> bool {
    let anchored = pattern.trim_end_matches('/').contains('/');
    let mut segments: Vec<&str> = pattern
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    if !anchored {
        segments.insert(0, "**");
    }
    let names: Vec<&str> = path.split('/').collect();
    let depths = matched_depths(&segments, &names);
    let as_folder = depths.iter().any(|depth| *depth < names.len());
    let as_file = depths.contains(&names.len());
    match segments.last() {
        _ if pattern.ends_with('/') || pattern.ends_with("/**") => as_folder,
        Some(&"*") => as_file,
        _ => as_folder || as_file,
    }
}

/// Each number of leading names that the segments match, in rising order.
fn matched_depths(segments: &[&str], names: &[&str]) -> Vec<usize> {
    let mut depths = vec![0];
    for segment in segments {
        let Some(&shallowest) = depths.first() else {
            break;
        };
        depths = if *segment == "**" {
            (shallowest..=names.len()).collect()
        } else {
            let glob = WildMatch::new(segment);
            let fits = |depth: &usize| names.get(*depth).is_some_and(|name| glob.matches(name));
            depths
                .into_iter()
                .filter(fits)
                .map(|depth| depth + 1)
                .collect()
        };
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_follow_github() {
        let cases = [
            ("*", "a/b/c", true),
            ("*.js", "a/b.js", true),
            ("*.js", "a/b.JS", false),
            ("MODELS.md", "docs/MODELS.md", true),
            ("configs/a.yaml", "e2e/configs/a.yaml", false),
            ("/docs/", "docs/a/b", true),
            ("/docs/", "x/docs/a", false),
            ("apps/", "x/apps/y/z", true),
            ("apps/", "x/apps", false),
            ("docs/*", "docs/a", true),
            ("docs/*", "docs/a/b", false),
            ("**/logs", "a/b/logs/c", true),
            ("a/**/z", "a/z", true),
            ("a/**", "a/b/c", true),
            ("a/**", "a", false),
            ("/apps/github", "apps/github/x", true),
            ("v?.*", "v1.yaml", true),
            ("v?.*", "v10.yaml", false),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(covers(pattern, path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn the_last_valid_line_decides() {
        let text = "\u{feff}* @all\r\n/a/ @one @two # why\n/a/free\n!/a/x @no\n/a/[x] @no\n/a/x nobody\nmy\\ file @three\n";
        let owners = Owners::read(&"CODEOWNERS".into(), text);
        let of = |path| owners.of(path).unwrap().owners.join(" ");
        assert_eq!(
            [of("z"), of("a/x"), of("a/free"), of("my file")],
            ["@all", "@one @two", "", "@three"]
        );
    }
}
