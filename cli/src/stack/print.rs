//! Stacks, events, drift and plans as lines for people.
//!
//! [`progress`] prints at once, and the other functions return their lines. `cfn-stack` has masked the
//! secrets in all that it hands over.

use std::fmt::Display;
use std::ops::Range;

use cfn_local::hook::FailureMode;
use cfn_stack::{
    Change, ChangeAction, Drift, DriftStatus, HookEvent, HookResult, HookStatus, Invention, Plan, Progress,
    Replacement, Stack, StackEvent, StackResource, StackSummary, Status,
};

use super::table::{self, Cell};
use crate::call;
use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, Stream, paint};

/// Where `13:25:57` stands in a timestamp such as `2026-01-31T13:25:57.000Z`.
const TIME_OF_DAY: Range<usize> = 11..19;

/// The widths of the time, the status and the name of a live event. They are fixed, since each event is
/// printed before the next is known.
const LIVE_WIDTHS: [usize; 3] = [0, 20, 20];
const HOOK_STATUS_WIDTH: usize = "HOOK_COMPLETE_SUCCEEDED".len();

/// Prints what the engine reports while it works. Logs and warnings always go to standard error.
pub fn progress(progress: Progress, stream: Stream) {
    match progress {
        Progress::Plan(changes) => stream.lines(plan(changes)),
        Progress::UpToDate => stream.line("No updates are to be performed."),
        Progress::Event(event) => stream.line(live_event(event)),
        Progress::Log(log) => Stream::Stderr.lines(output::quoted_log(log)),
        Progress::Warning(message) => output::warning(message),
        Progress::Invented(invention) => stream.line(invented(invention)),
        Progress::Hook(result) => stream.lines(hook_result(result)),
        _ => {}
    }
}

/// A hook's verdict, and below it the annotations or else the reason of a failure.
fn hook_result(result: &HookResult) -> Vec<String> {
    let target = format!("{} {} ({})", result.action, result.place(), result.target_name);
    let cells = [hook_status(&result.verdict), Cell::plain(&result.verdict.hook_type), Cell::plain(target)];
    let mut lines = vec![table::row(&cells, &[HOOK_STATUS_WIDTH])];
    lines.extend(result.annotations.iter().map(call::annotation));
    if result.annotations.is_empty() && result.verdict.hook_status.is_failed() {
        lines.push(detail(&result.verdict.hook_status_reason));
    }
    lines
}

fn hook_status(hook: &HookEvent) -> Cell {
    let style = match hook.hook_status {
        HookStatus::CompleteSucceeded => GOOD,
        status if status.is_failed() && hook.hook_failure_mode == FailureMode::Warn => NOTICE,
        status if status.is_failed() => BAD,
        _ => PLAIN,
    };
    Cell::new(style, hook.hook_status)
}

/// The event of a hook shows the hook's status, since the resource's own stays the same.
fn event_status(event: &StackEvent) -> Cell {
    event.hook.as_ref().map_or_else(|| status(event.resource_status), hook_status)
}

fn event_reason(event: &StackEvent) -> Cell {
    match &event.hook {
        Some(hook) => Cell::plain(format_args!("{}: {}", hook.hook_type, hook.hook_status_reason)),
        None => Cell::optional(&event.resource_status_reason),
    }
}

/// Shows a value with the flag that would give another.
fn invented(Invention { flag, name, value, .. }: &Invention) -> String {
    paint(FAINT, format_args!("invented  {flag} {name}={value}"))
}

/// An event as it happens. Unlike in a table, a part that is empty takes no room.
fn live_event(event: &StackEvent) -> String {
    let time = event.timestamp.get(TIME_OF_DAY).unwrap_or_default();
    let name = if is_about_stack(event) {
        event.stack_name.clone()
    } else {
        format!("{}/{}", event.stack_name, event.logical_resource_id)
    };
    let mut cells = vec![
        Cell::new(FAINT, time),
        event_status(event),
        Cell::plain(name),
        Cell::new(FAINT, physical_id(event)),
    ];

    // The end of a rollback has the same reason as its beginning, which is on the screen already.
    let ends_rollback = event.resource_status.to_string().contains("ROLLBACK_COMPLETE");
    if !ends_rollback {
        cells.push(event_reason(event));
    }

    cells.retain(|cell| !cell.is_empty());
    table::row(&cells, &LIVE_WIDTHS)
}

/// Whether the event is of the stack itself, and not of one of its resources.
fn is_about_stack(event: &StackEvent) -> bool {
    event.physical_resource_id == event.stack_id
}

/// The physical id to show for an event. The stack's own is a long ARN, and is left out.
fn physical_id(event: &StackEvent) -> &str {
    if is_about_stack(event) { "" } else { &event.physical_resource_id }
}

fn status(status: Status) -> Cell {
    let style = if status.is_failed() {
        BAD
    } else if status.to_string().contains("ROLLBACK") {
        NOTICE
    } else if status.is_in_progress() {
        PLAIN
    } else {
        GOOD
    };
    Cell::new(style, status)
}

/// An indented line that belongs to the row above it.
fn detail(text: impl Display) -> String {
    format!("    {}", Cell::plain(text).painted())
}

pub fn stack(stack: &Stack) -> Vec<String> {
    let mut fields = vec![
        ("Stack", Cell::plain(&stack.stack_name)),
        ("Id", Cell::plain(&stack.stack_id)),
        ("Parent", Cell::optional(&stack.parent_id)),
        ("Description", Cell::optional(&stack.description)),
        ("Status", status(stack.stack_status)),
        ("Reason", Cell::optional(&stack.stack_status_reason)),
        ("Created", Cell::plain(&stack.creation_time)),
        ("Updated", Cell::optional(&stack.last_updated_time)),
        ("Deleted", Cell::optional(&stack.deletion_time)),
    ];
    for parameter in &stack.parameters {
        fields.push(("Parameter", assignment(&parameter.parameter_key, &parameter.parameter_value)));
    }
    for tag in &stack.tags {
        fields.push(("Tag", assignment(&tag.key, &tag.value)));
    }
    for output in &stack.outputs {
        fields.push(("Output", assignment(&output.output_key, &output.output_value)));
    }
    table::labelled(fields)
}

fn assignment(key: &str, value: &str) -> Cell {
    Cell::plain(format_args!("{key} = {value}"))
}

pub fn summaries(stacks: &[StackSummary]) -> Vec<String> {
    table::with_header(["NAME", "STATUS", "CHANGED", "ID"], stacks.iter().map(summary_cells))
}

fn summary_cells(stack: &StackSummary) -> [Cell; 4] {
    let last_change =
        stack.deletion_time.as_ref().or(stack.last_updated_time.as_ref()).unwrap_or(&stack.creation_time);
    [
        Cell::plain(&stack.stack_name),
        status(stack.stack_status),
        Cell::plain(last_change),
        Cell::plain(&stack.stack_id),
    ]
}

/// The events come newest first, and are shown oldest first, so that the latest is beside the prompt.
pub fn events(events: &[StackEvent]) -> Vec<String> {
    let titles = ["TIME", "STATUS", "LOGICAL ID", "TYPE", "PHYSICAL ID", "REASON"];
    table::with_header(titles, events.iter().rev().map(event_cells))
}

fn event_cells(event: &StackEvent) -> [Cell; 6] {
    [
        Cell::plain(&event.timestamp),
        event_status(event),
        Cell::plain(&event.logical_resource_id),
        Cell::plain(&event.resource_type),
        Cell::plain(physical_id(event)),
        event_reason(event),
    ]
}

pub fn resources(resources: &[StackResource]) -> Vec<String> {
    let titles = ["LOGICAL ID", "TYPE", "PHYSICAL ID", "STATUS", "TIME", "REASON"];
    table::with_header(titles, resources.iter().map(resource_cells))
}

pub fn resource(resource: &StackResource) -> Vec<String> {
    let labels = ["Logical id", "Type", "Physical id", "Status", "Time", "Reason"];
    let mut fields: Vec<_> = labels.into_iter().zip(resource_cells(resource)).collect();
    fields.push(("Stack", Cell::plain(&resource.stack_id)));
    table::labelled(fields)
}

fn resource_cells(resource: &StackResource) -> [Cell; 6] {
    [
        Cell::plain(&resource.logical_resource_id),
        Cell::plain(&resource.resource_type),
        Cell::optional(&resource.physical_resource_id),
        status(resource.resource_status),
        Cell::plain(&resource.last_updated_timestamp),
        Cell::optional(&resource.resource_status_reason),
    ]
}

/// A table of the resources of `stack` and of its nested stacks, each with its differences below it.
pub fn drifts(stack: &Stack, drifts: &[Drift]) -> Vec<String> {
    let titles = ["LOGICAL ID", "TYPE", "PHYSICAL ID", "DRIFT"];
    let mut lines = table::with_header(titles, drifts.iter().map(|drift| drift_cells(stack, drift)));
    // Only the header stays in `lines`. Each row goes back in with its details.
    let rows = lines.split_off(1);

    for (drift, row) in drifts.iter().zip(rows) {
        lines.push(row);
        for found in &drift.property_differences {
            lines.push(detail(format_args!(
                "{}: expected {}, actual {} ({})",
                found.property_path, found.expected_value, found.actual_value, found.difference_type
            )));
        }
        if let Some(reason) = &drift.drift_status_reason {
            lines.push(detail(reason));
        }
    }
    lines
}

fn drift_cells(stack: &Stack, drift: &Drift) -> [Cell; 4] {
    let is_nested = drift.stack_id != stack.stack_id;
    let name = match stack_name_in(&drift.stack_id) {
        Some(nested_stack) if is_nested => format!("{nested_stack}/{}", drift.logical_resource_id),
        _ => drift.logical_resource_id.clone(),
    };
    let style = match drift.stack_resource_drift_status {
        DriftStatus::InSync => GOOD,
        DriftStatus::NotChecked => PLAIN,
        _ => BAD,
    };
    [
        Cell::plain(name),
        Cell::plain(&drift.resource_type),
        Cell::plain(&drift.physical_resource_id),
        Cell::new(style, drift.stack_resource_drift_status),
    ]
}

/// The name in a stack's id, which ends in `stack/NAME/UUID`.
fn stack_name_in(stack_id: &str) -> Option<&str> {
    stack_id.split('/').nth(1)
}

/// Each change with its details, and then the diff of each template.
pub fn plan(plan: &Plan) -> Vec<String> {
    let rows: Vec<_> = plan.changes.iter().map(change_cells).collect();

    let mut lines = Vec::new();
    for (change, row) in plan.changes.iter().zip(table::aligned(&rows)) {
        lines.push(row);
        lines.extend(change_details(change));
    }
    if plan.changes.is_empty() {
        lines.push("No resource changes.".into());
    }

    for template in &plan.template_diffs {
        lines.push(String::new());
        lines.extend(template.diff.lines().map(diff_line));
    }
    lines.push(String::new());
    lines
}

fn change_cells(change: &Change) -> [Cell; 5] {
    let verb = match (change.action, change.replacement) {
        (ChangeAction::Add, _) => Cell::new(GOOD, "add"),
        (ChangeAction::Import, _) => Cell::new(GOOD, "import"),
        (ChangeAction::Remove, _) => Cell::new(BAD, "remove"),
        (_, Some(Replacement::True)) => Cell::new(BAD, "replace"),
        (_, Some(Replacement::Conditional)) => Cell::new(BAD, "change or replace"),
        _ => Cell::new(NOTICE, "change"),
    };
    let note = match (change.mocked, change.retained) {
        (true, true) => "(mocked, retained)",
        (true, false) => "(mocked)",
        (false, true) => "(retained)",
        (false, false) => "",
    };
    [
        verb,
        Cell::plain(format_args!("{}/{}", change.stack_path, change.logical_resource_id)),
        Cell::plain(&change.resource_type),
        Cell::optional(&change.physical_resource_id),
        Cell::plain(note),
    ]
}

/// A line for each value that differs.
fn change_details(change: &Change) -> Vec<String> {
    let mut lines = Vec::new();
    for difference in &change.details {
        let path = &difference.path;
        let before = difference.before_value.as_deref().unwrap_or("(absent)");
        let after = difference.after_value.as_deref().unwrap_or("(absent)");
        // An import leaves the resource as it is, so an arrow would promise a change that never comes.
        let text = match change.action {
            ChangeAction::Import => format!("{path} differs: it is {before}, and the template has {after}"),
            _ => format!("{path}: {before} -> {after}"),
        };
        lines.push(detail(text));
    }
    lines
}

/// Colours a line of a unified diff.
fn diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        Some('@') => FAINT,
        _ => PLAIN,
    };
    paint(style, line)
}
