//! Compiles the service's contract, without `protoc`.

use prost::Message;
use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["chunkpass/v1/chunkpass.proto"], ["proto"])?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    let builder = || tonic_prost_build::configure().codec_path("crate::service::codec::SliceCodec");
    builder().build_server(false).compile_fds(descriptors.clone())?;

    // The server answers with a type of its own, which is the same on the wire.
    fs::create_dir_all(out.join("server"))?;
    let server = builder().build_client(false).out_dir(out.join("server"));
    let server = server.extern_path(".chunkpass.v1", "crate::service::proto");
    Ok(server
        .extern_path(".chunkpass.v1.ParseResponse", "crate::service::server::wire::Response")
        .compile_fds(descriptors)?)
}
