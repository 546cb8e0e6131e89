//! The two ends of a batch's result.

use crate::{Error, Parsed};
use tokio::sync::oneshot;

/// The claim to a batch's result. Dropping it cancels whatever work on the batch is left.
///
/// Keeping tickets in a bounded queue gives results in order, and stops input that runs ahead.
pub struct Ticket<T>(oneshot::Receiver<Result<T, Error>>);

/// Where a batch's result goes. It never blocks, so no worker waits for one slow caller.
pub(crate) trait Delivery: Send + Sync {
    fn is_cancelled(&self) -> bool;
    fn deliver(self: Box<Self>, parsed: Result<Parsed, Error>);
}

impl<T: Send, F: FnOnce(Parsed) -> T + Send + Sync> Delivery for (F, oneshot::Sender<Result<T, Error>>) {
    fn is_cancelled(&self) -> bool {
        self.1.is_closed()
    }

    fn deliver(self: Box<Self>, parsed: Result<Parsed, Error>) {
        // The caller may have left in the meantime.
        let _ = self.1.send(parsed.map(self.0));
    }
}

impl<T: Send + 'static> Ticket<T> {
    pub(crate) fn new(encode: impl FnOnce(Parsed) -> T + Send + Sync + 'static) -> (Self, Box<dyn Delivery>) {
        let (sender, receiver) = oneshot::channel();
        (Ticket(receiver), Box::new((encode, sender)))
    }

    /// Blocks until the result is there. In async code, use [`result`](Self::result).
    pub fn wait(self) -> Result<T, Error> {
        self.0.blocking_recv().unwrap_or(Err(Error::Internal))
    }

    /// The result, once it is there.
    pub async fn result(self) -> Result<T, Error> {
        self.0.await.unwrap_or(Err(Error::Internal))
    }
}
