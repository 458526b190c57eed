//! The rules for what a schema says of tags. `cfn validate` checks only the keys of `tagging`, so the other
//! errors here would first show at registration.

use super::report::Report;
use super::{keywords, roles};
use crate::load::resource::provider::Provider;

/// Reports a malformed `tagging`, and promises about tags that the rest of the schema does not keep.
pub(super) fn check(provider: &Provider, report: &mut Report) {
    let document = provider.document();
    let Some(tagging) = document.get("tagging") else {
        check_older_flag(provider, report);
        return;
    };
    keywords::check("/tagging", tagging, keywords::TAGGING, report);
    keywords::require("/tagging", tagging, "taggable", "Set it to true or false", report);
    if document.get("taggable").is_some() {
        report.invalid("/taggable", "`taggable` cannot stand beside `tagging`", "Remove it");
    }
    if provider.tagging().is_declared() {
        check_update_handler(provider, report);
        check_tag_property(provider, report);
    }
}

/// The top-level `taggable` promises updatable tags too, but the registry does not hold a type to that.
fn check_older_flag(provider: &Provider, report: &mut Report) {
    if provider.document()["taggable"] == true && !provider.may_call("update") {
        let message = "`taggable` promises tags that can be updated, but there is no `update` handler";
        let remedy = "Declare that handler, or write `tagging` with \"tagUpdatable\": false instead";
        report.advice("/taggable", message, remedy);
    }
}

fn check_update_handler(provider: &Provider, report: &mut Report) {
    if provider.tagging().is_updatable() && !provider.has_handler("update") {
        let message = "`tagUpdatable` is true, which is its default, but there is no `update` handler";
        let remedy = "Declare that handler, or set \"tagUpdatable\": false";
        report.invalid("/tagging/tagUpdatable", message, remedy);
    }
}

/// The tag property must exist, and `tagUpdatable` should say whether an update can change it.
fn check_tag_property(provider: &Provider, report: &mut Report) {
    let Some(tags) = &provider.schema().tag_property else {
        let remedy = "Add `Tags`, or set `tagProperty`";
        report.invalid("/tagging", "the type is taggable but has no tag property", remedy);
        return;
    };
    // Without that handler, `roles` reports changeable tags as it does any other property.
    if !provider.has_handler("update") {
        return;
    }
    let is_updatable = provider.tagging().is_updatable();
    let is_fixed = roles::is_fixed(provider.schema(), tags);
    if is_updatable && is_fixed {
        let message = format!(
            "`tagUpdatable` is true, but no update can change {tags}: it is create-only or read-only"
        );
        report.advice("/tagging/tagUpdatable", &message, "Set it to false, or let the tags be updated");
    } else if !is_updatable && !is_fixed {
        let message = format!("`tagUpdatable` is false, but a change of {tags} is sent as an update");
        report.advice("/tagging/tagUpdatable", &message, "Set it to true, or make the tags create-only");
    }
}
