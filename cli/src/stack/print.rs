//! Stacks, events and plans as lines for people. No cell is ever cut short.

use std::fmt::Display;

use anstyle::Style;
use cfn_stack::{
    Change, ChangeAction, Drift, DriftStatus, Plan, Progress, Replacement, Stack, StackEvent, StackResource,
    StackSummary, Status,
};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, paint};

/// Text on one line, so that a handler's message cannot pass for an event.
struct Cell(Style, String);

fn cell(style: Style, text: impl Display) -> Cell {
    Cell(style, text.to_string().replace('\n', "\\n"))
}

fn plain(text: impl Display) -> Cell {
    cell(PLAIN, text)
}

fn optional(text: &Option<String>) -> Cell {
    plain(text.as_deref().unwrap_or_default())
}

fn status(status: Status) -> Cell {
    let style = match status {
        _ if status.is_failed() => BAD,
        _ if status.to_string().contains("ROLLBACK") => NOTICE,
        _ if status.is_in_progress() => PLAIN,
        _ => GOOD,
    };
    cell(style, status)
}

fn row(cells: &[Cell], widths: &[usize]) -> String {
    let last = cells.iter().rposition(|cell| !cell.1.is_empty()).unwrap_or(0);
    let padded = cells[..=last].iter().enumerate().map(|(column, Cell(style, text))| {
        let width = widths.get(column).filter(|_| column < last).map_or(0, |width| *width);
        paint(*style, text) + &" ".repeat(width.saturating_sub(text.chars().count()))
    });
    padded.collect::<Vec<_>>().join("  ")
}

fn aligned<const N: usize>(rows: Vec<[Cell; N]>) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|cells| cells[column].1.chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..N).map(width).collect();
    rows.iter().map(|cells| row(cells, &widths)).collect()
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [Cell; N]>) -> Vec<String> {
    aligned([header.map(|title| cell(FAINT, title))].into_iter().chain(rows).collect())
}

fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Cell)>) -> Vec<String> {
    let filled = fields.into_iter().filter(|(_, value)| !value.1.is_empty());
    aligned(filled.map(|(label, value)| [cell(FAINT, label), value]).collect())
}

/// With `aside`, standard output is kept free for JSON.
pub fn progress(progress: Progress, aside: bool) {
    let print = |line: String| if aside { output::aside(line) } else { output::line(line) };
    match progress {
        Progress::Plan(changes) => plan(changes).into_iter().for_each(print),
        Progress::UpToDate => print(paint(PLAIN, "No updates are to be performed.")),
        Progress::Event(event) => print(live_event(event)),
        Progress::Log(log) => output::block(FAINT, "  | ", log).into_iter().for_each(output::aside),
        Progress::Warning(message) => output::warning(message),
        _ => {}
    }
}

fn live_event(event: &StackEvent) -> String {
    let is_stack = event.physical_resource_id == event.stack_id;
    let (name, physical_id) = match is_stack {
        true => (event.stack_name.clone(), ""),
        false => {
            (format!("{}/{}", event.stack_name, event.logical_resource_id), &*event.physical_resource_id)
        }
    };
    // These only repeat why the rollback began.
    let is_repeat = event.resource_status.to_string().contains("ROLLBACK_COMPLETE");
    let reason = event.resource_status_reason.as_deref().filter(|_| !is_repeat);
    let time = event.timestamp.get(11..19).unwrap_or_default();
    let mut cells = vec![
        cell(FAINT, time),
        status(event.resource_status),
        plain(name),
        cell(FAINT, physical_id),
        plain(reason.unwrap_or_default()),
    ];
    cells.retain(|cell| !cell.1.is_empty());
    row(&cells, &[0, 20, 20])
}

pub fn stack(stack: &Stack) -> Vec<String> {
    let pair = |key, value| plain(format_args!("{key} = {value}"));
    let summary = [
        ("Stack", plain(&stack.stack_name)),
        ("Id", plain(&stack.stack_id)),
        ("Parent", optional(&stack.parent_id)),
        ("Description", optional(&stack.description)),
        ("Status", status(stack.stack_status)),
        ("Reason", optional(&stack.stack_status_reason)),
        ("Created", plain(&stack.creation_time)),
        ("Updated", optional(&stack.last_updated_time)),
        ("Deleted", optional(&stack.deletion_time)),
    ];
    let parameters =
        stack.parameters.iter().map(|one| ("Parameter", pair(&one.parameter_key, &one.parameter_value)));
    let tags = stack.tags.iter().map(|tag| ("Tag", pair(&tag.key, &tag.value)));
    let outputs =
        stack.outputs.iter().map(|output| ("Output", pair(&output.output_key, &output.output_value)));
    fields(summary.into_iter().chain(parameters).chain(tags).chain(outputs))
}

pub fn summaries(stacks: &[StackSummary]) -> Vec<String> {
    let cells = |stack: &StackSummary| {
        let changed =
            stack.deletion_time.as_ref().or(stack.last_updated_time.as_ref()).unwrap_or(&stack.creation_time);
        [plain(&stack.stack_name), status(stack.stack_status), plain(changed), plain(&stack.stack_id)]
    };
    table(["NAME", "STATUS", "CHANGED", "ID"], stacks.iter().map(cells))
}

/// Oldest first, so that the latest is beside the prompt.
pub fn events(events: &[StackEvent]) -> Vec<String> {
    let cells = |event: &StackEvent| {
        let physical_id =
            if event.physical_resource_id == event.stack_id { "" } else { &event.physical_resource_id };
        [
            plain(&event.timestamp),
            status(event.resource_status),
            plain(&event.logical_resource_id),
            plain(&event.resource_type),
            plain(physical_id),
            optional(&event.resource_status_reason),
        ]
    };
    table(["TIME", "STATUS", "LOGICAL ID", "TYPE", "PHYSICAL ID", "REASON"], events.iter().rev().map(cells))
}

fn resource_cells(resource: &StackResource) -> [Cell; 6] {
    [
        plain(&resource.logical_resource_id),
        plain(&resource.resource_type),
        optional(&resource.physical_resource_id),
        status(resource.resource_status),
        plain(&resource.last_updated_timestamp),
        optional(&resource.resource_status_reason),
    ]
}

pub fn resources(resources: &[StackResource]) -> Vec<String> {
    table(
        ["LOGICAL ID", "TYPE", "PHYSICAL ID", "STATUS", "TIME", "REASON"],
        resources.iter().map(resource_cells),
    )
}

pub fn resource(resource: &StackResource) -> Vec<String> {
    let labels = ["Logical id", "Type", "Physical id", "Status", "Time", "Reason"];
    fields(labels.into_iter().zip(resource_cells(resource)).chain([("Stack", plain(&resource.stack_id))]))
}

pub fn drifts(stack: &Stack, drifts: &[Drift]) -> Vec<String> {
    let cells = |drift: &Drift| {
        let style = match drift.stack_resource_drift_status {
            DriftStatus::InSync => GOOD,
            DriftStatus::NotChecked => PLAIN,
            _ => BAD,
        };
        let nested = drift.stack_id.split('/').nth(1).filter(|_| drift.stack_id != stack.stack_id);
        let name = nested.map(|name| format!("{name}/")).unwrap_or_default() + &drift.logical_resource_id;
        [
            plain(name),
            plain(&drift.resource_type),
            plain(&drift.physical_resource_id),
            cell(style, drift.stack_resource_drift_status),
        ]
    };
    let mut rows =
        table(["LOGICAL ID", "TYPE", "PHYSICAL ID", "DRIFT"], drifts.iter().map(cells)).into_iter();
    let mut lines = Vec::from_iter(rows.next());
    for (drift, row) in drifts.iter().zip(rows) {
        lines.push(row);
        lines.extend(drift.property_differences.iter().map(|found| {
            detail(format_args!(
                "{}: expected {}, actual {} ({})",
                found.property_path, found.expected_value, found.actual_value, found.difference_type
            ))
        }));
        lines.extend(drift.drift_status_reason.iter().map(detail));
    }
    lines
}

fn detail(text: impl Display) -> String {
    format!("    {}", row(&[plain(text)], &[]))
}

fn change_cells(change: &Change) -> [Cell; 5] {
    let verb = match (change.action, change.replacement) {
        (ChangeAction::Add, _) => cell(GOOD, "add"),
        (ChangeAction::Import, _) => cell(GOOD, "import"),
        (ChangeAction::Remove, _) => cell(BAD, "remove"),
        (_, Some(Replacement::True)) => cell(BAD, "replace"),
        (_, Some(Replacement::Conditional)) => cell(BAD, "change or replace"),
        _ => cell(NOTICE, "change"),
    };
    let name = plain(format_args!("{}/{}", change.stack_path, change.logical_resource_id));
    let note = if change.retained { "(retained)" } else { "" };
    [verb, name, plain(&change.resource_type), optional(&change.physical_resource_id), plain(note)]
}

pub fn plan(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    for (change, row) in plan.changes.iter().zip(aligned(plan.changes.iter().map(change_cells).collect())) {
        lines.push(row);
        for one in &change.details {
            let [before, after] =
                [&one.before_value, &one.after_value].map(|side| side.as_deref().unwrap_or("(absent)"));
            lines.push(match change.action {
                ChangeAction::Import => {
                    detail(format_args!("{} differs: it is {before}, and the template has {after}", one.path))
                }
                _ => detail(format_args!("{}: {before} -> {after}", one.path)),
            });
        }
    }
    if plan.changes.is_empty() {
        lines.push(paint(PLAIN, "No resource changes."));
    }
    for template in &plan.template_diffs {
        lines.push(String::new());
        lines.extend(template.diff.lines().map(|line| match line.chars().next() {
            Some('+') => paint(GOOD, line),
            Some('-') => paint(BAD, line),
            Some('@') => paint(FAINT, line),
            _ => paint(PLAIN, line),
        }));
    }
    lines.push(String::new());
    lines
}
