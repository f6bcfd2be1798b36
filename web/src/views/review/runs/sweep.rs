//! The picture of a key's sweep: topology against concurrency. It is a table, so it also reads aloud.

use std::collections::BTreeSet;

use itertools::Itertools;
use sweepcheck_core::{Point, PointStatus};
use yew::prelude::*;

use crate::ui::text::{count, visible};

/// Each differs in shape as well as in colour.
#[derive(Clone, Copy)]
enum Mark {
    Added,
    AddedIdle,
    Rerun,
    Idle,
    Removed,
}

impl Mark {
    const ALL: [Self; 5] = [
        Self::Added,
        Self::Rerun,
        Self::Removed,
        Self::AddedIdle,
        Self::Idle,
    ];

    fn of(point: &Point) -> Self {
        match (point.status, point.runs) {
            (PointStatus::Added, true) => Self::Added,
            (PointStatus::Added, false) => Self::AddedIdle,
            (PointStatus::Kept, true) => Self::Rerun,
            (PointStatus::Kept, false) => Self::Idle,
            (PointStatus::Removed, _) => Self::Removed,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::AddedIdle => "added, not run",
            Self::Rerun => "rerun",
            Self::Idle => "not run",
            Self::Removed => "removed",
        }
    }

    fn html(self, evaluated: bool) -> Html {
        const DIAMOND: &str = "M11 5l6 6l-6 6l-6-6z";
        const DISC: &str = "M11 6.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9z";
        let (class, shape) = match self {
            Self::Added => ("good solid", DIAMOND),
            Self::AddedIdle => ("good", DIAMOND),
            Self::Rerun => ("info solid", DISC),
            Self::Idle => ("muted", DISC),
            Self::Removed => ("bad", "M7 7l8 8M15 7l-8 8"),
        };
        html! {
            <svg class={classes!("point", "toned", class)} viewBox="0 0 22 22" aria-hidden="true">
                if evaluated { <circle cx="11" cy="11" r="9.5" /> }
                <path d={shape} />
            </svg>
        }
    }
}

pub fn legend() -> Html {
    html! {
        <ul class="legend" aria-label="Legend">
            for mark in Mark::ALL { <li>{ mark.html(false) }{ mark.name() }</li> }
            <li>{ Mark::Rerun.html(true) }{ "with an eval" }</li>
        </ul>
    }
}

pub fn picture(points: &[Point]) -> Html {
    if points.is_empty() {
        return Html::default();
    }
    let levels: BTreeSet<u32> = points.iter().map(|point| point.conc).collect();
    let mut curves: Vec<Vec<&Point>> = Vec::new();
    for point in points {
        let same =
            |first: &Point| first.workload == point.workload && first.topology == point.topology;
        match curves.iter_mut().find(|curve| same(curve[0])) {
            Some(curve) => curve.push(point),
            None => curves.push(vec![point]),
        }
    }
    curves.sort_by_key(|curve| {
        (
            &curve[0].workload,
            curve.iter().map(|point| point.conc).min(),
        )
    });
    html! {
        <div class="scroll" tabindex="0" role="group" aria-label="Sweep">
            <table class="sweep">
                <thead>
                    <tr>
                        <th scope="col">{ "Topology by concurrency" }</th>
                        for level in &levels { <th scope="col">{ *level }</th> }
                    </tr>
                </thead>
                <tbody>for curve in &curves { { row(curve, &levels) } }</tbody>
            </table>
        </div>
    }
}

fn row(curve: &[&Point], levels: &BTreeSet<u32>) -> Html {
    let cell = |level: &u32| {
        let Some(point) = curve.iter().find(|point| point.conc == *level) else {
            return html! { <td /> };
        };
        let mark = Mark::of(point);
        let label = format!(
            "{}{}",
            mark.name(),
            if point.evaluated {
                ", with an eval"
            } else {
                ""
            }
        );
        html! {
            <td title={format!("Concurrency {level}: {label}")}>
                { mark.html(point.evaluated) }<span class="unseen">{ label }</span>
            </td>
        }
    };
    let first = curve[0];
    // On a narrow screen all of a row's points may be out of sight.
    let reach = match curve.iter().map(|point| point.conc).minmax().into_option() {
        Some((least, most)) if least < most => format!("concurrency {least}–{most}"),
        _ => format!("concurrency {}", first.conc),
    };
    html! {
        <tr>
            <th scope="row">
                <span class="workload">{ visible(&first.workload) }</span>
                { visible(&first.topology) }
                { " " }<span class="hint">{ count(first.gpus as usize, "GPU") }</span>
                <span class="reach hint">{ reach }</span>
            </th>
            { for levels.iter().map(cell) }
        </tr>
    }
}
