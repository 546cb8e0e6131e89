//! Flat phrases from a Universal Dependencies tree, after CoNLL-2000.
//!
//! A noun phrase is a noun with its modifiers before it, possessors included, and the rest of its
//! name. A verb phrase is a group of verbs, and a prepositional phrase is the preposition alone.

use crate::{
    Parsed, Sentence,
    document::{Span, Spans},
};

pub const KINDS: [&str; 5] = ["NP", "VP", "PP", "ADJP", "ADVP"];
pub const NP: u16 = 0;
pub const VP: u16 = 1;
const PP: u16 = 2;
const ADJP: u16 = 3;
const ADVP: u16 = 4;

pub fn find(parsed: &Parsed) -> Spans {
    let mut list = vec![];
    for sentence in parsed.sentences() {
        let first = sentence.columns().start as u32;
        let phrases = Tree::new(sentence).phrases();
        list.extend(phrases.into_iter().map(|span| span.shifted(first)));
    }
    Spans { list, kinds: KINDS.map(String::from).into() }
}

struct Node<'a> {
    upos: &'a str,
    /// Without its subtype, but a possessor is `poss` and a title counts as `compound`.
    relation: &'a str,
    /// The root's is its own index.
    head: usize,
    taken: bool,
}

struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    spans: Vec<Span>,
}

impl<'a> Tree<'a> {
    fn new(sentence: Sentence<'a>) -> Self {
        let node = |word: crate::Word<'a>| Node {
            upos: &word.tag().upos,
            relation: match word.deprel() {
                "nmod:poss" => "poss",
                "nmod:desc" => "compound",
                _ => word.universal_deprel(),
            },
            head: word.head().filter(|&head| head > 0).unwrap_or(word.id()) - 1,
            taken: false,
        };
        Tree { nodes: sentence.words().map(node).collect(), spans: vec![] }
    }

    fn phrases(mut self) -> Vec<Span> {
        // From the right, so that a head takes its modifiers before they can head phrases of their
        // own. The later words of a name or an amount wait for its first.
        for names in [false, true] {
            for word in (0..self.nodes.len()).rev() {
                if !self.nodes[word].taken && (names || !self.follows_its_phrase(word)) {
                    self.grow(word);
                }
            }
        }
        self.spans.sort_unstable_by_key(|span| span.start);
        // "wants" and "to leave" make one group.
        self.spans.dedup_by(|next, span| {
            let verb = &self.nodes[next.head as usize];
            let joins = (span.kind, next.kind, span.end) == (VP, VP, next.start)
                && verb.relation == "xcomp"
                && (span.start..span.end).contains(&(verb.head as u32));
            span.end = if joins { next.end } else { span.end };
            joins
        });
        self.spans
    }

    fn follows_its_phrase(&self, word: usize) -> bool {
        let chain = std::iter::successors(Some(&self.nodes[word]), |node| {
            (node.relation == "compound").then(|| &self.nodes[node.head])
        });
        chain.take(4).any(|node| node.head < word && (is_flat(node.relation) || node.relation == "nummod"))
    }

    fn grow(&mut self, head: usize) {
        let Node { upos, relation, .. } = self.nodes[head];
        let is_argument = matches!(relation, "nsubj" | "obj" | "iobj" | "obl" | "nmod" | "appos");
        let (kind, before): (_, fn(&str) -> bool) = match upos {
            "VERB" | "AUX" if relation != "case" => return self.grow_verbs(head),
            _ if relation == "case" && upos != "PART" => (PP, |_| false),
            "NOUN" | "PROPN" | "PRON" | "NUM" => (NP, modifies_noun),
            "SYM" if self.nodes.iter().any(|node| (node.head, node.relation) == (head, "nummod")) => {
                (NP, modifies_noun)
            }
            "DET" | "SYM" | "X" | "ADJ" if is_argument => (NP, modifies_noun),
            "ADJ" => (ADJP, |relation| matches!(relation, "advmod" | "compound" | "punct")),
            "ADV" => (ADVP, |relation| relation == "advmod"),
            _ => return,
        };
        let mut start = (0..head).rev().take_while(|&word| self.hangs_from(word, head, before)).last().unwrap_or(head);
        let after = |relation: &str| is_flat(relation) || (kind == NP && matches!(relation, "nummod" | "punct"));
        let mut end =
            (head + 1..self.nodes.len()).take_while(|&word| self.hangs_from(word, head, after)).last().unwrap_or(head)
                + 1;
        // Punctuation stays only within a phrase, and no word without its own head.
        loop {
            let loose = |word: usize| {
                word != head && (self.nodes[word].relation == "punct" || !(start..end).contains(&self.nodes[word].head))
            };
            match (loose(start), loose(end - 1)) {
                (false, false) => break,
                (first, last) => (start, end) = (start + usize::from(first), end - usize::from(last)),
            }
        }
        self.take(start, end, head, kind);
    }

    /// Whether a free word leads up to `head` through modifiers, the last of which `attaches`.
    fn hangs_from(&self, mut word: usize, head: usize, attaches: impl Fn(&str) -> bool) -> bool {
        while !self.nodes[word].taken && self.nodes[word].head != word {
            let Node { relation, upos, head: next, .. } = self.nodes[word];
            if next == head {
                return attaches(relation);
            }
            let nested = modifies_noun(relation)
                || is_flat(relation)
                || matches!(relation, "advmod" | "cc" | "conj" | "obl" | "nmod");
            let is_possessive = relation == "case" && upos == "PART";
            if !nested && !is_possessive {
                break;
            }
            word = next;
        }
        false
    }

    /// A verb with the auxiliaries and infinitive marker before it, and the adverbs among them.
    fn grow_verbs(&mut self, last: usize) {
        let is_helper =
            |node: &Node| matches!(node.relation, "aux" | "cop") || (node.relation, node.upos) == ("mark", "PART");
        let predicate = if is_helper(&self.nodes[last]) { self.nodes[last].head } else { last };
        let belongs = |&word: &usize| {
            let node = &self.nodes[word];
            !node.taken && node.head == predicate && (is_helper(node) || node.relation == "advmod")
        };
        let start =
            (0..last).rev().take_while(belongs).filter(|&word| is_helper(&self.nodes[word])).last().unwrap_or(last);
        self.take(start, last + 1, last, VP);
    }

    fn take(&mut self, start: usize, end: usize, head: usize, kind: u16) {
        self.nodes[start..end].iter_mut().for_each(|node| node.taken = true);
        self.spans.push(Span { start: start as u32, end: end as u32, head: head as u32, kind });
    }
}

fn modifies_noun(relation: &str) -> bool {
    matches!(relation, "det" | "amod" | "compound" | "nummod" | "poss" | "punct")
}

fn is_flat(relation: &str) -> bool {
    matches!(relation, "flat" | "fixed" | "goeswith")
}
