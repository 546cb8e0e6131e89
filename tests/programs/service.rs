//! The protocol, through a client generated from the proto and a real socket.

use crate::common::*;
use chunkpass::service::proto::{parsed_document::Status as Ending, parser_client::ParserClient, *};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Streaming, transport::Channel};

pub async fn channel(server: &Server) -> Channel {
    // Room for streams that nobody reads.
    let endpoint =
        Channel::from_shared(format!("http://{}", server.address)).unwrap().initial_stream_window_size(1 << 16);
    endpoint.connect().await.unwrap()
}

pub async fn connect(server: &Server) -> ParserClient<Channel> {
    ParserClient::new(channel(server).await)
}

pub fn document(id: &str, text: impl AsRef<[u8]>) -> Document {
    Document { id: id.into(), text: text.as_ref().into(), ..Default::default() }
}

pub fn request(documents: impl IntoIterator<Item = Document>) -> ParseRequest {
    ParseRequest { documents: documents.into_iter().collect(), ..Default::default() }
}

/// A stream that stays open, and whose first response has named the model.
pub async fn open(client: &mut ParserClient<Channel>) -> (mpsc::Sender<ParseRequest>, Streaming<ParseResponse>) {
    let (sender, requests) = mpsc::channel(1);
    let mut responses = client.parse_stream(ReceiverStream::new(requests)).await.unwrap().into_inner();
    sender.send(request([])).await.unwrap();
    assert!(responses.message().await.unwrap().unwrap().model.is_some());
    (sender, responses)
}

/// The results of a stream, with each document's parts joined.
async fn parse_stream(client: &mut ParserClient<Channel>, requests: Vec<ParseRequest>) -> Vec<ParsedDocument> {
    let responses: Vec<_> =
        client.parse_stream(stream::iter(requests)).await.unwrap().into_inner().try_collect().await.unwrap();
    let mut documents: Vec<ParsedDocument> = vec![];
    for part in responses.into_iter().flat_map(|response| response.documents) {
        match documents.last_mut().filter(|open| open.status() == Ending::More) {
            Some(open) => {
                assert_eq!(open.id, part.id);
                open.sentences.extend(part.sentences);
                open.problems.extend(part.problems);
                open.status = part.status;
            }
            None => documents.push(part),
        }
    }
    documents
}

fn digest(documents: &[ParsedDocument]) -> Vec<(&str, Ending, usize)> {
    documents.iter().map(|document| (&*document.id, document.status(), document.sentences.len())).collect()
}

#[tokio::test]
async fn the_three_calls_give_the_same_results_in_order() {
    let server = Folder::new().serve("");
    let mut client = connect(&server).await;
    let documents = [
        Document { metadata: "{\"a\": 1.0}".into(), ..document("twin", "Café ships don't sink.") },
        document("empty", ""),
        document("bad", b"Fine.\n\n\xFF"),
        Document { format: Format::Tokens.into(), ..document("twin", "Not split. At all") },
        Document { format: 99, ..document("odd", "x") },
    ];
    let ParseResponse { documents: unary, model, .. } =
        client.parse(request(documents.clone())).await.unwrap().into_inner();
    let expected = [
        ("twin", Ending::Ok, 1),
        ("empty", Ending::Ok, 0),
        ("bad", Ending::Failed, 1),
        ("twin", Ending::Ok, 1),
        ("odd", Ending::Failed, 0),
    ];
    assert_eq!(digest(&unary), expected);
    assert_eq!(
        (&*unary[0].metadata, &unary[2].problems[..]),
        ("{\"a\": 1.0}", &[Problem { line: 3, cause: "invalid UTF-8".into() }][..])
    );

    let (model, sentence) = (model.unwrap(), &unary[0].sentences[0]);
    assert_eq!(
        (sentence.forms.join(" "), &sentence.starts[..]),
        ("Café ships do n't sink .".into(), &[0, 5, 11, 13, 17, 21][..])
    );
    assert_eq!(
        (&*model.tags[sentence.tags[4] as usize].upos, &*model.deprels[sentence.deprels[4] as usize]),
        ("VERB", "root")
    );
    assert_eq!(client.get_info(GetInfoRequest {}).await.unwrap().into_inner().models, [model]);

    let mut requests: Vec<_> = documents.map(|document| request([document])).into();
    assert_eq!(parse_stream(&mut client, requests.clone()).await, unary);
    assert_eq!(client.parse_upload(stream::iter(requests.clone())).await.unwrap_err().code(), Code::FailedPrecondition);
    requests[4].last = true;
    assert_eq!(client.parse_upload(stream::iter(requests)).await.unwrap().into_inner().documents, unary);
}

#[tokio::test]
async fn a_long_document_goes_and_comes_in_parts() {
    let server = Folder::new().serve("");
    let mut client = connect(&server).await;
    let text = format!("{TEXT}\n€€\n\n").repeat(700);
    let mut parts: Vec<_> = text
        .as_bytes()
        .chunks(1001)
        .map(|bytes| request([Document { more: true, ..document("long", bytes) }]))
        .collect();
    let cut_off = parse_stream(&mut client, parts[..3].into()).await;
    assert!(cut_off[0].status() == Ending::Failed && cut_off[0].problems[0].cause.contains("last part"));

    parts.push(request([document("", "")]));
    let whole = parse_stream(&mut client, vec![request([document("long", &text)])]).await;
    assert!(prost::Message::encoded_len(&whole[0]) > 4 << 20 && whole[0].status() == Ending::Ok);
    assert!(parse_stream(&mut client, parts).await == whole);

    let single = client
        .parse(request([document("a", "Hi."), document("long", &text), document("b", "Bye.")]))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(digest(&single.documents), [("a", Ending::Ok, 1), ("long", Ending::Failed, 0), ("b", Ending::Ok, 1)]);
    assert!(single.documents[1].problems[0].cause.contains("4 MiB"));

    // Each fits, but not all of them; the client would refuse a response that is too large.
    let many = client
        .parse(request((0..1000).map(|_| document(&"i".repeat(1000), TEXT))))
        .await
        .unwrap()
        .into_inner()
        .documents;
    assert_eq!((many.len(), many[0].status(), many[999].status()), (1000, Ending::Ok, Ending::Failed));
}

#[tokio::test]
async fn limits_refuse_a_document_or_a_call_and_name_themselves() {
    let server = Folder::new().serve("--max-calls 2 --max-document-mib 10 --max-in-flight-mib 12");
    let mut client = connect(&server).await;
    let blanks = |id: &str, mib: usize, more| request([Document { more, ..document(id, " ".repeat(mib << 20)) }]);
    let header =
        request([Document { metadata: "m".repeat(2 << 20), ..document("header", "Hi.") }, document("after", "Hi.")]);
    let results = parse_stream(
        &mut client,
        vec![blanks("part", 9, false), blanks("sum", 6, true), blanks("", 6, true), blanks("", 0, false), header],
    )
    .await;
    assert_eq!(
        digest(&results),
        [
            ("part", Ending::Failed, 0),
            ("sum", Ending::Failed, 0),
            ("header", Ending::Failed, 0),
            ("after", Ending::Ok, 1)
        ]
    );
    assert!(results[..3].iter().all(|result| result.problems.len() == 1 && result.problems[0].cause.contains("limit")));

    // This form doubles in NFC, and comes back three times.
    let swollen = format!("1\t{}\t_\t_\t_\t_\t_\t_\t_\t_\n", "\u{958}".repeat(340_000));
    let results = parse_stream(
        &mut client,
        vec![request([
            Document { format: Format::Conllu.into(), ..document("swollen", swollen) },
            document("after", "Hi."),
        ])],
    )
    .await;
    assert_eq!(digest(&results), [("swollen", Ending::Failed, 0), ("after", Ending::Ok, 1)]);

    let refused = client.parse(blanks("flight", 13, false)).await.unwrap_err();
    assert!(refused.code() == Code::ResourceExhausted && refused.message().contains("12 MiB in flight"));
    let calls = (open(&mut client).await, open(&mut client).await);
    let refused = client.parse(request([])).await.unwrap_err();
    assert!(refused.code() == Code::ResourceExhausted && refused.message().contains("2 calls"));
    drop(calls);
    timeout(PATIENCE, async { while client.parse(request([])).await.is_err() {} }).await.unwrap();
}

#[tokio::test]
async fn clients_that_stall_or_cancel_hold_up_nobody_else() {
    let server = Folder::new().serve("--threads 1");
    let mut client = connect(&server).await;
    let expected = parse_stream(&mut client, vec![request([document("d", TEXT)]); 50]).await;

    let mut stalled = vec![];
    for _ in 0..12 {
        let (sender, responses) = open(&mut client).await;
        // The server must stop reading, or it would hold results without bound.
        let mut sent = 0;
        while timeout(std::time::Duration::from_millis(200), sender.send(request(vec![document("s", TEXT); 20])))
            .await
            .is_ok()
        {
            sent += 1;
            assert!(sent < 300);
        }
        stalled.push((sender, responses, sent));
    }
    assert!(
        timeout(PATIENCE, parse_stream(&mut client, vec![request([document("d", TEXT)]); 50])).await.unwrap()
            == expected
    );

    // One reads again and gets everything, while the others leave.
    let (_, responses, sent) = stalled.pop().unwrap();
    drop(stalled);
    let ends =
        responses.map(|response| response.unwrap().documents.iter().filter(|part| part.status() == Ending::Ok).count());
    assert_eq!(ends.collect::<Vec<_>>().await.iter().sum::<usize>(), 20 * sent);
}

#[tokio::test]
async fn reflection_lists_the_services() {
    use tonic_reflection::pb::v1::{
        ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
        server_reflection_request::MessageRequest,
    };
    let server = Folder::new().serve("");
    let ask = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let answers = ServerReflectionClient::new(channel(&server).await).server_reflection_info(stream::iter([ask])).await;
    let listed = format!("{:?}", answers.unwrap().into_inner().message().await.unwrap());
    assert!(listed.contains("chunkpass.v1.Parser") && listed.contains("grpc.health.v1.Health"));
}
