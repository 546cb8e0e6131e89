//! What a server refuses.

use super::proto;
use crate::{MAX_FORM_BYTES, MAX_SENTENCE_WORDS};

/// What gRPC clients accept by default.
pub const RESPONSE_BYTES: usize = 4 << 20;
/// The text of one `Document` message.
pub const PART_BYTES: usize = 8 << 20;
/// Well above [`PART_BYTES`], so that a part that is too large can be answered and the call can go on.
pub const REQUEST_BYTES: usize = 32 << 20;
/// A document's id and metadata.
pub const HEADER_BYTES: usize = 1 << 20;
/// The text of a call with a single response. No more than this could fit in it.
pub const SINGLE_RESPONSE_TEXT_BYTES: usize = 16 << 20;

const DEFAULT: u32 = 1024;

/// The limits that a server's operator can set.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Limits {
    /// Calls at once; one more is refused
    #[arg(long = "max-calls", value_name = "N", default_value_t = DEFAULT, value_parser = clap::value_parser!(u32).range(1..))]
    pub calls: u32,
    /// MiB of text in one document; the rest of a longer one is refused
    #[arg(long = "max-document-mib", value_name = "N", default_value_t = DEFAULT, value_parser = clap::value_parser!(u32).range(1..))]
    pub document_mib: u32,
    /// MiB of large requests (over 256 KiB) that wait for the parser; one more is refused
    #[arg(long = "max-in-flight-mib", value_name = "N", default_value_t = DEFAULT, value_parser = clap::value_parser!(u32).range(1..))]
    pub in_flight_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { calls: DEFAULT, document_mib: DEFAULT, in_flight_mib: DEFAULT }
    }
}

impl Limits {
    pub(super) fn document_bytes(self) -> u64 {
        u64::from(self.document_mib) << 20
    }

    pub(super) fn to_proto(self) -> proto::Limits {
        proto::Limits {
            part_bytes: PART_BYTES as u64,
            document_bytes: self.document_bytes(),
            header_bytes: HEADER_BYTES as u64,
            request_bytes: REQUEST_BYTES as u64,
            single_response_text_bytes: SINGLE_RESPONSE_TEXT_BYTES as u64,
            calls: self.calls,
            bytes_in_flight: u64::from(self.in_flight_mib) << 20,
            sentence_words: MAX_SENTENCE_WORDS as u32,
            form_bytes: MAX_FORM_BYTES as u32,
        }
    }
}
