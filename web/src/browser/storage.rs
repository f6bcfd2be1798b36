//! Web storage, which may be full or turned off.

use gloo::utils::window;

const PREFIX: &str = "sweepcheck:";
/// The key of the reader's GitHub login.
pub const LOGIN: &str = "login";

#[derive(Clone, Copy)]
pub enum Storage {
    /// Survives a reload, and ends with the tab.
    Tab,
    /// Shared by every tab, and kept.
    Lasting,
}

impl Storage {
    pub fn get(self, key: &str) -> Option<String> {
        self.area()?.get_item(&stored_as(key)).ok()?
    }

    /// The error says why, as a clause.
    pub fn set(self, key: &str, value: &str) -> Result<(), &'static str> {
        let area = self.area().ok_or("this browser's storage is turned off")?;
        area.set_item(&stored_as(key), value)
            .map_err(|_| "this browser's storage is full")
    }

    pub fn remove(self, key: &str) {
        // Storage that cannot be reached holds nothing.
        if let Some(area) = self.area() {
            let _ = area.remove_item(&stored_as(key));
        }
    }

    fn area(self) -> Option<web_sys::Storage> {
        match self {
            Self::Tab => window().session_storage().ok()?,
            Self::Lasting => window().local_storage().ok()?,
        }
    }
}

pub fn stored_as(key: &str) -> String {
    format!("{PREFIX}{key}")
}
