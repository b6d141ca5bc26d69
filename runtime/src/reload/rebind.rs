//! Binds late references again.

use std::cell::RefCell;

use scenebake_core::codec::differ;
use scenebake_core::format::Late;

use crate::merge::{ranked, redirected};
use crate::query::Occurrence;
use crate::spawn::{Decoded, Plan, Surroundings, bind_lates};
use crate::{AnyComponent, Error, Host, ObjectHandle, Report, Stage, Value};

impl<H: Host> Stage<H> {
    /// Searches again for the late references that find nothing now, as after a layer was unloaded
    /// and is back. One whose target exists is left alone. The report has those that need a target
    /// and still have none.
    pub fn rebind(&mut self) -> Result<Report, Error> {
        let packs = &self.ledger().packs;
        let has_lates = |source| {
            let entry = packs.source(source).and_then(|source| source.entry().ok());
            entry.is_some_and(|entry| !entry.tables.lates.is_empty())
        };
        let mut report = Report::default();
        let mut all_steps = Vec::new();
        for occurrence in self.occurrences(&|of| of.source.is_some_and(has_lates))? {
            let [mut unbound, mut bound] = self.plan_rebinding(&occurrence, &mut report)?;
            for row in self.survivors(&bound) {
                let pairs = unbound
                    .take_components(row)
                    .into_iter()
                    .zip(ranked(bound.take_components(row)));
                let mut lates: Vec<_> = pairs
                    .filter(|(unbound, (_, bound))| unbound.differs(&**bound))
                    .collect();
                if lates.is_empty() {
                    continue;
                }
                let object = bound.handle(row);
                let mut wanted = Vec::new();
                for (rank, live) in ranked(self.copy_components(object)?) {
                    wanted.push(
                        match lates.iter().position(|(_, (late, _))| *late == rank) {
                            Some(found) => {
                                let (unbound, (_, bound)) = lates.swap_remove(found);
                                self.rebound(&*unbound, &*bound, live)?
                            }
                            None => live,
                        },
                    );
                }
                all_steps.push((object, self.steps_to(object, wanted, &|_| true, false)?));
            }
        }

        for (object, steps) in all_steps {
            self.take_steps(object, steps);
        }
        Ok(report)
    }

    /// An occurrence with no late reference bound, and with each bound as it would be now.
    fn plan_rebinding(
        &mut self,
        occurrence: &Occurrence,
        report: &mut Report,
    ) -> Result<[Plan; 2], Error> {
        let mut unbound = self.plan_as_it_was(occurrence)?;
        unbound.unbind_lates();
        let mut bound = self.plan_as_it_was(occurrence)?;
        let missed = RefCell::new(Vec::new());
        let may_miss = &|_, late: &Late| {
            missed.borrow_mut().push(*late);
            true
        };
        bind_lates(
            &self.host,
            std::slice::from_mut(&mut bound),
            Surroundings {
                may_miss,
                ..Surroundings::STABLE
            },
        )?;

        for late in missed.into_inner() {
            if let Some(holder) = self.existing(bound.handle(late.holder))
                && self.has_dead_reference(holder)
            {
                let reference = late.search.spell(bound.entry().text(late.text));
                let problem = format!("its reference `{reference}` finds no single object");
                report.losses.push(self.loss(holder, &problem));
            }
        }
        let mut plans = [unbound, bound];
        for plan in &mut plans {
            plan.decode(&mut Decoded::default(), &self.host.assets())?;
        }
        Ok(plans)
    }

    /// A live component, with `bound`'s late references in place of those that find nothing.
    fn rebound(
        &mut self,
        unbound: &dyn AnyComponent,
        bound: &dyn AnyComponent,
        mut live: Box<dyn AnyComponent>,
    ) -> Result<Box<dyn AnyComponent>, Error> {
        let old = live.to_value()?;
        let mut new = old.clone();
        self.rebind_in(&mut new, &bound.to_value()?, &unbound.to_value()?);
        if differ(&old, &new) {
            // The other fields are spared a trip through data.
            let component = live.component_type();
            live.follow_erased(
                &*self.build(component, &old)?,
                &mut *self.build(component, &new)?,
            );
        }
        Ok(live)
    }

    /// Follows `bound` to its late references, as far as `live` still has its shape.
    fn rebind_in(&self, live: &mut Value, bound: &Value, unbound: &Value) {
        if !differ(bound, unbound) {
            return;
        }
        match (live, bound, unbound) {
            (Value::Struct(fields), ..) => {
                for (name, live) in fields {
                    if let (Some(bound), Some(unbound)) = (bound.field(name), unbound.field(name)) {
                        self.rebind_in(live, bound, unbound);
                    }
                }
            }
            (Value::Variant(is, live), Value::Variant(was, bound), Value::Variant(_, unbound))
                if is == was =>
            {
                self.rebind_in(live, bound, unbound);
            }
            (Value::Some(live), Value::Some(bound), Value::Some(unbound)) => {
                self.rebind_in(live, bound, unbound);
            }
            (Value::List(items), Value::List(bound), Value::List(unbound))
                if bound.len() == unbound.len() && bound.len() == items.len() =>
            {
                for (live, (bound, unbound)) in items.iter_mut().zip(bound.iter().zip(unbound)) {
                    self.rebind_in(live, bound, unbound);
                }
            }
            (Value::Map(pairs), Value::Map(bound), Value::Map(unbound)) => {
                for (key, live) in pairs {
                    let [bound, unbound] =
                        [bound, unbound].map(|pairs| pairs.iter().find(|(other, _)| other == key));
                    if let (Some((_, bound)), Some((_, unbound))) = (bound, unbound) {
                        self.rebind_in(live, bound, unbound);
                    }
                }
            }
            (live, ..) if self.finds_nothing(unbound) && self.finds_nothing(live) => {
                bound.clone_into(live);
            }
            _ => {}
        }
    }

    /// Whether a value is a reference or a list of them, and has no object or one that is gone.
    fn finds_nothing(&self, value: &Value) -> bool {
        match value {
            Value::None => true,
            Value::Some(inner) => matches!(**inner, Value::Object(_)) && self.finds_nothing(inner),
            Value::Object(target) => !self.contains(*target),
            Value::List(items) if items.iter().all(|item| matches!(item, Value::Object(_))) => {
                items.is_empty() || items.iter().any(|item| self.finds_nothing(item))
            }
            _ => false,
        }
    }

    /// Whether an object refers to one that is gone.
    fn has_dead_reference(&self, object: ObjectHandle) -> bool {
        let mut has_dead = false;
        self.host.each_component(object, &mut |component| {
            let mut note = |target| {
                has_dead |= !self.contains(target);
                target
            };
            redirected(component, &mut note);
        });
        has_dead
    }
}
