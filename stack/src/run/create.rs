//! CREATE, and what becomes of one that is interrupted or fails.
//!
//! Whatever may exist is never dropped in silence. An interrupted CREATE stays in the journal until
//! an answer settles it, and what cannot be shown to be ours is named as left behind, not deleted.

use cfn_local::{Event, Fault};

use super::calls::{Ending, Outcome, Until, has_code, has_succeeded};
use super::{Run, Site, Step, fail};
use crate::state::{Instance, Mutation, Phase};
use crate::types;

/// What READ shows of a resource whose CREATE has not named it.
#[derive(PartialEq)]
enum Sighting {
    /// Nothing can be looked up, or nothing needs to be.
    NotSought,
    Absent,
    /// A resource that is as requested, and that no stack has a claim to.
    Matching(String, serde_json::Value),
    /// One that may be somebody else's.
    Doubtful(String),
    /// One that another logical resource holds.
    Held,
    /// READ failed.
    Unknown,
}

impl Run<'_> {
    /// Makes a new resource.
    pub(super) async fn create(&mut self, site: &Site, mut instance: Instance) -> Step<Instance> {
        if let Some(obstacle) = self.obstacle_to_name(site, &instance)? {
            return fail(obstacle);
        }
        let ending = self.mutate(site, &mut instance, Mutation::Create, None, Until::Finished).await?;
        self.conclude_creation(site, instance, ending).await
    }

    /// Goes on with a CREATE that an earlier command began.
    pub(super) async fn resume_creation(&mut self, site: &Site, mut instance: Instance) -> Step<Instance> {
        if let Some(obstacle) = self.obstacle_to_name(site, &instance)? {
            self.edit(site, |resource| resource.forget(&instance.key));
            return fail(obstacle);
        }
        let had_answered = has_answered(&instance);
        let sighting = self.identify_by_name(site, &mut instance).await?;
        let was_found = instance.physical_id.is_some() && !had_answered;
        let ending = self.mutate(site, &mut instance, Mutation::Create, None, Until::Finished).await?;
        // A handler that ignores its token takes the first call, repeated, for a second resource.
        if was_found && has_code(&ending.outcome, "AlreadyExists") {
            return self.take_as_created(site, instance).await;
        }
        if instance.physical_id.is_none() && !settles(&ending.outcome, &sighting) {
            return self.keep_unsettled(&ending.outcome);
        }
        self.conclude_creation(site, instance, ending).await
    }

    /// Learns the identifier of an interrupted CREATE, if need be by repeating it with its token.
    ///
    /// If it is not to be had, returns what may be left behind, or fails if that is still open.
    pub(super) async fn identify(&mut self, site: &Site, instance: &mut Instance) -> Step<Option<String>> {
        if !instance.is_in_the_middle_of(Mutation::Create) {
            return Ok(None);
        }
        // Whatever the first call made is on the holder's books, and a repeat could only make it anew.
        if self.obstacle_to_name(site, instance)?.is_some() {
            return Ok(None);
        }
        let mut sighting = self.identify_by_name(site, instance).await?;
        // An IN_PROGRESS may only have echoed the name, before the handler found it taken.
        if sighting == Sighting::NotSought && self.has_requested_name(site, instance)? {
            sighting = self.sight(site, instance).await?;
        }
        let is_doubtful = matches!(sighting, Sighting::Doubtful(_));
        let is_settled =
            if instance.physical_id.is_some() { !is_doubtful } else { sighting == Sighting::Absent };
        if is_settled {
            return Ok(None);
        }
        // If the name may be somebody else's, only the last answer tells whether the resource is ours.
        let until =
            if is_doubtful || sighting == Sighting::Unknown { Until::Finished } else { Until::Identified };
        let ending = self.mutate(site, instance, Mutation::Create, None, until).await?;
        let disowned = instance.physical_id.take_if(|_| has_code(&ending.outcome, "AlreadyExists"));
        if instance.physical_id.is_some() {
            return Ok(None);
        }
        if !settles(&ending.outcome, &sighting) {
            return self.keep_unsettled(&ending.outcome);
        }
        self.left_behind(site, instance, &ending, disowned).await
    }

    /// Whether the identifier that CREATE has given is just the one in the properties.
    fn has_requested_name(&self, site: &Site, instance: &Instance) -> Step<bool> {
        let schema = self.kind(site)?.schema();
        let requested = types::requested_name(schema, &instance.properties);
        Ok(requested.is_some() && requested == instance.physical_id)
    }

    /// Says who holds the name that the properties ask for, if they give one.
    ///
    /// No CREATE is sent for such a name: a handler that overwrites would change the holder's resource
    /// before we could tell.
    pub(super) fn obstacle_to_name(&mut self, site: &Site, instance: &Instance) -> Step<Option<String>> {
        let schema = self.kind(site)?.schema();
        match types::requested_name(schema, &instance.properties) {
            Some(name) => self.obstacle_to_creating(site, &name),
            None => Ok(None),
        }
    }

    /// Fails, and leaves the journal as it is: with the CREATE unfinished.
    fn keep_unsettled<T>(&self, outcome: &Outcome) -> Step<T> {
        fail(format!(
            "An interrupted CREATE may have made this resource, so it stays in the stack. Try again, or \
             give it up with `delete --retain`. {}",
            self.reason_of(outcome)
        ))
    }

    async fn conclude_creation(
        &mut self,
        site: &Site,
        mut instance: Instance,
        ending: Ending,
    ) -> Step<Instance> {
        let outcome = &ending.outcome;
        if has_succeeded(outcome) && instance.physical_id.is_some() {
            return self.take_as_created(site, instance).await;
        }
        // Whatever AlreadyExists names may be someone else's.
        let disowned = instance.physical_id.take_if(|_| has_code(outcome, "AlreadyExists"));
        let mut reason = match has_succeeded(outcome) {
            true => "CREATE succeeded without the primary identifier; this is a handler bug".into(),
            false => self.reason_of(outcome),
        };
        if instance.physical_id.is_some() {
            // The rollback deletes it.
            self.put(site, &instance);
            return fail(reason);
        }
        if let Some(leftover) = self.left_behind(site, &instance, &ending, disowned).await? {
            reason = format!("{reason}. {leftover}");
        }
        self.edit(site, |resource| resource.forget(&instance.key));
        fail(reason)
    }

    /// Saves the resource as ours, unless its identifier turns out to be that of another.
    async fn take_as_created(&mut self, site: &Site, mut instance: Instance) -> Step<Instance> {
        let _lock = self.lock_claims().await?;
        let physical_id = instance.physical_id.clone().unwrap_or_default();
        if let Some(obstacle) = self.obstacle_to_creating(site, &physical_id)? {
            self.edit(site, |resource| resource.forget(&instance.key));
            return fail(obstacle);
        }
        instance.phase = Phase::Ready;
        self.put(site, &instance);
        self.save()?;
        Ok(instance)
    }

    /// After a kill: takes the resource with the requested name for ours, if nothing speaks against it.
    async fn identify_by_name(&mut self, site: &Site, instance: &mut Instance) -> Step<Sighting> {
        if instance.physical_id.is_some() {
            return Ok(Sighting::NotSought);
        }
        let sighting = self.sight(site, instance).await?;
        if let Sighting::Matching(physical_id, identifier) = &sighting {
            instance.physical_id = Some(physical_id.clone());
            instance.identifier = identifier.clone();
        }
        // A CREATE that has answered IN_PROGRESS may have work under way that READ does not show yet.
        if sighting == Sighting::Absent && has_answered(instance) {
            return Ok(Sighting::NotSought);
        }
        Ok(sighting)
    }

    async fn sight(&mut self, site: &Site, instance: &Instance) -> Step<Sighting> {
        let kind = self.kind(site)?;
        let schema = kind.schema();
        let (physical_id, model) = match self.look_up(site, kind, &instance.properties, &instance.tags).await
        {
            Ok(Some(found)) => found,
            // A handler may answer NotFound to any additional identifier, because it cannot search by one.
            Ok(None) if schema.physical_id(&instance.properties).is_none() => return Ok(Sighting::NotSought),
            Ok(None) => return Ok(Sighting::Absent),
            Err(_) => return Ok(Sighting::Unknown),
        };
        if self.holder(kind, &physical_id, |holder| holder.is_certain())?.is_some() {
            return Ok(Sighting::Held);
        }
        let is_claimed =
            self.holder(kind, &physical_id, |holder| holder.instance.key != instance.key)?.is_some();
        let was_let_go = self.owners.was_let_go(&self.journal.tree, &site.type_name, &physical_id);
        if is_claimed || was_let_go || !types::unmet(schema, &instance.properties, &model).is_empty() {
            return Ok(Sighting::Doubtful(physical_id));
        }
        Ok(Sighting::Matching(physical_id, schema.identifier_model(&model).unwrap_or_default()))
    }

    /// Warns of what a CREATE that ended without an identifier may have made, and returns the same words.
    /// `disowned` is one that it gave, but that AlreadyExists has put in doubt.
    async fn left_behind(
        &mut self,
        site: &Site,
        instance: &Instance,
        ending: &Ending,
        disowned: Option<String>,
    ) -> Step<Option<String>> {
        let Ending { outcome, is_first_answer } = ending;
        let has_not_begun = matches!(outcome, Err(Fault::Start(_))) || has_code(outcome, "AlreadyExists");
        if *is_first_answer && has_not_begun {
            return Ok(None);
        }
        let is_refused = *is_first_answer && outcome.as_ref().is_ok_and(Event::is_refusal);
        let leftover = match self.sight(site, instance).await? {
            Sighting::Absent | Sighting::Held => return Ok(None),
            Sighting::Matching(physical_id, _) | Sighting::Doubtful(physical_id) => {
                format!(
                    "{physical_id} exists and is left behind, since it may have been there before this CREATE"
                )
            }
            Sighting::NotSought | Sighting::Unknown if is_refused => return Ok(None),
            Sighting::NotSought | Sighting::Unknown if let Some(named) = disowned => {
                format!("CREATE named {named} but ended with AlreadyExists, so it may be left behind")
            }
            Sighting::NotSought | Sighting::Unknown => {
                let schema = self.kind(site)?.schema();
                let name = schema.physical_id(&instance.properties).unwrap_or("a resource".into());
                format!("CREATE gave no identifier, so {name} may be left behind")
            }
        };
        self.warn(&format!("{site}: {leftover}"));
        Ok(Some(leftover))
    }
}

/// Whether the unfinished CREATE has had an IN_PROGRESS.
fn has_answered(instance: &Instance) -> bool {
    instance.unfinished.as_ref().is_some_and(|call| call.model.is_some() || call.context.is_some())
}

/// Whether the repeat of an interrupted CREATE has said all that it ever will.
///
/// A crash, expired credentials or throttling say nothing of what the first call did.
fn settles(outcome: &Outcome, sighting: &Sighting) -> bool {
    has_succeeded(outcome)
        || has_code(outcome, "InvalidRequest")
        || has_code(outcome, "NotStabilized")
        || (has_code(outcome, "AlreadyExists") && *sighting != Sighting::Unknown)
        || matches!(sighting, Sighting::Absent | Sighting::Held)
}
