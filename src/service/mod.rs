//! The gRPC service and its client, both thin layers over the [`Pipeline`](crate::Pipeline).

mod client;
mod codec;
mod enums;
mod limits;
mod server;

pub use client::{Client, Connection};
pub use limits::Limits;
pub use server::Server;

/// The messages and the client stub of `proto/chunkpass/v1/chunkpass.proto`.
#[allow(missing_docs, clippy::all)]
pub mod proto {
    tonic::include_proto!("chunkpass.v1");

    pub(super) const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
}

/// The environment variable that holds the bearer token.
const TOKEN_VARIABLE: &str = "CHUNKPASS_TOKEN";

/// The bearer token in `file`, or else in `$CHUNKPASS_TOKEN`. No error shows it.
pub fn read_token(file: Option<&std::path::Path>) -> Result<Option<String>, crate::Error> {
    let (token, place) = match (file, std::env::var_os(TOKEN_VARIABLE)) {
        (Some(path), _) => (crate::formats::read_to_string(path)?, path),
        (None, Some(token)) => (token.to_string_lossy().into(), TOKEN_VARIABLE.as_ref()),
        (None, None) => return Ok(None),
    };
    clean_token(&token).map(|token| Some(token.into())).map_err(|cause| crate::Error::file(place, cause))
}

/// Without the line end that a file gives it.
fn clean_token(token: &str) -> Result<&str, &'static str> {
    let is_word = |token: &&str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    Some(token.trim()).filter(is_word).ok_or("a token must be one word of printable ASCII")
}

/// An error with its causes, which transport errors need in order to say anything.
fn describe_error(error: &dyn std::error::Error) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}
