//! Binds late references again.

use std::cell::RefCell;

use scenebake_core::codec::differ;
use scenebake_core::format::Late;

use crate::merge::ranked;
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
            if let Some(holder) = self.existing(bound.handle(late.holder)) {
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
        // Starting from `bound` spares the fields that the game has changed a trip through data.
        let mut base = bound.to_value()?;
        self.unbind_dead(&mut base, &unbound.to_value()?, &live.to_value()?);
        let base = self.build(bound.component_type(), &base)?;
        live.follow_erased(&*base, &mut *bound.duplicate()?);
        Ok(live)
    }

    /// Takes back those late references of `bound` that find nothing in `live`.
    fn unbind_dead(&self, bound: &mut Value, unbound: &Value, live: &Value) {
        if !differ(bound, unbound) {
            return;
        }
        match (bound, unbound, live) {
            (Value::Struct(fields), Value::Struct(_), Value::Struct(_)) => {
                for (name, bound) in fields {
                    if let (Some(unbound), Some(live)) = (unbound.field(name), live.field(name)) {
                        self.unbind_dead(bound, unbound, live);
                    }
                }
            }
            (bound, ..) if self.finds_nothing(live) => unbound.clone_into(bound),
            _ => {}
        }
    }

    /// Whether a value has no reference, or one whose object is gone.
    fn finds_nothing(&self, value: &Value) -> bool {
        let mut targets: Vec<ObjectHandle> = Vec::new();
        value.clone().for_each_leaf(&mut |leaf| {
            if let Value::Object(target) = leaf {
                targets.push(*target);
            }
        });
        targets.is_empty() || targets.iter().any(|&target| !self.contains(target))
    }
}
