//! A typed value of a target, which can only be read by facing that it may be unknown.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::decode::{Decode, Slot};
use super::{Place, State, Unresolved, Untyped, show};
use crate::hook::Finding;

/// A field, an item or a map's value in a generated target. It is absent, known or unresolved.
///
/// It has no `==` and no `Option` to look into, so a rule cannot take an unresolved value for an absent one.
///
/// ```
/// use cfn_handler::Result;
/// use cfn_handler::hook::{Property, Verdict};
///
/// fn is_private(public: &Property<bool>) -> Result<Verdict> {
///     // `?` refuses `!Ref IsPublic` and a dynamic reference.
///     if public.get()? == Some(&true) {
///         return Ok(public.finding("must not be true").into());
///     }
///     Ok(Verdict::pass())
/// }
/// ```
pub struct Property<T> {
    place: Place,
    /// A known value is a `T`. Its type is hidden from the compiler, which would otherwise follow the deepest
    /// schemas past its recursion limit to see whether they are `Send`.
    state: State<Arc<dyn Any + Send + Sync>>,
    known: PhantomData<fn() -> T>,
}

impl<T: 'static> Property<T> {
    /// The value, or `None` if it is absent. If it is unresolved, the finding says so.
    pub fn get(&self) -> Result<Option<&T>, Finding> {
        let known = self.state.get(&self.place)?;
        Ok(known.map(|value| value.downcast_ref().expect("only `fill` stores a value, which is a `T`")))
    }

    /// Like [`get`](Self::get), but absence is a finding too.
    pub fn required(&self) -> Result<&T, Finding> {
        self.get()?.ok_or_else(|| self.finding("must be set"))
    }

    /// Why it cannot be known, if it cannot. This is for a rule that accepts some unresolved values.
    pub fn unresolved(&self) -> Option<&Unresolved> {
        self.state.unresolved()
    }

    /// A finding at this value's path.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding::new(&self.place.path, message)
    }
}

impl<T: 'static> Property<Vec<T>> {
    /// The items of a list. An absent one has none.
    pub fn items(&self) -> Result<&[T], Finding> {
        Ok(self.get()?.map_or(&[], Vec::as_slice))
    }
}

impl<T: Decode> Slot for Property<T> {
    fn fill(mut found: Untyped) -> Self {
        // An empty parameter gives `""`, which for a number or a boolean means none.
        if !T::ADMITS_EMPTY_TEXT && matches!(&found.state, State::Known(value) if value == "") {
            found.state = State::Absent;
        }
        let decoded = if let State::Known(_) = found.state { T::decode(&mut found) } else { None };
        let state = match decoded {
            Some(known) => State::Known(Arc::new(known) as Arc<dyn Any + Send + Sync>),
            None => {
                found.give_up();
                if let State::Unresolved(unresolved) = found.state {
                    State::Unresolved(unresolved)
                } else {
                    State::Absent
                }
            }
        };
        Self { place: found.place, state, known: PhantomData }
    }
}

impl<T> Clone for Property<T> {
    fn clone(&self) -> Self {
        Self { place: self.place.clone(), state: self.state.clone(), known: PhantomData }
    }
}

impl<T: fmt::Debug + 'static> fmt::Debug for Property<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let read = match self.unresolved() {
            Some(unresolved) => Err(unresolved.cause()),
            None => Ok(self.get().ok().flatten().map(|known| known as &dyn fmt::Debug)),
        };
        show(read, &self.place, f)
    }
}
