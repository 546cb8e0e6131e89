"""A fast Universal Dependencies parser for very large corpora.

>>> import chunkpass
>>> [word.deprel for word in chunkpass.Parser().parse("Tides turn.").words]
['nsubj', 'root', 'punct']
"""

from importlib.metadata import version

from ._native import Document, Error, Phrase, Sentence, ServerError, Triple, Word, schema
from ._parsers import Client, Parser, Totals

__version__ = version("chunkpass")
__all__ = [
    "Client",
    "Document",
    "Error",
    "Parser",
    "Phrase",
    "Sentence",
    "ServerError",
    "Totals",
    "Triple",
    "Word",
    "schema",
]
