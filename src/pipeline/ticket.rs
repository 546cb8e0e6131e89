//! The two ends of a batch's result.

use crate::{Error, Parsed};
use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Wake},
    thread::{self, Thread},
    time::Duration,
};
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

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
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

    /// Blocks for `time` at most, so that a caller can attend to signals. Once it has given the result, the ticket is spent.
    #[doc(hidden)]
    pub fn wait_for(&mut self, time: Duration) -> Option<Result<T, Error>> {
        let waker = Arc::new(Unpark(thread::current())).into();
        let mut poll = || match Pin::new(&mut self.0).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => Some(result.unwrap_or(Err(Error::Internal))),
            Poll::Pending => None,
        };
        poll().or_else(|| {
            thread::park_timeout(time);
            poll()
        })
    }

    /// The result, once it is there.
    pub async fn result(self) -> Result<T, Error> {
        self.0.await.unwrap_or(Err(Error::Internal))
    }
}
