import itertools
import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import chunkpass
import pyarrow
import pyarrow.parquet
import pytest
from conftest import PARAGRAPHS, TEXT, check_rows, command_line, serving

EVERYTHING = ["trees", "phrases", "entities", "triples"]


@pytest.fixture(params=["parser", "client"])
def make(request):
    if request.param == "parser":
        return chunkpass.Parser
    return lambda **keywords: chunkpass.Client(request.getfixturevalue("server"), **keywords)


def without_ids(document):
    return [{**sentence, "id": None} for sentence in document["sentences"]]


def test_views_hold_what_the_command_line_writes(make):
    texts = [*PARAGRAPHS, "", "🌊 Cafe\u0301s don't close.", TEXT * 30]
    records = "".join(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts))
    flags = ["parse", "--from", "jsonl", "--probabilities", "--annotate", ",".join(EVERYTHING)]
    expected = [json.loads(line) for line in command_line(*flags, "--to", "jsonl", input=records).splitlines()]
    parser = make(annotate=EVERYTHING, probabilities=True)
    documents = list(parser.pipe((str(n), text) for n, text in enumerate(texts)))

    for document, text, record in zip(documents, texts, expected, strict=True):
        assert (document.id, document.text, document.errors) == (record["id"], text, [])
        assert without_ids(json.loads(document.to_json())) == without_ids(record)
        assert parser(text, document.id).to_conllu() == document.to_conllu()
        for sentence, wanted in zip(document, record["sentences"], strict=True):
            for layer in ["words", "phrases", "entities"]:
                views = zip(getattr(sentence, layer), wanted[layer], strict=True)
                assert all({key: getattr(view, key) for key in fields} == fields for view, fields in views)
            triples = [[triple.relation, triple.head.id, triple.dependent.id] for triple in sentence.triples]
            assert triples == [list(triple.values()) for triple in wanted["triples"]]

    def rows(conllu):
        return [line for line in conllu.splitlines() if not line.startswith("# sent_id")]

    assert rows("".join(document.to_conllu() for document in documents)) == rows(command_line(*flags, input=records))


def test_offsets_index_pythons_strings_and_words_link_up(make):
    text = "\ufeff🌊 Anna \ud800 hid the letter in Oslo."
    [sentence] = make(annotate=EVERYTHING, format="sentences").parse(text)
    assert [text[word.start : word.end] for word in sentence][:4] == ["🌊", "Anna", "\ud800", "hid"]
    letter = sentence.words[5]
    assert letter.parent == sentence.root and letter in sentence.root.children and sentence.root.parent is None
    assert [(entity.type, text[entity.start : entity.end]) for entity in sentence.entities][-1] == ("LOC", "Oslo")
    assert "letter" in sentence.to_tree() and ">letter<" in sentence._repr_html_()


def test_pipe_is_lazy_and_loses_nothing_to_a_failing_source(make):
    parser, numbers = make(), itertools.count()
    endless = parser.pipe(f"Boat number {n} left." for n in numbers)
    assert [document.words[2].form for document in itertools.islice(endless, 5000)] == list(map(str, range(5000)))
    assert next(numbers) < 1_000_000

    seen = []
    with pytest.raises(TypeError):
        for document in parser.pipe(["One.", "Two.", None, "Three."]):
            seen.append(document.text)
    assert seen == ["One.", "Two."]


def test_parse_arrow_gives_the_rows_of_the_command_line(make, corpus):
    table = make().parse_arrow(pyarrow.parquet.read_table(corpus[0]))
    assert table.schema == corpus[1].schema == chunkpass.schema()
    check_rows(table, corpus[1])

    batch = pyarrow.record_batch({"key": [7, 8], "body": [b"Tides turn.", b"\xff"], "a": [1, 2], "b": [3, 4]})
    good, bad = make().parse_arrow(batch, text="body", id="key", keep=["b"]).to_pylist()
    assert (good["id"], good["metadata"], good["sentences"][0]["id"], good["error"]) == ("7", '{"b":3}', "7-1-1", None)
    assert "UTF-8" in bad["error"]
    assert make().parse_arrow(batch.slice(0, 0), text="body").num_rows == 0


def test_write_parquet_gives_the_same_rows_in_a_file_that_is_whole_or_absent(make, corpus, tmp_path):
    parser, table, path = make(), pyarrow.parquet.read_table(corpus[0]), tmp_path / "out.parquet"

    def failing():
        yield table
        raise KeyError

    with pytest.raises(KeyError):
        parser.write_parquet(failing(), path)
    assert list(tmp_path.iterdir()) == []
    totals = parser.write_parquet(table.to_batches(7), path)
    check_rows(pyarrow.parquet.read_table(path), corpus[1])
    assert (totals.documents, totals.errors) == (len(table), 1)
    with pytest.raises(FileExistsError):
        parser.write_parquet(table, path)


def test_odd_columns_cost_no_rows():
    texts = pyarrow.array([b"\xff a", b"Tides turn."]).view(pyarrow.string())
    ids = pyarrow.array([bytes(16), bytes(15) + b"\5"], pyarrow.uuid())
    either = pyarrow.UnionArray.from_sparse(pyarrow.array([0, 1], "int8"), [pyarrow.array([1, 2]), pyarrow.array("ab")])
    bad, good = chunkpass.Parser().parse_arrow({"id": ids, "text": texts, "either": either}).to_pylist()
    assert "UTF-8" in bad["error"] and good["error"] is None
    assert good["id"] == "00000000-0000-0000-0000-000000000005" and "b" in json.loads(good["metadata"])["either"]


def test_a_client_works_again_when_its_server_is_back():
    with serving() as address:
        client = chunkpass.Client(address, retry_seconds=0)
    with pytest.raises(chunkpass.ServerError):
        client("Tides turn.")
    with serving(address):
        assert len(client("Tides turn.").words) == 3


def test_mistakes_are_ordinary_exceptions(make):
    with pytest.raises(chunkpass.Error, match="en-fast"):
        make(model="en-slow")
    with pytest.raises(ValueError, match="tres. is none of"):
        make(annotate="tres")
    with pytest.raises(ValueError, match="annotate"):
        _ = make().parse("Anna left.").entities
    with pytest.raises(ValueError, match="the columns are: body"):
        make().parse_arrow({"body": ["Text."]})
    with pytest.raises(TypeError):
        make().pipe("One text.")
    assert make(format="conllu").parse("1\tbroken\n").errors == [(1, "found 2 columns, expected 10 separated by tabs")]


def test_a_missing_server_is_an_exception():
    with pytest.raises(chunkpass.ServerError, match=r"127\.0\.0\.1:1"):
        chunkpass.Client("127.0.0.1:1")


def count_words(parser):
    return sum(len(document.words) for document in parser.pipe(PARAGRAPHS * 30)) + len(parser("Tides turn.").words)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_parser_survives_pickling_threads_and_a_fork_in_mid_stream(make):
    parser = make()
    expected = count_words(parser)
    assert count_words(pickle.loads(pickle.dumps(parser))) == expected
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(count_words, [parser] * 8)) == {expected}

    busy = parser.pipe(PARAGRAPHS * 500)
    next(busy)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(count_words(parser) != expected))
    child.start()
    child.join(90)
    assert child.exitcode == 0 and sum(1 for _ in busy) == len(PARAGRAPHS) * 500 - 1


def test_other_threads_run_during_a_parse():
    parser, started, ticks = chunkpass.Parser(threads=1), threading.Event(), []
    table = pyarrow.table({"text": [TEXT] * 400})
    parser.parse_arrow(table.slice(0, 1))
    interval = sys.getswitchinterval()
    # With this, a thread gets the GIL only if its holder lets go.
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=lambda: (started.wait(), ticks.append("other")))
        thread.start()
        batches, engine = table.to_batches(), parser._engine()
        started.set()
        chunkpass._native.parse_arrow(engine, batches, ("text", None, None))
        ticks.append("parse")
    finally:
        sys.setswitchinterval(interval)
    assert ticks == ["other", "parse"]


@pytest.mark.parametrize("call", ["parser.parse(text * 200)", "parser.parse_arrow(table)"])
def test_ctrl_c_interrupts_a_long_call(call):
    script = f"""
import chunkpass, os, pyarrow, signal, threading
parser, text = chunkpass.Parser("en-accurate", threads=1), "The boats came home late. " * 10_000
table = pyarrow.concat_tables([pyarrow.table({{"text": [text]}})] * 2000)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
{call}
print("finished")
"""
    # Left alone, either call takes longer than this.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=40, check=False)
    assert result.returncode == -signal.SIGINT and "KeyboardInterrupt" in result.stderr and not result.stdout
