"""Our trees as spaCy's documents, and the pipeline component `chunkpass`."""

# Annotations are not deferred here, since some releases of spaCy cannot read a factory's if they are.
import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language
from spacy.parts_of_speech import IDS as UPOS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ._native import Document, Word
from ._parsers import Client, Parser

_WITHIN_NOUN_CHUNKS = {"det", "det:predet", "amod", "nummod", "compound", "nmod:poss", "flat"}


@functools.cache
def _default_vocab() -> Vocab:
    return spacy.blank("xx").vocab


def _tokens(document: Document) -> Iterator[tuple[str, bool, Word | None]]:
    """Each token's text, whether a space follows, and its word. Other spacing makes tokens without one, as in spaCy."""
    text, words = re.sub("[\ud800-\udfff]", "\ufffd", document.text), document.words
    if document._has_columns:
        yield from ((word.form, word.space_after, word) for word in words)
        return
    if leading := text[: words[0].start if words else len(text)]:
        yield leading, False, None
    for index, word in enumerate(words):
        after = words[index + 1].start if index + 1 < len(words) else len(text)
        # Words that do not spell their token, as "de o" for "do", all have its offsets.
        shares_token = after == word.start or (index > 0 and words[index - 1].start == word.start)
        gap = " " if after == word.start else text[word.end : after]
        yield word.form if shares_token else text[word.start : word.end], gap.startswith(" "), word
        if gap := gap.removeprefix(" "):
            yield gap, False, None


def _noun_chunks(words: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """A noun with its modifiers on the left and the rest of its name. spaCy's own rules expect other relations."""
    label, done = words.vocab.strings.add("NP"), 0
    for noun in words:
        if noun.pos_ in ("NOUN", "PROPN", "PRON") and noun.dep_ not in _WITHIN_NOUN_CHUNKS:
            parts = [child for child in noun.children if child.dep_ in _WITHIN_NOUN_CHUNKS]
            start = min([noun.i] + [part.left_edge.i for part in parts])
            end = 1 + max([noun.i] + [part.i for part in parts if part.dep_ == "flat"])
            if start >= done:
                done = end
                yield start, end, label


def to_doc(document: Document, vocab: Vocab | None = None) -> Doc:
    """A `Doc` with the document's text, tags, lemmas and trees, and its entities if they were computed."""
    tokens = list(_tokens(document))
    words = [word for _, _, word in tokens]
    index = {word: at for at, word in enumerate(words) if word}
    first = next(iter(index.values()), 0)

    def column(name: str, spacing: str) -> list[str]:
        values = [getattr(word, name) if word else spacing for word in words]
        return ["" if value == "_" else value for value in values]

    # Spacing hangs from the word before it.
    heads = [index[word.parent or word] if word else max(at - 1, first) for at, word in enumerate(words)]
    has_trees = any(word.head is not None for word in index)
    starts: list[bool | int | None] = [
        at == 0 or (word is not None and word.id == 1 and at != first) for at, word in enumerate(words)
    ]
    doc = Doc(
        _default_vocab() if vocab is None else vocab,
        words=[text for text, _, _ in tokens],
        spaces=[space for _, space, _ in tokens],
        lemmas=column("lemma", ""),
        pos=[upos if upos in UPOS else "X" for upos in column("upos", "SPACE")],
        tags=column("xpos", "_SP"),
        morphs=column("feats", ""),
        heads=heads if has_trees else None,
        deps=["ROOT" if deprel == "root" else deprel for deprel in column("deprel", "dep")] if has_trees else None,
        sent_starts=None if has_trees else starts,
    )
    doc.noun_chunks_iterator = _noun_chunks  # type: ignore[attr-defined]
    # A document whose entities were not asked for has none to give.
    with contextlib.suppress(ValueError):
        entities = [(entity.words, entity.type) for entity in document.entities]
        doc.set_ents([Span(doc, index[words[0]], index[words[-1]] + 1, label) for words, label in entities])
    return doc


class Component:
    """Replaces a `Doc` by one with our words and annotation, so it belongs first in a pipeline."""

    def __init__(self, vocab: Vocab, parser: Parser | Client) -> None:
        self.vocab, self.parser = vocab, parser

    def _convert(self, original: Doc, document: Document) -> Doc:
        doc = to_doc(document, self.vocab)
        # The context is how `nlp.pipe(..., as_tuples=True)` follows a document.
        doc.user_data, doc.cats, doc._context = original.user_data, original.cats, original._context
        return doc

    def __call__(self, doc: Doc) -> Doc:
        return self._convert(doc, self.parser.parse(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        originals, texts = itertools.tee(docs)
        for document, original in zip(self.parser.pipe(doc.text for doc in texts), originals, strict=True):
            yield self._convert(original, document)


@Language.factory(
    "chunkpass",
    default_config={"model": None, "server": None, "threads": None},
    assigns=[
        "token.lemma",
        "token.pos",
        "token.tag",
        "token.morph",
        "token.head",
        "token.dep",
        "doc.sents",
        "doc.ents",
    ],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str | None, server: str | None, threads: int | None) -> Component:
    def make(*annotate: str) -> Parser | Client:
        if server:
            return Client(server, model=model or "", annotate=annotate)
        return Parser(model or "en-fast", annotate=annotate, threads=threads)

    plain = make("trees")
    return Component(nlp.vocab, make("trees", "entities") if plain.entity_types else plain)
