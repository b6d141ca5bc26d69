//! Binds late references again.

use std::cell::RefCell;

use scenebake_core::codec::differ;
use scenebake_core::format::Late;

use crate::merge;
use crate::merge::{Baseline, ranked, redirected};
use crate::query::Occurrence;
use crate::save;
use crate::spawn::{Surroundings, bind_lates};
use crate::{AnyComponent, Error, Host, ObjectHandle, Report, Stage, Value};

pub(crate) fn rebind<H: Host>(stage: &mut Stage<H>) -> Result<Report, Error> {
    let packs = &stage.ledger().packs;
    let has_lates = |source| {
        let entry = packs.source(source).and_then(|source| source.entry().ok());
        entry.is_some_and(|entry| !entry.tables.lates.is_empty())
    };
    let occurrences = stage.occurrences(&|of| of.source.is_some_and(has_lates))?;
    let lookups = occurrences
        .iter()
        .map(|occurrence| occurrence.entry().tables.lates.len())
        .sum();
    stage.with_names_indexed(lookups, |stage| rebind_all(stage, &occurrences))
}

fn rebind_all<H: Host>(stage: &mut Stage<H>, occurrences: &[Occurrence]) -> Result<Report, Error> {
    let mut report = Report::default();
    let mut all_steps = Vec::new();
    for occurrence in occurrences {
        let [mut unbound, mut bound] = plan_rebinding(stage, occurrence, &mut report)?;
        for row in merge::surviving_rows(stage, &bound) {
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
            for (rank, live) in ranked(merge::copy_components(stage, object)?) {
                wanted.push(
                    match lates.iter().position(|(_, (late, _))| *late == rank) {
                        Some(found) => {
                            let (unbound, (_, bound)) = lates.swap_remove(found);
                            rebound(stage, &*unbound, &*bound, live)?
                        }
                        None => live,
                    },
                );
            }
            all_steps.push((
                object,
                merge::steps_to(stage, object, wanted, &|_| true, false)?,
            ));
        }
    }

    for (object, steps) in all_steps {
        merge::take_steps(stage, object, steps);
    }
    Ok(report)
}

/// An occurrence with no late reference bound, and with each bound as it would be now.
fn plan_rebinding<H: Host>(
    stage: &mut Stage<H>,
    occurrence: &Occurrence,
    report: &mut Report,
) -> Result<[Baseline; 2], Error> {
    let unbound = Baseline::of(stage, occurrence, |_, plan| {
        plan.unbind_lates();
        Ok(())
    })?;
    let missed = RefCell::new(Vec::new());
    let may_miss = &|_, late: &Late| {
        missed.borrow_mut().push(*late);
        true
    };
    let lenient = Surroundings {
        may_miss,
        ..Surroundings::STABLE
    };
    let bound = Baseline::of(stage, occurrence, |stage, plan| {
        bind_lates(&stage.host, std::slice::from_mut(plan), lenient)
    })?;

    for late in missed.into_inner() {
        if let Some(holder) = stage.existing(bound.handle(late.holder))
            && has_dead_reference(stage, holder)
        {
            let reference = late.search.spell(bound.entry().text(late.text));
            let problem = format!("its reference `{reference}` finds no single object");
            report.losses.push(merge::loss_of(stage, holder, &problem));
        }
    }
    Ok([unbound, bound])
}

/// A live component, with `bound`'s late references in place of those that find nothing.
fn rebound<H: Host>(
    stage: &mut Stage<H>,
    unbound: &dyn AnyComponent,
    bound: &dyn AnyComponent,
    mut live: Box<dyn AnyComponent>,
) -> Result<Box<dyn AnyComponent>, Error> {
    let old = live.to_value()?;
    let mut new = old.clone();
    rebind_in(stage, &mut new, &bound.to_value()?, &unbound.to_value()?);
    if differ(&old, &new) {
        // The other fields are spared a trip through data.
        let component = live.component_type();
        live.follow_erased(
            &*save::build_component(stage, component, &old)?,
            &mut *save::build_component(stage, component, &new)?,
        );
    }
    Ok(live)
}

/// Follows `bound` to its late references, as far as `live` still has its shape.
fn rebind_in<H: Host>(stage: &Stage<H>, live: &mut Value, bound: &Value, unbound: &Value) {
    if !differ(bound, unbound) {
        return;
    }
    match (live, bound, unbound) {
        (Value::Struct(fields), ..) => {
            for (name, live) in fields {
                if let (Some(bound), Some(unbound)) = (bound.field(name), unbound.field(name)) {
                    rebind_in(stage, live, bound, unbound);
                }
            }
        }
        (Value::Variant(is, live), Value::Variant(was, bound), Value::Variant(_, unbound))
            if is == was =>
        {
            rebind_in(stage, live, bound, unbound);
        }
        (Value::Some(live), Value::Some(bound), Value::Some(unbound)) => {
            rebind_in(stage, live, bound, unbound);
        }
        (Value::List(items), Value::List(bound), Value::List(unbound))
            if bound.len() == unbound.len() && bound.len() == items.len() =>
        {
            for (live, (bound, unbound)) in items.iter_mut().zip(bound.iter().zip(unbound)) {
                rebind_in(stage, live, bound, unbound);
            }
        }
        (Value::Map(pairs), Value::Map(bound), Value::Map(unbound)) => {
            for (key, live) in pairs {
                let [bound, unbound] =
                    [bound, unbound].map(|pairs| pairs.iter().find(|(other, _)| other == key));
                if let (Some((_, bound)), Some((_, unbound))) = (bound, unbound) {
                    rebind_in(stage, live, bound, unbound);
                }
            }
        }
        (live, ..) if finds_nothing(stage, unbound) && finds_nothing(stage, live) => {
            bound.clone_into(live);
        }
        _ => {}
    }
}

/// Whether a value is a reference or a list of them, and has no object or one that is gone.
fn finds_nothing<H: Host>(stage: &Stage<H>, value: &Value) -> bool {
    match value {
        Value::None => true,
        Value::Some(inner) => matches!(**inner, Value::Object(_)) && finds_nothing(stage, inner),
        Value::Object(target) => !stage.contains(*target),
        Value::List(items) if items.iter().all(|item| matches!(item, Value::Object(_))) => {
            items.is_empty() || items.iter().any(|item| finds_nothing(stage, item))
        }
        _ => false,
    }
}

/// Whether an object refers to one that is gone.
fn has_dead_reference<H: Host>(stage: &Stage<H>, object: ObjectHandle) -> bool {
    let mut has_dead = false;
    stage.host.each_component(object, &mut |component| {
        let mut note = |target| {
            has_dead |= !stage.contains(target);
            target
        };
        redirected(component, &mut note);
    });
    has_dead
}
