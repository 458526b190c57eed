//! The `tracing` layer that turns events into masked lines.

use std::fmt::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::{ENTERED, HAS_LAYER, Journal, OPENING, SPAN_NAME, Source};

/// At TRACE these dump requests and signing keys as bytes, in forms that no masking would recognise.
const WIRE_DUMPERS: [&str; 5] = ["aws_", "h2", "hyper", "lambda_runtime", "rustls"];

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
        HAS_LAYER.store(true, Ordering::Relaxed);
        Self {
            levels: levels.parse().unwrap_or_else(|_| Targets::new().with_default(Level::INFO)),
            is_alone: false,
        }
    }

    pub(super) fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    fn wants(&self, metadata: &Metadata<'_>) -> bool {
        let (target, level) = (metadata.target(), metadata.level());
        let is_dump = *level == Level::TRACE && WIRE_DUMPERS.iter().any(|name| target.starts_with(name));
        is_invocation(metadata) || (!is_dump && self.levels.would_enable(target, level))
    }
}

impl Default for LogLayer {
    fn default() -> Self {
        Self::new()
    }
}

fn is_invocation(metadata: &Metadata<'_>) -> bool {
    metadata.name() == SPAN_NAME && metadata.target().starts_with("cfn_handler")
}

impl<S: Subscriber + for<'span> LookupSpan<'span>> Layer<S> for LogLayer {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.is_alone && !self.wants(metadata) { Interest::never() } else { Interest::always() }
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        !self.is_alone || self.wants(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        let levels = self.levels.iter().map(|(_, level)| level).chain(self.levels.default_level());
        self.is_alone.then(|| levels.fold(LevelFilter::ERROR, Ord::max))
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id).filter(|span| self.wants(span.metadata())) else { return };
        if let Some(journal) = is_invocation(span.metadata()).then(|| OPENING.take()).flatten() {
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
            // A thread that is ending may have dropped the list already.
            let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), journal)));
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let _ = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            if let Some(position) = entered.iter().rposition(|(span, _)| span == id) {
                entered.remove(position);
            }
        });
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let metadata = event.metadata();
        if !self.wants(metadata) {
            return;
        }
        let mut spans = String::new();
        let mut journal = None;
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            let extensions = span.extensions();
            if let Some(Fields { named, .. }) = extensions.get() {
                let _ = write!(spans, "{}{{{}}} ", span.name(), named.trim_start());
            }
            journal = extensions.get::<Arc<Journal>>().cloned().or(journal);
        }
        let mut fields = Fields::default();
        event.record(&mut fields);

        // The level and the target are not data, so a configuration with `INFO` in it leaves them alone.
        let source = Source::find(journal);
        let is_runtimes = metadata.target().starts_with("cfn_handler");
        let target = if is_runtimes { "cfn_handler" } else { metadata.target() };
        let spans = source.mask(spans);
        let text = source.mask(fields.message + &fields.named);
        super::write(&source, format!("{} {spans}{target}: {text}", metadata.level()), is_runtimes);
    }
}

#[derive(Default)]
struct Fields {
    message: String,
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
        let chain =
            std::iter::successors(Some(error), |error| error.source()).take(64).map(ToString::to_string);
        self.record_debug(field, &chain.collect::<Vec<_>>().join(": "));
    }
}
