//! A file, open beside a view.

use yew::prelude::*;

use super::listing::Listing;
use crate::browser::history::{self, Arrival};
use crate::model::route::Position;
use crate::session::{Action, Reviewed};
use crate::ui::{Dialog, Waiting, text};

pub fn viewer(position: &Position, reviewed: &Reviewed, dispatch: &Callback<Action>) -> Html {
    let Some((path, line)) = position.peek.clone() else {
        return Html::default();
    };
    let view = position.peeking(None);
    let dispatch = dispatch.clone();
    let onclose = move |()| {
        if !history::return_to(&view) {
            history::replace(&view);
            dispatch.emit(Action::Navigate(view.clone(), Arrival::Anew));
        }
    };
    html! {
        <ContextProvider<Position> context={position.clone()}>
            <Dialog class="drawer" title={text::path(&path)} {onclose}>
                <Listing key={format!("{path}:{line}")} reviewed={reviewed.clone()} path={path.clone()}
                    line={Some(line)} />
                <Waiting />
            </Dialog>
        </ContextProvider<Position>>
    }
}
