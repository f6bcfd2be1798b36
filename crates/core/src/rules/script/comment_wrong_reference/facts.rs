//! Paths and numbers in the comments that a change adds, to a script or to YAML.

use itertools::Itertools;
use sweepcheck_shell::path;

use crate::Place;
use crate::project::paths::{is_script, is_workflow, is_yaml};
use crate::rules::{Context, Effect, Finding, Output, prose};

/// Folders that only this repository has. `configs/`, `recipes/` and `utils/` may be another's.
const OWN_FOLDERS: [&str; 5] = [
    "benchmarks/single_node/",
    "benchmarks/multi_node/",
    "runners/",
    "golden_al_distribution/",
    "infx/",
];

pub(super) fn check(cx: &Context, out: &mut Output) {
    let paths = cx.change.files.iter().map(|file| file.path.as_str());
    let is_live = |path: &&str| !path.contains("deprecated/") && !is_workflow(path);
    for path in paths
        .filter(|path| is_script(path) || is_yaml(path))
        .filter(is_live)
    {
        let Some(text) = cx.snapshot().text(path) else {
            continue;
        };
        let added = cx.change.added_lines(path);
        let is_added = |(number, _): &(u32, &str)| added.binary_search(number).is_ok();
        let lines: Vec<(u32, &str)> = (1..).zip(text.lines().map(str::trim)).collect();
        let blocks = lines
            .chunk_by(|a, b| is_comment(a.1) == is_comment(b.1))
            .collect_vec();
        for (index, block) in blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| is_comment(block[0].1) && block.iter().any(is_added))
        {
            let paragraph = block
                .iter()
                .map(|(_, line)| line.trim_start_matches('#'))
                .join(" ");
            let code = blocks.get(index + 1).copied().unwrap_or_default();
            for (number, line) in block.iter().filter(|line| is_added(line)) {
                let place = Place::line(path, *number);
                for finding in [
                    missing_file(cx, &place, line, &paragraph),
                    other_value(&place, line, &paragraph, code),
                ]
                .into_iter()
                .flatten()
                {
                    out.report(finding);
                }
            }
        }
    }
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#')
}

fn missing_file(cx: &Context, place: &Place, line: &str, paragraph: &str) -> Option<Finding> {
    let is_path = |word: &&str| {
        let below_root = word.strip_prefix(&cx.project().layout.root).unwrap_or(word);
        OWN_FOLDERS
            .iter()
            .any(|folder| below_root.starts_with(folder))
            && (is_script(word) || is_yaml(word))
            && !word.contains(['*', '{', '<', '$', '[', '…'])
            && !word.contains("...")
    };
    let exists = |name: &str| {
        cx.snapshot()
            .entries()
            .iter()
            .any(|entry| entry.path.ends_with(name))
    };
    let name = prose::tokens(line)
        .into_iter()
        .filter(is_path)
        .find(|name| !exists(name))?;
    if super::is_elsewhere(paragraph) {
        return None;
    }
    let message = format!("the comment names `{name}`, which is not in the repository");
    let mut paths = cx
        .snapshot()
        .entries()
        .iter()
        .map(|entry| entry.path.as_str());
    let subject = format!("{} {name}", place.path);
    // A file that is only in another folder is still found by its name.
    let finding = match paths.find(|path| path::base_name(path) == path::base_name(name)) {
        Some(moved) => Finding::note(Effect::Hygiene, subject, place.clone(), message)
            .help(format!("did you mean `{moved}`?")),
        None => Finding::warning(Effect::Hygiene, subject, place.clone(), message)
            .help("name the file that is meant"),
    };
    Some(finding.cause(name).absent(name))
}

/// A comment that gives a setting one number, above the lines that give it another.
fn other_value(
    place: &Place,
    line: &str,
    paragraph: &str,
    code: &[(u32, &str)],
) -> Option<Finding> {
    let comment = prose::tokens(line.trim_start_matches('#'));
    // A setting that is commented out is an alternative, and no claim.
    if comment.len() <= 3 {
        return None;
    }
    let below = code.iter().take_while(|(_, line)| !line.is_empty());
    let set = below
        .flat_map(|(number, line)| {
            prose::stated_values(&prose::tokens(line))
                .into_iter()
                .map(move |pair| (*number, pair))
        })
        .collect_vec();
    prose::stated_values(&comment)
        .into_iter()
        .find_map(|(name, claimed)| {
            let of_name = set
                .iter()
                .filter(|(_, (own, _))| prose::folded(own) == prose::folded(name));
            let (number, (_, value)) = of_name.exactly_one().ok()?;
            let actual: f64 = value.parse().ok()?;
            let mut numbers = paragraph.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
            if numbers.any(|word| prose::denotes(word.trim_end_matches('.'), actual)) {
                return None;
            }
            let message =
                format!("the comment says that `{name}` is {claimed}, and below it is {value}");
            let finding = Finding::note(
                Effect::Hygiene,
                format!("{} {name}", place.path),
                place.clone(),
                message,
            );
            Some(
                finding
                    .related(Place::line(place.path.clone(), *number), "set here")
                    .help("correct one of them")
                    .cause(name),
            )
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::launchers::{DISAGG, DISAGG_KEY, H200, H200_KEY, MASTER, edited};

    const ID: &str = "comment-wrong-reference";

    #[test]
    fn a_named_recipe_or_curve_must_exist() {
        let above_key = |comment: &str| {
            edited(
                DISAGG_KEY,
                MASTER,
                DISAGG_KEY,
                &format!("# {comment}\n{DISAGG_KEY}"),
            )
        };
        assert!(
            above_key(&format!("Recipe: {}", DISAGG.replace("1p2d", "2p2d")))
                .only(ID)
                .message
                .contains("2p2d")
        );
        above_key("From golden_al_distribution/heron_mtp.yaml.").only(ID);
        above_key(&format!("Recipe: {DISAGG}")).assert_quiet(ID);
        above_key("The former runners/launch_old.sh did this").assert_quiet(ID);
    }

    #[test]
    fn a_number_must_be_that_of_the_lines_below() {
        let above = |comment: &str| {
            edited(
                H200_KEY,
                H200,
                "python3 -m",
                &format!("# {comment}\nexport POOL_SIZE=8\npython3 -m"),
            )
        };
        assert!(
            above("We need POOL_SIZE=4 for long prompts")
                .only(ID)
                .message
                .ends_with("is 4, and below it is 8")
        );
        above("POOL_SIZE=4 was too small, so use 8").assert_quiet(ID);
        above("export POOL_SIZE=4").assert_quiet(ID);
        let in_recipe =
            "# Keep mem-fraction-static 0.8 for the graphs\n      mem-fraction-static: 0.85";
        edited(DISAGG_KEY, DISAGG, "mem-fraction-static: 0.85", in_recipe).only(ID);
    }
}
