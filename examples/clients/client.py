"""Streams each line of standard input to a server, and prints each word. It needs only gRPC and the proto:

pip install grpcio grpcio-tools
python -m grpc_tools.protoc -Iproto/chunkpass/v1 --python_out=. --grpc_python_out=. chunkpass.proto
PYTHONPATH=. python examples/clients/client.py 127.0.0.1:50051 < lines.txt
"""

import sys

import grpc
from chunkpass_pb2 import Document, ParseRequest
from chunkpass_pb2_grpc import ParserStub

lines = enumerate(sys.stdin.buffer, 1)
requests = (ParseRequest(documents=[Document(id=str(number), text=line)]) for number, line in lines)
responses = ParserStub(grpc.insecure_channel(sys.argv[1])).ParseStream(requests)
for response in responses:
    if response.HasField("model"):
        model = response.model
    for document in response.documents:
        for problem in document.problems:
            print(f"line {document.id}: {problem.cause}", file=sys.stderr)
        for sentence in document.sentences:
            for form, tag, head, deprel in zip(
                sentence.forms, sentence.tags, sentence.heads, sentence.deprels, strict=True
            ):
                print(document.id, form, model.tags[tag].upos, head, model.deprels[deprel], sep="\t")
