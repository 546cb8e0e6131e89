//! One interface to parsing here and parsing on a server.

use crate::{Batch, Parsed, Pipeline, Ticket, service::Client};

/// Batches in flight to a server: enough for one with a dozen cores, or some way off.
const REMOTE_BATCHES: usize = 48;

/// What parses batches. Both kinds give the same results.
pub enum Engine {
    /// In this process.
    Local(Pipeline),
    /// On a server.
    Remote(Client),
}

impl Engine {
    /// How many batches to keep in flight.
    pub fn capacity(&self) -> usize {
        match self {
            Engine::Local(pipeline) => Pipeline::capacity(pipeline.cores()),
            Engine::Remote(_) => REMOTE_BATCHES,
        }
    }

    /// As [`Pipeline::submit`].
    pub fn submit<T: Send + 'static>(
        &self,
        batch: Batch,
        encode: impl FnOnce(Parsed) -> T + Send + Sync + 'static,
    ) -> Ticket<T> {
        match self {
            Engine::Local(pipeline) => pipeline.submit(batch, encode),
            Engine::Remote(client) => client.submit(batch, encode),
        }
    }
}
