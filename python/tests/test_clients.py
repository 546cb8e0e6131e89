"""The clients in examples/clients, which are made from the proto alone."""

import os
import subprocess
import sys

import chunkpass
import pytest
from conftest import PARAGRAPHS, ROOT


def python(folder):
    stubs = [f"-I{ROOT}/proto/chunkpass/v1", f"--python_out={folder}", f"--grpc_python_out={folder}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *stubs, "chunkpass.proto"], check=True)
    return [sys.executable, ROOT / "examples/clients/client.py"], {"PYTHONPATH": str(folder)}


def node(folder):
    subprocess.run(
        ["npm", "install", "--silent", "--prefix", folder, "@grpc/grpc-js", "@grpc/proto-loader"], check=True
    )
    return ["node", ROOT / "examples/clients/client.cjs"], {"NODE_PATH": str(folder / "node_modules")}


@pytest.mark.parametrize("prepare", [python, node])
def test_a_plain_client_gets_the_same_trees(prepare, server, tmp_path):
    command, variables = prepare(tmp_path)
    lines = [paragraph.replace("\n", " ") for paragraph in PARAGRAPHS] * 50 + ["Ünïcödé 🌊 waves."]
    result = subprocess.run(
        [*command, server],
        input="\n".join(lines),
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
        timeout=90,
    )
    documents = enumerate(chunkpass.Parser().pipe(lines), 1)
    expected = [f"{n}\t{w.form}\t{w.upos}\t{w.head}\t{w.deprel}" for n, document in documents for w in document.words]
    assert result.stdout.splitlines() == expected
