//! The queue's table, and the headings that sort it.

use sweepcheck_core::queue::{Order, Row};
use yew::prelude::*;

use super::row::{PullRow, Work};
use crate::model::selection::Selection;
use crate::session::OpenPulls;

/// In the order of a row's cells.
const COLUMNS: [(Order, &str); 10] = [
    (Order::Updated, "Pull request"),
    (Order::Verdict, "Verdict"),
    (Order::Freshness, "Branch"),
    (Order::Signers, "Must sign"),
    (Order::Sweep, "Sweep"),
    (Order::Signoff, "Sign-off"),
    (Order::Reuse, "Reuse"),
    (Order::Jobs, "Jobs"),
    (Order::GpuHours, "GPU-hours"),
    (Order::Overlaps, "Shares keys"),
];

pub fn table(
    pulls: &OpenPulls,
    rows: &[Row],
    selection: &Selection,
    select: &Callback<Selection>,
    me: &str,
) -> Html {
    let work = |waiting: &[u32], number: u32| match waiting.iter().position(|each| *each == number)
    {
        None => Work::None,
        Some(0) if pulls.halt.is_none() => Work::UnderWay,
        Some(_) => Work::Waiting,
    };
    html! {
        <table class="pulls">
            <thead>
                <tr>for (order, name) in COLUMNS { { heading(order, name, selection, select) } }</tr>
            </thead>
            <tbody>
                for row in rows {
                    <PullRow key={row.number} row={row.clone()} repository={pulls.repository().clone()}
                        needs_me={row.needs(me)} review={work(&pulls.to_review, row.number)}
                        fetch={work(&pulls.to_fetch, row.number)}
                        unfetched={pulls.unfetched.get(&row.number).cloned()} />
                }
            </tbody>
        </table>
    }
}

fn heading(
    order: Order,
    name: &'static str,
    selection: &Selection,
    select: &Callback<Selection>,
) -> Html {
    let (direction, arrow) = match (selection.order == order, selection.reversed) {
        (false, _) => (None, ""),
        (true, false) => (Some("descending"), " ↓"),
        (true, true) => (Some("ascending"), " ↑"),
    };
    let sorted = selection.sorted_by(order);
    html! {
        <th scope="col" aria-sort={direction}>
            <button type="button" onclick={select.reform(move |_| sorted.clone())}>
                { name }<span aria-hidden="true">{ arrow }</span>
            </button>
        </th>
    }
}
