// Streams each line of standard input to a server, and prints each word. It needs only gRPC and the proto:
//
//   npm install @grpc/grpc-js @grpc/proto-loader
//   node examples/clients/client.cjs 127.0.0.1:50051 < lines.txt

const { once } = require("node:events");
const readline = require("node:readline");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const proto = loader.loadSync(`${__dirname}/../../proto/chunkpass/v1/chunkpass.proto`, { defaults: true });
const { Parser } = grpc.loadPackageDefinition(proto).chunkpass.v1;
const call = new Parser(process.argv[2], grpc.credentials.createInsecure()).ParseStream();

async function send() {
  let number = 0;
  // Latin-1 passes every byte through, so that the server can report bad UTF-8.
  for await (const line of readline.createInterface({ input: process.stdin.setEncoding("latin1") })) {
    const document = { id: String(++number), text: Buffer.from(line, "latin1") };
    if (!call.write({ documents: [document] })) await once(call, "drain");
  }
  call.end();
}

async function receive() {
  let model;
  for await (const response of call) {
    model = response.model ?? model;
    for (const { id, problems, sentences } of response.documents) {
      for (const { cause } of problems) console.error(`line ${id}: ${cause}`);
      for (const { forms, tags, heads, deprels } of sentences) {
        forms.forEach((form, i) => {
          console.log([id, form, model.tags[tags[i]].upos, heads[i], model.deprels[deprels[i]]].join("\t"));
        });
      }
    }
  }
}

// Sending everything before reading would stall once the windows are full.
Promise.all([send(), receive()]);
