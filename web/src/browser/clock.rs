//! The time, for the client of GitHub.

use std::time::Duration;

use js_sys::Date;
use sweepcheck_github::Clock;

use super::fetch::Fetch;

impl Clock for Fetch {
    fn now(&self) -> u64 {
        (Date::now() / 1000.0) as u64
    }

    async fn pause(&self, seconds: u64) {
        gloo::timers::future::sleep(Duration::from_secs(seconds)).await;
    }
}
