import chunkpass
import pytest
import spacy
from conftest import ROOT, TEXT, command_line
from spacy import displacy
from spacy.matcher import DependencyMatcher


@pytest.mark.parametrize(
    "text", [TEXT, "  Two  spaces.\n\n\tA tab, and don't\u00a0stop. \n", "", " \n", "Cafe\u0301s 🌊"]
)
@pytest.mark.parametrize("annotate", ["trees", "words"])
def test_a_doc_keeps_the_text_and_the_trees(text, annotate):
    document = chunkpass.Parser(annotate=annotate).parse(text)
    doc = document.to_spacy()
    tokens = [token for token in doc if not token.is_space]
    assert doc.text == text and [token.idx for token in tokens] == [word.start for word in document.words]
    assert [sentence.text.strip() for sentence in doc.sents if sentence.text.strip()] == [
        text[s.start : s.end] for s in document
    ]
    if annotate == "trees":
        assert [token.head.idx for token in tokens] == [(word.parent or word).start for word in document.words]


def test_the_component_serves_the_matcher_and_displacy(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("chunkpass")
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LEMMA": "hide", "POS": "VERB"}}
    matcher.add(
        "hiding", [[verb, {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "object", "RIGHT_ATTRS": {"DEP": "obj"}}]]
    )

    [(doc, context), _] = nlp.pipe([("Anna Berg hid the letter in Oslo.", 1), ("Tides turn.", 2)], as_tuples=True)
    assert context == 1 and [[doc[at].text for at in words] for _, words in matcher(doc)] == [["hid", "letter"]]
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("Anna Berg", "PER"), ("Oslo", "LOC")]
    chunks = nlp("The tall man gave his sister a letter in the garden.").noun_chunks
    assert [chunk.text for chunk in chunks] == ["The tall man", "his sister", "a letter", "the garden"]
    vocab = spacy.vocab.Vocab()
    assert chunkpass.Parser()("a \ud800 b").to_spacy(vocab).vocab is vocab
    assert "nsubj" in displacy.render(doc) and nlp("Tides turn.")[0].morph.get("Number") == ["Plur"]


def test_the_component_takes_a_model_without_entities(tmp_path):
    (treebank := tmp_path / "train.conllu").write_text(command_line("parse", input=TEXT))
    recipe, model = ROOT / "tests/fixtures/tiny.toml", tmp_path / "tiny.model"
    command_line("train", "--recipe", recipe, "--train", treebank, "--dev", treebank, "-o", model)
    with pytest.raises(chunkpass.Error, match="finds no entities"):
        chunkpass.Parser(model, annotate="entities")
    nlp = spacy.blank("en")
    nlp.add_pipe("chunkpass", config={"model": str(model)})
    doc = nlp("Tides turn.")
    assert doc.has_annotation("DEP") and not doc.has_annotation("ENT_IOB")
