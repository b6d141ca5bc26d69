//! Gives a plan its arguments.

use scenebake_core::format::Properties;

use super::{Plan, Spawnable};
use crate::arguments::Arguments;
use crate::state::Fits;
use crate::{Error, Host, ObjectHandle, Stage};

/// Gives a plan the asset's arguments. Each reference in them must find a fitting object.
pub(super) fn take_arguments<H: Host>(
    stage: &mut Stage<H>,
    plan: &mut Plan,
    asset: &impl Spawnable,
) -> Result<(), Error> {
    let mut fits = stage.ledger_mut().scratch.take_fits();
    let accepts = |object, component: Option<&str>| {
        stage.host.contains(object)
            && component.is_none_or(|name| stage.live().has_named(object, name))
    };
    let mut arguments = plan.arguments(&mut fits, &accepts);
    let result = asset
        .arguments(&mut arguments)
        .and_then(|()| arguments.finish());
    stage.ledger_mut().scratch.return_fits(fits);
    result?;
    plan.fill_open_fields()
}

impl Plan {
    /// What takes its arguments. `accepts` says whether an object exists, and has a named component.
    #[inline]
    fn arguments<'a>(
        &'a mut self,
        fits: &'a mut Fits,
        accepts: &'a dyn Fn(ObjectHandle, Option<&str>) -> bool,
    ) -> Arguments<'a> {
        let source = self.provenance.source;
        let source = source.expect("only an entry of a pack takes arguments");
        Arguments::new(&self.entry, source, &mut self.buffers.fills, fits, accepts)
    }

    /// Gives it those arguments of an earlier spawn that its prefab has parameters for, and returns the
    /// others. What they refer to may be gone by now. `spare` is what was returned the last time.
    pub(crate) fn repeat_arguments(
        &mut self,
        earlier: &Properties,
        spare: Option<&Properties>,
    ) -> Result<Properties, Error> {
        let mut fits = Fits::default();
        let mut arguments = self.arguments(&mut fits, &|_, _| true);
        let mut unused = Vec::new();
        for (name, value) in spare.into_iter().flatten() {
            // A parameter that is back with another type is another parameter.
            let index = arguments.index_of(name);
            if index
                .and_then(|index| arguments.put_value(index, value))
                .is_err()
            {
                unused.push((name.clone(), value.clone()));
            }
        }
        for (name, value) in earlier {
            match arguments.index_of(name) {
                Ok(index) => arguments.put_value(index, value)?,
                Err(_) => unused.push((name.clone(), value.clone())),
            }
        }
        arguments.finish()?;
        self.fill_open_fields()?;
        Ok(unused)
    }

    /// Blank arguments for the required parameters that none of a save's fits.
    pub(crate) fn missing_arguments(&mut self, saved: &Properties) -> Properties {
        self.buffers.fills.arguments.fill(None);
        let mut fits = Fits::default();
        let mut arguments = self.arguments(&mut fits, &|_, _| true);
        arguments.restore(saved);
        arguments.blanks()
    }

    /// Gives it those of a save's arguments that still fit, and returns why the others do not.
    /// Fails if a required one is not among them.
    pub(crate) fn restore_arguments(&mut self, saved: &Properties) -> Result<Vec<Error>, Error> {
        let mut fits = Fits::default();
        let mut arguments = self.arguments(&mut fits, &|_, _| true);
        let misfits = arguments.restore(saved);
        arguments.finish()?;
        self.fill_open_fields()?;
        Ok(misfits)
    }

    /// Gives the objects' own fields what the arguments say of them.
    #[inline]
    fn fill_open_fields(&mut self) -> Result<(), Error> {
        if self.entry.has_open_fields() {
            self.entry = self.entry.with_arguments(&self.buffers.fills)?.into();
        }
        Ok(())
    }
}
