//! Line icons on a 16-unit grid. They decorate: the text beside one says the same.

use yew::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Error,
    Warning,
    Note,
    Pass,
    Unknown,
    Skip,
    Chevron,
    Arrow,
    Close,
    Copy,
    Tick,
    Search,
    Settings,
    Pull,
    External,
    Refresh,
}

impl Icon {
    pub fn html(self) -> Html {
        let ringed = matches!(
            self,
            Self::Error | Self::Note | Self::Pass | Self::Unknown | Self::Skip
        );
        let ring = if ringed {
            "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13z"
        } else {
            ""
        };
        html! {
            <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
                <path d={format!("{ring}{}", self.strokes())} />
            </svg>
        }
    }

    fn strokes(self) -> &'static str {
        match self {
            Self::Error => "M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
            Self::Warning => "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1",
            Self::Note => "M8 7.5V11M8 5v.1",
            Self::Pass => "M5.2 8.2l2 2l3.6-4",
            Self::Unknown => "M6.2 6.4a1.8 1.8 0 1 1 2.7 1.5q-.9.5-.9 1.2M8 11.3v.1",
            Self::Skip => "M5.2 8h5.6",
            Self::Chevron => "M6 3.5L10.5 8L6 12.5",
            Self::Arrow => "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
            Self::Close => "M3.5 3.5l9 9M12.5 3.5l-9 9",
            Self::Copy => "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
            Self::Tick => "M3 8.5l3.5 3.5L13 4.5",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM10.4 10.4L14 14",
            Self::Settings => "M2 4.5h12M2 11.5h12M10.5 2v5M5.5 9v5",
            Self::Pull => {
                "M4 5v6M12 11V6q0-2.5-2.5-2.5H8M4 2a1.5 1.5 0 1 0 .1 0M4 11a1.5 1.5 0 1 0 .1 0\
                 M12 11a1.5 1.5 0 1 0 .1 0"
            }
            Self::External => "M6.5 3.5h-4v10h10v-4M9.5 2.5h4v4M13.5 2.5l-6 6",
            Self::Refresh => "M13.5 8a5.5 5.5 0 1 1-1.8-4.1L13.5 5.5M13.5 2v3.5H10",
        }
    }
}
