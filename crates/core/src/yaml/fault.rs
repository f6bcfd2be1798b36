//! Why a text did not load.

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub message: String,
    pub line: u32,
    /// The construct that was open, and the line where it began.
    pub context: Option<(&'static str, u32)>,
    /// The text is past one of our limits; it may well be valid.
    pub over_limit: bool,
}

impl Fault {
    pub(super) fn at(line: u32, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            line,
            context: None,
            over_limit: false,
        }
    }

    pub(super) fn limit(line: u32, message: String) -> Self {
        Self {
            over_limit: true,
            ..Self::at(line, message)
        }
    }

    pub(super) fn within(self, construct: &'static str, line: u32) -> Self {
        Self {
            context: Some((construct, line)),
            ..self
        }
    }

    /// The fault of a text in which a byte that is not UTF-8 has been replaced, if one has.
    pub fn of_encoding(text: &str) -> Option<Self> {
        let index = text
            .lines()
            .position(|line| line.contains(char::REPLACEMENT_CHARACTER))?;
        Some(Self::at(index as u32 + 1, "found a byte that is not UTF-8"))
    }
}
