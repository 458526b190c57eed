//! The `tracing` layer that turns events into masked lines.
//!
//! Beside other layers it only listens: its levels never take an event away from them.

use std::fmt::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::journal::{Journal, Writer};
use super::process::Source;
use super::spans;
use crate::error::causes;

/// At TRACE these dump requests and signing keys as bytes, in forms that no masking would recognise.
const WIRE_DUMPERS: [&str; 5] = ["aws_", "h2", "hyper", "lambda_runtime", "rustls"];

static HAS_BEEN_MADE: AtomicBool = AtomicBool::new(false);

/// Masks secrets in `tracing` events, prints them, and keeps them for the provider's log group.
///
/// [`Router::run`](crate::Router::run) installs it. With a subscriber of your own, add it there:
///
/// ```
/// use tracing_subscriber::layer::SubscriberExt;
///
/// let subscriber = tracing_subscriber::registry().with(cfn_handler::LogLayer::new());
/// tracing::subscriber::set_global_default(subscriber)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// `RUST_LOG` sets its level, as in `debug` or `warn,my_type=trace`; the default is `info`. It filters
/// nothing for other layers, and masks nothing for them either.
#[derive(Debug)]
pub struct LogLayer {
    levels: Targets,
    /// With no other layer to serve, what this one ignores need not be evaluated at all.
    is_alone: bool,
}

impl LogLayer {
    /// A layer with the levels of `RUST_LOG`.
    pub fn new() -> Self {
        let written = std::env::var("RUST_LOG").ok().filter(|levels| !levels.is_empty());
        Self::with_levels(written.as_deref().unwrap_or("info"))
    }

    /// A layer with these levels, written like `RUST_LOG`, which a registered type has no way to set.
    pub fn with_levels(levels: &str) -> Self {
        HAS_BEEN_MADE.store(true, Ordering::Relaxed);
        Self {
            levels: levels.parse().unwrap_or_else(|_| Targets::new().with_default(Level::INFO)),
            is_alone: false,
        }
    }

    /// Whether this process has made a layer. If it has not, the author's subscriber must lack one.
    pub(super) fn has_been_made() -> bool {
        HAS_BEEN_MADE.load(Ordering::Relaxed)
    }

    /// This layer as the only one of its subscriber.
    pub(super) fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    fn wants(&self, metadata: &Metadata<'_>) -> bool {
        let target = metadata.target();
        let level = metadata.level();
        let is_dump = *level == Level::TRACE && WIRE_DUMPERS.iter().any(|name| target.starts_with(name));
        // The span of an invocation is wanted at any level, since it leads each line to its journal.
        spans::is_invocation(metadata) || (!is_dump && self.levels.would_enable(target, level))
    }
}

impl Default for LogLayer {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Subscriber + for<'span> LookupSpan<'span>> Layer<S> for LogLayer {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.is_alone && !self.wants(metadata) { Interest::never() } else { Interest::always() }
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        !self.is_alone || self.wants(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        if !self.is_alone {
            return None;
        }
        let levels = self.levels.iter().map(|(_, level)| level).chain(self.levels.default_level());
        // Never below ERROR, which is the level of an invocation's span.
        Some(levels.fold(LevelFilter::ERROR, Ord::max))
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id).filter(|span| self.wants(span.metadata())) else { return };
        if let Some(journal) = spans::take_journal_of_new_span(span.metadata()) {
            span.extensions_mut().replace(journal);
        } else {
            let mut fields = Fields::default();
            attributes.record(&mut fields);
            span.extensions_mut().replace(fields);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            values.record(fields);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let mut scope = context.span_scope(id).into_iter().flatten();
        if let Some(journal) = scope.find_map(|span| span.extensions().get::<Arc<Journal>>().cloned()) {
            spans::enter(id, journal);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        spans::exit(id);
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let metadata = event.metadata();
        if !self.wants(metadata) {
            return;
        }
        let mut span_text = String::new();
        let mut journal = None;
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            let extensions = span.extensions();
            if let Some(Fields { named, .. }) = extensions.get() {
                let _ = write!(span_text, "{}{{{}}} ", span.name(), named.trim_start());
            }
            if let Some(of_span) = extensions.get::<Arc<Journal>>() {
                journal = Some(of_span.clone());
            }
        }
        let mut fields = Fields::default();
        event.record(&mut fields);

        let (writer, target) = if metadata.target().starts_with("cfn_handler") {
            (Writer::Runtime, "cfn_handler")
        } else {
            (Writer::Handler, metadata.target())
        };
        // The level and the target hold no data and are not masked. Otherwise a type configuration with
        // the value `INFO` in it would turn the start of each line into asterisks.
        let source = Source::find(journal);
        let span_text = source.mask(span_text);
        let text = source.mask(fields.message + &fields.named);
        source.write(format!("{} {span_text}{target}: {text}", metadata.level()), writer);
    }
}

/// The fields of an event or a span, as text that is not masked yet.
#[derive(Default)]
struct Fields {
    message: String,
    /// Every other field, each as ` name=value`.
    named: String,
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let _ = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.named, " {name}={value:?}"),
        };
    }

    fn record_error(&mut self, field: &Field, error: &(dyn std::error::Error + 'static)) {
        let chain = causes(error);
        let texts: Vec<String> = chain.map(ToString::to_string).collect();
        self.record_debug(field, &texts.join(": "));
    }
}
