//! How much load, and when each round is due.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How many points the chart has at most, so that a long run needs no more memory than a short one.
const MAX_SLICES: u32 = 120;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Each runs one round of the flow at a time.
    pub users: usize,
    /// Rounds to start each second. With none, each user starts a round when its last one ends.
    pub rate: Option<f64>,
    /// No round starts after this.
    pub duration: Duration,
    /// The first part of the duration, in which the load grows from nothing.
    pub ramp: Duration,
    /// How long rounds may go on after the duration.
    pub grace: Duration,
}

impl Plan {
    pub fn start_of_user(&self, user: usize) -> Duration {
        self.ramp.mul_f64(user as f64 / self.users as f64)
    }

    /// When round `number`, counted from 0, is due at this `rate`.
    pub fn due(&self, number: u64, rate: f64) -> Duration {
        let (at_full_rate, ramp) = (number as f64 / rate, self.ramp.as_secs_f64());
        let seconds =
            if at_full_rate < ramp / 2.0 { (2.0 * at_full_rate * ramp).sqrt() } else { at_full_rate + ramp / 2.0 };
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }

    /// How many rounds are due before `time`.
    pub fn rounds_before(&self, time: Duration, rate: f64) -> u64 {
        let (time, ramp) = (time.as_secs_f64(), self.ramp.as_secs_f64());
        (rate * if time < ramp { time * time / ramp / 2.0 } else { time - ramp / 2.0 }).ceil() as u64
    }

    /// The time that one point of the chart covers.
    pub fn slice(&self) -> Duration {
        let least =
            (self.duration / MAX_SLICES).as_secs_f64().max(self.rate.map_or(0.0, |rate| (20.0 / rate).min(1.0)));
        [0.1, 0.2, 0.5]
            .into_iter()
            .find(|width| *width >= least)
            .map_or(Duration::from_secs(least.ceil() as u64), Duration::from_secs_f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_reaches_the_rate_and_the_count_of_rounds_agrees_with_their_times() {
        let seconds = Duration::from_secs;
        let plan = Plan { users: 4, rate: Some(10.0), duration: seconds(20), ramp: seconds(10), grace: seconds(1) };
        assert_eq!([0, 2, 50, 60].map(|number| plan.due(number, 10.0)), [0, 2, 10, 11].map(seconds));
        assert_eq!([2, 10, 20].map(|time| plan.rounds_before(seconds(time), 10.0)), [2, 50, 150]);
        assert_eq!(plan.start_of_user(2), seconds(5));
    }
}
