//! The time, for the client of GitHub.

use sweepcheck_github::Clock;

use super::fetch::Fetch;
use super::traffic;

impl Clock for Fetch {
    fn now(&self) -> u64 {
        super::now()
    }

    async fn pause(&self, seconds: u64) {
        traffic::pause(seconds).await;
    }
}
