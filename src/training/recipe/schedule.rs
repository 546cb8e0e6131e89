//! The learning rate at each step, and when the run ends.

use super::settings::Schedule;
use serde::{Deserialize, Serialize};

/// A gain in dev LAS smaller than this is noise.
const GAIN: f64 = 0.05;

/// With `patience`, the rate is held until the dev score stalls. It then falls to zero over half as many steps again.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Plateau {
    best: f64,
    stale: u32,
    reached: Option<u64>,
}

impl Plateau {
    pub fn observe(&mut self, schedule: &Schedule, step: u64, score: f64) {
        if step < self.decay(schedule).0 {
            (self.best, self.stale) = if score > self.best + GAIN { (score, 0) } else { (self.best, self.stale + 1) };
            self.reached = (self.stale >= schedule.patience).then_some(step);
        }
    }

    /// The steps at which the rate starts to fall, and reaches zero.
    fn decay(&self, schedule: &Schedule) -> (u64, u64) {
        match self.reached {
            Some(step) => (step, step + step.div_ceil(2)),
            None => (if schedule.patience == 0 { 0 } else { 2 * schedule.steps / 3 }, schedule.steps),
        }
    }

    pub fn last_step(&self, schedule: &Schedule) -> u64 {
        self.decay(schedule).1
    }

    /// Whether this step computes with the weights rounded to int8.
    pub fn rounds(&self, schedule: &Schedule, step: u64) -> bool {
        step as f32 >= self.last_step(schedule) as f32 * (1.0 - schedule.rounded_share)
    }

    pub fn rate(&self, schedule: &Schedule, step: u64) -> f32 {
        let ((start, end), warm) =
            (self.decay(schedule), ((step + 1) as f32 / schedule.warmup_steps.max(1) as f32).min(1.0));
        schedule.learning_rate * warm * (1.0 - step.saturating_sub(start) as f32 / (end - start) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_falls_once_the_dev_score_stalls() {
        let (schedule, mut plateau) =
            (Schedule { steps: 900, patience: 2, learning_rate: 1.0, ..Schedule::default() }, Plateau::default());
        for (step, score) in [(100, 70.0), (200, 69.0), (300, 75.0), (400, 75.01)] {
            plateau.observe(&schedule, step, score);
        }
        assert_eq!((plateau.last_step(&schedule), plateau.rate(&schedule, 450)), (900, 1.0));
        plateau.observe(&schedule, 500, 74.0);
        plateau.observe(&schedule, 600, 80.0);
        assert_eq!((plateau.last_step(&schedule), plateau.rate(&schedule, 625)), (750, 0.5));
    }
}
