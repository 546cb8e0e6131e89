//! What a server counts, for Prometheus.

use crate::{Activity, Cores, Stage};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{
        MetricType,
        counter::{ConstCounter, Counter},
        gauge::Gauge,
    },
    registry::Registry,
};
use std::{fmt, sync::Arc};

pub struct Metrics {
    pub words: Counter,
    pub documents: Counter,
    pub failed_documents: Counter,
    pub refusals: Counter,
    pub open_calls: Gauge,
    registry: Registry,
}

impl Metrics {
    pub fn new(cores: Arc<Cores>) -> Self {
        let mut registry = Registry::with_prefix("chunkpass");
        let mut counter = |name, help| {
            let counter = Counter::default();
            registry.register(name, help, counter.clone());
            counter
        };
        let (words, documents) =
            (counter("words", "Words parsed for clients"), counter("documents", "Documents answered"));
        let failed_documents = counter("failed_documents", "Documents answered with a problem");
        let refusals = counter("refusals", "Calls refused at a limit");
        let open_calls = Gauge::default();
        registry.register("open_calls", "Calls in progress", open_calls.clone());
        registry.register_collector(Box::new(StageTimes(cores)));
        Metrics { words, documents, failed_documents, refusals, open_calls, registry }
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}

struct StageTimes(Arc<Cores>);

impl fmt::Debug for StageTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StageTimes")
    }
}

impl Collector for StageTimes {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "Time of a stage's threads: busy, or waiting for input, a core or room for output";
        let mut family = encoder.encode_descriptor("stage_seconds", help, None, MetricType::Counter)?;
        for stage in
            Stage::ALL.into_iter().filter(|stage| !matches!(stage, Stage::Read | Stage::Compress | Stage::Write))
        {
            for activity in Activity::ALL {
                let labels = [("stage", stage.name()), ("activity", activity.name())];
                ConstCounter::new(self.0.spent(stage, activity).as_secs_f64())
                    .encode(family.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}
