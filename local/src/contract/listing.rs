//! The two checks of LIST as Cloud Control calls it, with no more than the filter that the schema declares.

use cfn_schema::Schema;
use serde_json::{Value, json};

use super::early_end::{EarlyEnd, skip_unless};
use super::session::{Listed, Session};

/// How many listed items are read. A real account may have thousands.
const MAX_READS: usize = 20;

pub(super) async fn list_paging(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let first = session.create_like_production().await?;
    // More resources make more pages.
    let mut expected_ids = with_siblings(session, &first, "xyz").await?;

    let (filter, listed) = list_with_least_filter(session, &first, &expected_ids).await?;
    if filter != session.required_filter(&first) && filter != session.declared_filter(&first) {
        let message = "LIST has the resource only when it is sent the whole model, as by `cfn test`. Cloud Control \
            sends what its caller gives. If LIST needs a parent, declare that under `handlers.list.handlerSchema`, \
            and require it there.";
        session.warn(message, Vec::new());
    }
    // A filter may name a parent, and only the first resource is sure to belong to that parent.
    if filter != json!({}) {
        expected_ids.truncate(1);
    }

    expected_ids.retain(|id| !listed.contains_key(id));
    session.require(expected_ids.is_empty(), &format!("No page of LIST has {}.", expected_ids.join(", ")))
}

pub(super) async fn list_items_readable(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let first = session.create_like_production().await?;
    let own_ids = with_siblings(session, &first, "x").await?;
    let mut others = match list_with_least_filter(session, &first, &own_ids).await {
        Ok((_, listed)) => listed,
        Err(EarlyEnd::Failed(_)) => return Err(EarlyEnd::Skipped("LIST fails; see list_paging".into())),
        Err(other) => return Err(other),
    };
    others.remove(&session.schema.physical_id(&first).unwrap_or_default());
    skip_unless(!others.is_empty(), "LIST has no other item")?;

    // The sample is spread over the whole list, since its items may be sorted by their kind.
    let stride = others.len().div_ceil(MAX_READS);
    let mut unreadable = Vec::new();
    for (id, item) in others.iter().step_by(stride) {
        session.end_if_interrupted()?;
        unreadable.extend(session.trouble_with_listed(item).await.map(|trouble| format!("{id}: {trouble}")));
    }
    if !unreadable.is_empty() {
        session.warn("READ fails for items that LIST has just returned:", unreadable);
    }
    Ok(())
}

/// Lists with ever more of `model`, until one of the check's resources is among the items. Returns the filter
/// and the items. If no filter finds one, the outcome is that of the first.
async fn list_with_least_filter(
    session: &mut Session<'_>,
    model: &Value,
    own_ids: &[String],
) -> Result<(Value, Listed), EarlyEnd> {
    let has_own = |listed: &Listed| own_ids.iter().any(|id| listed.contains_key(id));
    let least = session.required_filter(model);
    let first_outcome = session.list(&least).await;
    // A fault on a later page is one of paging, since the filter was accepted for the first.
    let needs_more = match &first_outcome {
        Ok(listed) => !has_own(listed),
        Err(EarlyEnd::Failed(failure)) => {
            failure.request.as_ref().is_some_and(|sent| sent["nextToken"].is_null())
        }
        Err(_) => false,
    };

    if needs_more {
        for filter in [session.declared_filter(model), model.clone()] {
            if filter != least
                && let Ok(listed) = session.list(&filter).await
                && has_own(&listed)
            {
                return Ok((filter, listed));
            }
        }
    }
    Ok((least, first_outcome?))
}

/// Creates one more resource for each suffix, unless the service refuses. Returns the id of `first`, then theirs.
async fn with_siblings(
    session: &mut Session<'_>,
    first: &Value,
    suffixes: &str,
) -> Result<Vec<String>, EarlyEnd> {
    let mut ids = Vec::from_iter(session.schema.physical_id(first));
    for suffix in suffixes.chars() {
        let sibling = renamed(session.schema, &session.inputs.create, suffix);
        if session.is_valid(&sibling)
            && let Some(created) = session.create_if_possible(&sibling).await?
        {
            ids.extend(session.schema.physical_id(&created));
        }
    }
    Ok(ids)
}

/// `properties` with `suffix` after the last part of the primary identifier that they give as a string.
/// If they give none, they stay as they are, and the handler is left to generate another identifier.
fn renamed(schema: &Schema, properties: &Value, suffix: char) -> Value {
    let mut renamed = properties.clone();
    for path in schema.primary_identifier.iter().rev() {
        if let Some(name) = path.get(properties).and_then(Value::as_str) {
            path.set(&mut renamed, format!("{name}{suffix}").into());
            break;
        }
    }
    renamed
}
