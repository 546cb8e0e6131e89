//! Running a server: access, shutdown, metrics, and a client whose server goes away.

use crate::{
    common::*,
    service::{channel, connect, document, open, request},
};
use std::io::{BufRead, BufReader, Read, Write};
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

#[test]
fn tls_and_the_token_guard_the_service_and_stay_out_of_the_log() {
    let (identity, folder) =
        (rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap(), Folder::with("token", "s3cret-word\n"));
    folder.write("cert.pem", identity.cert.pem());
    folder.write("key.pem", identity.signing_key.serialize_pem());
    folder.write("wrong", "s3cret-wore");
    let mut server = folder.serve("--tls-cert cert.pem --tls-key key.pem --token-file token");
    let parse = |flags: &str| folder.pipe(&format!("parse --server {} {flags}", server.address), TEXT);
    for method in ["none", "zstd", "gzip"] {
        assert_eq!(
            parse(&format!("--tls-ca cert.pem --token-file token --wire-compression {method}")).ok().text(),
            folder.pipe("parse", TEXT).text()
        );
    }
    parse("--tls-ca cert.pem").fails(&["needs its bearer token"]);
    parse("--tls-ca cert.pem --token-file wrong").fails(&["token is not this server's"]);
    let swapped = folder.try_serve("--tls-cert key.pem --tls-key cert.pem");
    assert!(swapped.is_err_and(|log| log.contains("key.pem and cert.pem are not a certificate and its key")));
    parse("--token-file token").fails(&["server 127.0.0.1"]);
    server.terminate();
    assert!(
        server.wait().success() && !server.log.contains("s3cret") && !server.log.contains("harbour"),
        "{}",
        server.log
    );
}

#[test]
fn an_open_address_takes_an_explicit_flag() {
    let folder = Folder::with("token", "word");
    for flags in ["", "--token-file token"] {
        assert!(folder.try_serve(&format!("--listen 0.0.0.0:0 {flags}")).is_err_and(|log| log.contains("--insecure")));
    }
    folder.write("token", "\n");
    assert!(folder.try_serve("--token-file token").is_err_and(|log| log.contains("a token must be")));
}

#[tokio::test]
async fn sigterm_turns_health_off_and_lets_open_calls_finish() {
    let mut server = Folder::new().serve("--drain-seconds 600");
    let (mut client, mut health) = (connect(&server).await, HealthClient::new(channel(&server).await));
    let mut statuses = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(statuses.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    let (sender, mut responses) = open(&mut client).await;

    server.terminate();
    assert_eq!(statuses.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_eq!(client.parse(request([])).await.unwrap_err().code(), Code::Unavailable);
    sender.send(request([document("late", "Still served.")])).await.unwrap();
    drop((sender, statuses));
    assert_eq!(responses.message().await.unwrap().unwrap().documents[0].id, "late");
    assert!(responses.message().await.unwrap().is_none());
    assert!(tokio::task::spawn_blocking(move || server.wait().success()).await.unwrap());
}

#[tokio::test]
async fn a_call_that_outlasts_the_drain_ends_with_an_error() {
    let server = Folder::new().serve("--drain-seconds 1");
    let (_sender, mut responses) = open(&mut connect(&server).await).await;
    server.terminate();
    assert!(tokio::time::timeout(PATIENCE, responses.message()).await.unwrap().is_err());
}

#[test]
fn metrics_count_words_and_time_each_stage() {
    let folder = Folder::new();
    let server = folder.serve("--metrics 127.0.0.1:0");
    folder.pipe(&format!("parse --server {}", server.address), "Three words.").ok();
    let address = server.log.split("http://").nth(1).unwrap().split('/').next().unwrap();
    let (mut socket, mut page) = (std::net::TcpStream::connect(address).unwrap(), String::new());
    socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").and_then(|()| socket.read_to_string(&mut page)).unwrap();
    assert!(page.contains("\nchunkpass_words_total 3\n") && page.contains("\nchunkpass_documents_total 1\n"), "{page}");
    assert!(page.contains("chunkpass_stage_seconds_total{stage=\"express\",activity=\"busy\"} 0.0"), "{page}");
}

#[test]
fn the_client_outlives_a_restart_without_gap_or_duplicate() {
    let folder = Folder::with("in.jsonl", corpus(4000));
    let (expected, mut server) = (folder.run("parse in.jsonl").ok().bytes, folder.serve(""));
    let address = server.address.clone();
    // The output is not read meanwhile, so the run cannot end before the server does.
    let started = |flags: &str| {
        let mut child = folder.spawn(&format!("parse in.jsonl --server {address} {flags}"));
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.fill_buf().unwrap();
        move || {
            let mut bytes = vec![];
            output.read_to_end(&mut bytes).unwrap();
            Outcome { bytes, ..Outcome::of(child) }
        }
    };
    let finish = started("");
    drop(server);
    server = folder.serve(&format!("--listen {address}"));
    assert!(finish().ok().bytes == expected);

    let finish = started("--retry-seconds 0");
    drop(server);
    assert!(expected.starts_with(&finish().fails(&[&address]).bytes));
}
