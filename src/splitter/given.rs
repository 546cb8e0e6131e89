//! Takes the words of a CoNLL-U or IOB sentence as they are, and on request their annotation too.

use crate::{
    Annotations, Model, Options, Problem,
    document::{Break, MAX_SENTENCE_WORDS, Words},
    formats::{
        conllu::{Row, Sentence, comment_value},
        iob::Table,
    },
    model::UPOS,
    text::clean,
};

/// What is taken from the input besides its words, and what to do if the input lacks it.
#[derive(Clone, Copy)]
pub struct Keeping {
    wanted: Annotations,
    advice: &'static str,
}

impl Keeping {
    pub fn of(model: &Model, options: &Options) -> Self {
        let computed = options.computed();
        if options.keep_annotation {
            Keeping {
                wanted: computed,
                advice: " to keep; parse it without --keep-annotation, or give grep or count --reparse",
            }
        } else if model.reads_tags() && computed.contains(Annotations::TAGS) {
            let tagging = Annotations::LEMMAS | Annotations::XPOS;
            Keeping { wanted: computed & tagging | Annotations::UPOS, advice: ", which this model reads" }
        } else {
            Keeping { wanted: Annotations::NONE, advice: "" }
        }
    }

    fn lacks(self, what: &str) -> String {
        format!("the sentence has no {what}{}", self.advice)
    }
}

/// Appends the sentence's words, or nothing.
pub fn read_iob(block: &str, options: &Options, keeping: Keeping, words: &mut Words) -> Result<String, Problem> {
    let table = Table::read(block, 1)?;
    if keeping.wanted.contains(Annotations::TAGS) && !table.rows.is_empty() {
        if let Some(lacking) = table.lacks(if options.keep_annotation {
            keeping.wanted
        } else {
            keeping.wanted & (Annotations::UPOS | Annotations::XPOS)
        }) {
            return Err(Problem { line: table.rows[0].0, cause: keeping.lacks(lacking) });
        }
        for tag in table.tags().into_iter().flatten() {
            words.kept.push_tag([
                if UPOS.contains(&tag) { tag } else { "_" },
                if tag.is_empty() { "_" } else { tag },
                "_",
            ]);
        }
    }
    let (mut text, mut offset) = (table.text, 0);
    for form in table.column(table.forms) {
        // The text, as far as it agrees with the words, tells where the spaces are.
        text = text.and_then(|text| text.trim_start().strip_prefix(form));
        let (form, space_after) =
            (clean(form), text.is_none_or(|rest| rest.chars().next().is_none_or(char::is_whitespace)));
        let end = offset + options.offsets.count(form.as_bytes()) as u32;
        words.push(&form, offset..end, space_after, Break::GivenNo);
        offset = end + u32::from(space_after);
    }
    Ok(String::new())
}

fn keep_annotation(sentence: &Sentence, keeping: Keeping, words: &mut Words) -> Result<(), Problem> {
    let Some(first) = sentence.words.first() else { return Ok(()) };
    let wanted = keeping.wanted;
    let trees = wanted.contains(Annotations::ARCS);
    let blank = |column: fn(&Row) -> bool| sentence.words.iter().all(column);
    let lacking = [
        (Annotations::TAGS, blank(|row| row.upos == "_" && row.xpos == "_"), "tags"),
        (Annotations::UPOS, blank(|row| row.upos == "_"), "UPOS tags"),
        (Annotations::XPOS, blank(|row| row.xpos == "_"), "XPOS tags"),
        (Annotations::ARCS, first.head == "_", "tree"),
    ];
    if let Some((.., what)) = lacking.into_iter().find(|&(annotation, lacks, _)| lacks && wanted.contains(annotation)) {
        return Err(first.problem(keeping.lacks(what)));
    } else if trees && sentence.words.len() > MAX_SENTENCE_WORDS {
        return Err(first.problem(format!(
            "the sentence is over the limit of {MAX_SENTENCE_WORDS} words, and its tree cannot be cut"
        )));
    }
    let kept = &mut words.kept;
    if trees {
        sentence
            .heads()?
            .into_iter()
            .zip(&sentence.words)
            .for_each(|(head, row)| kept.push_arc(head as u16, row.deprel));
    }
    for row in sentence.words.iter().filter(|_| wanted.contains(Annotations::TAGS)) {
        kept.push_tag([row.upos, row.xpos, row.feats]);
        if wanted.contains(Annotations::LEMMAS) {
            kept.annotation.lemmas.push(Some(&*clean(row.lemma)).filter(|lemma| !lemma.is_empty()).unwrap_or("_"));
        }
    }
    Ok(())
}

/// Appends the sentence's words and returns its comments, or appends nothing.
pub fn read_conllu(block: &str, options: &Options, keeping: Keeping, words: &mut Words) -> Result<String, Problem> {
    let sentence = Sentence::read(block, 1)?;
    if let Some(token) = sentence.tokens.iter().find(|token| token.words.len() > MAX_SENTENCE_WORDS / 2) {
        return Err(token.row.problem(format!("a token may hold {} words at most", MAX_SENTENCE_WORDS / 2)));
    }
    if !keeping.wanted.is_empty() {
        keep_annotation(&sentence, keeping, words)?;
    }
    let length = |form: &str| options.offsets.count(form.as_bytes()) as u32;
    let mut offset = 0;
    for token in &sentence.tokens {
        let (first, form, space_after) = (words.len(), clean(token.row.form), token.row.space_after());
        let (span, rows) = (offset..offset + length(&form), &sentence.words[token.words.clone()]);
        let spelled = rows.len() == 1 || rows.iter().map(|row| clean(row.form)).collect::<String>() == form;
        for (index, row) in rows.iter().enumerate() {
            let (word, last) = (clean(row.form), index + 1 == rows.len());
            if row.misc != "_" {
                words.misc.set(words.len() as usize, &clean(row.misc));
            }
            let word_span = if spelled { offset..offset + length(&word) } else { span.clone() };
            offset = word_span.end;
            words.push(&word, word_span, last && space_after, if last { Break::GivenNo } else { Break::InToken });
        }
        if rows.len() > 1 {
            let misc = clean(if token.row.misc == "_" { "" } else { token.row.misc });
            words.join(first..words.len(), &form, span.clone(), &misc);
        }
        offset = span.end + u32::from(space_after);
    }
    // A sentence has one id and one text. Earlier ones are left from a sentence without words.
    let stale = ["sent_id", "text"].map(|key| {
        let last = sentence.comments.iter().rposition(|comment| comment_value(comment, key).is_some());
        move |index, comment| Some(index) < last && comment_value(comment, key).is_some()
    });
    let comments = sentence
        .comments
        .iter()
        .enumerate()
        .filter(|&(index, &comment)| !stale.iter().any(|stale| stale(index, comment)));
    Ok(comments.flat_map(|(_, comment)| [clean(comment), "\n".into()]).collect())
}
