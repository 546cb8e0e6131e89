use super::*;
use crate::fixtures::{MODEL, TEXT, batch, to_conllu};
use std::{
    num::NonZeroUsize,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

fn pipeline(model: Arc<Model>, threads: usize, probe: impl Fn(Stage) + Send + Sync + 'static) -> Pipeline {
    let pipeline = Pipeline::new(model, Kernel::default(), Cores::new(NonZeroUsize::new(threads)));
    assert!(pipeline.shared.probe.set(Box::new(probe)).is_ok());
    pipeline
}

#[test]
fn inside_and_outside_work_on_one_batch_at_the_same_time() {
    // A channel without room passes a message only while both ends are at it. Each end holds a core.
    let (inside, outside) = bounded(0);
    let met = Arc::new(AtomicBool::new(false));
    let pipeline = pipeline(MODEL.clone(), 2, {
        let met = met.clone();
        move |stage| match stage {
            Stage::Inside => drop(inside.send_timeout((), PATIENCE)),
            Stage::Outside => met.store(outside.recv_timeout(PATIENCE).is_ok(), SeqCst),
            _ => {}
        }
    });
    let output = pipeline.submit(batch(&[TEXT]), |parsed| to_conllu(&parsed)).wait().unwrap();
    assert!(met.load(SeqCst));
    assert_eq!(output, to_conllu(&Parser::new(MODEL.clone()).parse(TEXT)));
}

#[test]
fn stages_have_threads_of_their_own_and_together_keep_to_the_cores() {
    // With exactly as many as the machine has, it is the system that keeps the limit.
    for threads in [1, 3, 4].into_iter().filter(|&threads| threads != Cores::new(None).count()) {
        let seen = Arc::new((AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(vec![])));
        let pipeline = pipeline(MODEL.clone(), threads, {
            let seen = seen.clone();
            move |stage| {
                let (busy, most, names) = &*seen;
                most.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
                names.lock().unwrap().push((stage.name(), std::thread::current().name().unwrap().to_owned()));
                std::thread::sleep(Duration::from_millis(2));
                busy.fetch_sub(1, SeqCst);
            }
        });
        let tickets: Vec<_> =
            (0..30).map(|_| pipeline.submit(batch(&["A short one."]), |parsed| parsed.word_count())).collect();
        assert!(tickets.into_iter().all(|ticket| ticket.wait().unwrap() == 4));
        assert_eq!(seen.1.load(SeqCst), threads);
        let names = seen.2.lock().unwrap();
        assert!(names.len() == 5 * 30 && names.iter().all(|(stage, thread)| stage == thread));
    }
}

#[test]
fn a_dropped_ticket_stops_the_work_on_its_batch() {
    let ((started, has_started), (go_on, may_go_on), (stages, seen)) = (bounded(2), bounded::<()>(0), bounded(16));
    let pipeline = pipeline(MODEL.clone(), 1, move |stage| {
        stages.send(stage).unwrap();
        let _ = (started.try_send(()), may_go_on.recv());
    });
    let ticket = pipeline.submit(batch(&[TEXT]), drop);
    has_started.recv_timeout(PATIENCE).unwrap();
    drop((ticket, go_on, pipeline));
    // The channel closes when the last thread has ended.
    assert_eq!(seen.iter().collect::<Vec<_>>(), [Stage::Split]);
}

#[test]
fn a_panic_fails_only_the_document_that_causes_it() {
    let break_collator = |model: &mut Model| {
        (0..model.labels.tags.len() as u16)
            .for_each(|tag| model.lemmas.table.insert(crate::collator::lemmas::form_key("poison", tag), u16::MAX));
    };
    let break_tagger = |model: &mut Model| {
        let last_row =
            |text: &str| text.split(' ').flat_map(|form| model.features.of(form, &mut String::new())).max().unwrap();
        let rows = last_row("the cat sat") as usize + 1;
        model.embeddings.truncate(rows * model.sizes.embedding);
    };
    // Some word among these has a row beyond those of the other documents.
    let poison = (0..500).fold("poison".to_owned(), |text, n| {
        text + " " + &(0..3).map(|i| char::from(b'a' + (n / 8u32.pow(i) % 8) as u8)).collect::<String>()
    });
    for damage in [&break_collator as &dyn Fn(&mut Model), &break_tagger] {
        let mut model = Model::open(Model::DEFAULT).unwrap();
        damage(&mut model);
        let pipeline = pipeline(Arc::new(model), 1, drop);
        for _ in 0..3 {
            let parsed = pipeline.submit(batch(&["the cat sat", &poison, "the cat"]), |parsed| parsed).wait().unwrap();
            let words = |part: crate::Part| part.sentences().map(|sentence| sentence.words().len()).sum::<usize>();
            assert_eq!(
                parsed.parts().map(|part| (words(part), part.problems().len())).collect::<Vec<_>>(),
                [(3, 0), (0, 1), (2, 0)]
            );
        }
    }
}

#[test]
fn a_panic_in_the_callers_encoder_is_an_error_and_no_hang() {
    let pipeline = pipeline(MODEL.clone(), 1, drop);
    assert!(pipeline.submit(batch(&["Hello."]), |_| -> usize { panic!("on purpose") }).wait().is_err());
    assert_eq!(pipeline.submit(batch(&["Hello."]), |parsed| parsed.word_count()).wait().unwrap(), 2);
}

#[test]
fn a_small_batch_goes_ahead_of_those_that_wait() {
    let ((go_on, may_go_on), (stages, seen)) = (bounded::<()>(0), bounded(64));
    let pipeline = pipeline(MODEL.clone(), 1, move |stage| {
        let _ = (stages.send(stage), may_go_on.recv());
    });
    let bulk: Vec<_> = (0..3).map(|_| pipeline.submit(batch(&[TEXT]), drop)).collect();
    assert!(pipeline.try_express(batch(&[TEXT]), drop).is_err());
    let lone = pipeline.try_express(batch(&["Hello."]), |parsed| to_conllu(&parsed)).ok().unwrap();
    std::thread::sleep(Duration::from_millis(200));
    drop(go_on);
    assert_eq!(lone.wait().unwrap(), to_conllu(&Parser::new(MODEL.clone()).parse("Hello.")));
    bulk.into_iter().for_each(|ticket| ticket.wait().unwrap());
    let stages: Vec<_> = seen.try_iter().collect();
    assert!(
        stages.iter().position(|&stage| stage == Stage::Express)
            < stages.iter().position(|&stage| stage == Stage::Collate)
    );
}
