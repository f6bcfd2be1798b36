//! Makes each place of a finding one that can be opened, and that has something to show.

use super::{Context, Finding};
use crate::change::Change;
use crate::{Mode, Place};

pub(super) fn anchor(cx: &Context, finding: &mut Finding) {
    let related = finding.related.iter_mut().map(|trace| &mut trace.place);
    for place in related.chain([&mut finding.place]) {
        if let Some(better) = corrected(cx, place) {
            *place = better;
        }
    }
}

fn corrected(cx: &Context, place: &Place) -> Option<Place> {
    let Change { base, head, .. } = cx.change;
    let snapshot = match &place.revision {
        None if head.entry(&place.path).is_none() && base.entry(&place.path).is_some() => {
            let deleted = base.own(place.clone());
            return corrected(cx, &deleted).or(Some(deleted));
        }
        None => head,
        Some(revision) if revision.repository.is_none() && revision.name == base.name => base,
        Some(_) => return None,
    };
    if place.whole_file || snapshot.is_excerpt(&place.path) {
        return None;
    }
    let within = |found: Place| {
        Some(Place {
            revision: place.revision.clone(),
            ..found
        })
    };
    let is_link = snapshot.entry(&place.path)?.mode == Mode::Symlink;
    let text = snapshot.text(&place.path)?;
    if is_link || text.is_empty() || (place.line == 1 && text.starts_with("#!")) {
        return within(Place::file(place.path.clone()));
    }
    let lines = text.lines().take(place.line as usize).count() as u32;
    if lines < place.line {
        within(Place::line(place.path.clone(), lines))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::target::fixtures::launchers;
    use crate::testing::{Repo, review};

    #[test]
    fn a_fault_at_the_end_of_a_file_is_on_its_last_line() {
        let base = Repo::launchers();
        let head = base.append(launchers::MASTER, "open: [1,\n");
        let report = review(&base, &head);
        assert_eq!(
            report.only("yaml-syntax-error").place.line,
            head.line_of(launchers::MASTER, "open: [")
        );
    }

    #[test]
    fn a_script_as_a_whole_is_not_its_first_line() {
        let base = Repo::launchers();
        let report = review(
            &base,
            &base.write(
                "benchmarks/single_node/heron_fp8_new.sh",
                base.text(launchers::H200),
            ),
        );
        let place = &report.only("file-unreferenced").place;
        assert_eq!(
            (place.to_string().as_str(), report.line_at(place)),
            (&*place.path, None)
        );
    }

    #[test]
    fn a_deleted_file_is_cited_at_the_base() {
        let base = Repo::launchers();
        let report = review(&base, &base.remove(launchers::H200));
        let related = report
            .findings
            .iter()
            .flat_map(|finding| &finding.related)
            .map(|trace| &trace.place);
        let places = report
            .findings
            .iter()
            .map(|finding| &finding.place)
            .chain(related);
        let deleted: Vec<_> = places
            .filter(|place| &*place.path == launchers::H200)
            .collect();
        assert!(
            !deleted.is_empty() && deleted.iter().all(|place| place.revision.is_some()),
            "{deleted:?}"
        );
    }
}
