//! A pretended service for any of the types, and five functions that manage its resources.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use cfn_handler::{
    CreateRequest, DeleteRequest, Error, ErrorCode, ProgressEvent, ReadRequest, Resource, Result, Router,
    UpdateRequest,
};
use serde_json::{Value, json};

/// What goes wrong in one call.
pub enum Mishap {
    /// It fails, and does nothing.
    Refuse(Error),
    /// CREATE makes the resource, and then fails and names it.
    FailHalfWay(ErrorCode),
    /// CREATE names the resource with IN_PROGRESS, and makes nothing yet.
    Announce,
    Panic,
}

#[derive(Default)]
pub struct State {
    /// By identifier.
    pub resources: BTreeMap<String, Value>,
    /// The action and the model of each call. UPDATE has its previous model too, under `previous`.
    pub calls: Vec<(&'static str, Value)>,
    /// Each strikes the next call of its action.
    pub mishaps: VecDeque<(&'static str, Mishap)>,
    /// What the service adds to each new resource, unless that has the key already.
    pub extras: Value,
    made: usize,
}

#[derive(Clone, Default)]
pub struct Service(Arc<Mutex<State>>);

impl Service {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Records a call, and suffers its mishap if that is one for any action.
    fn enter(&self, action: &'static str, model: Value) -> Result<Option<Mishap>> {
        let mut state = self.state();
        state.calls.push((action, model));
        let mishap = state.mishaps.pop_front_if(|(victim, _)| *victim == action);
        drop(state);
        match mishap {
            Some((_, Mishap::Refuse(error))) => Err(error),
            Some((_, Mishap::Panic)) => panic!("the service fell over"),
            other => Ok(other.map(|(_, mishap)| mishap)),
        }
    }

    fn create<M: Resource>(&self, request: &CreateRequest<M, u8>) -> Result<ProgressEvent<M, u8>> {
        let mut json = json!(request.desired());
        let mishap = self.enter("CREATE", json.clone())?;
        let mut state = self.state();
        for (key, value) in state.extras.as_object().into_iter().flatten() {
            json.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        if M::from_properties(json.clone())?.identifier().is_none() {
            state.made += 1;
            json["Id"] = json!(format!("locker-{}", state.made));
        }
        let model = M::from_properties(json.clone())?;
        if matches!(mishap, Some(Mishap::Announce)) {
            return Ok(ProgressEvent::in_progress(model, 1));
        }

        let id = model.identifier().unwrap().to_string();
        if state.resources.contains_key(&id) {
            // A careless handler attaches the model here too.
            return Err(Error::already_exists("the name is taken").with_model(&model));
        }
        state.resources.insert(id, json);
        match mishap {
            Some(Mishap::FailHalfWay(code)) => Err(Error::new(code, "the door fell off").with_model(&model)),
            _ => Ok(ProgressEvent::success(model)),
        }
    }

    fn find(&self, id: &impl ToString) -> Result<Value> {
        self.state().resources.get(&id.to_string()).cloned().ok_or_else(|| Error::not_found("there is none"))
    }

    fn read<M: Resource>(&self, request: &ReadRequest<M>) -> Result<ProgressEvent<M>> {
        self.enter("READ", json!(request.model()))?;
        Ok(ProgressEvent::success(M::from_properties(self.find(request.identifier()?)?)?))
    }

    fn update<M: Resource>(&self, request: &UpdateRequest<M>) -> Result<ProgressEvent<M>> {
        let desired = json!(request.desired());
        let mut call = desired.clone();
        call["previous"] = json!(request.previous());
        self.enter("UPDATE", call)?;

        let mut json = self.find(request.identifier()?)?;
        json.as_object_mut().unwrap().extend(desired.as_object().unwrap().clone());
        self.state().resources.insert(request.identifier()?.to_string(), json.clone());
        Ok(ProgressEvent::success(M::from_properties(json)?))
    }

    fn delete<M: Resource>(&self, request: &DeleteRequest<M>) -> Result<ProgressEvent<()>> {
        self.enter("DELETE", json!(request.model()))?;
        self.find(request.identifier()?)?;
        self.state().resources.remove(&request.identifier()?.to_string());
        Ok(ProgressEvent::success(()))
    }

    /// A router with CREATE, DELETE and the other actions that are named.
    pub fn router<M: Resource>(&self, others: &[&str]) -> Router<M> {
        let [creator, reader, updater, deleter] = std::array::from_fn(|_| self.clone());
        let mut router = Router::new()
            .create(move |request| std::future::ready(creator.create(&request)))
            .delete(move |request| std::future::ready(deleter.delete(&request)));
        if others.contains(&"READ") {
            router = router.read(move |request| std::future::ready(reader.read(&request)));
        }
        if others.contains(&"UPDATE") {
            router = router.update(move |request| std::future::ready(updater.update(&request)));
        }
        router
    }
}
