//! Adds resources to a save: those that its scenes set, and those that the game has chosen.

use scenebake_core::format::SavedResource;

use super::Capture;
use crate::{AnyComponent, Error, View, resources};

impl<H: View> Capture<'_, H> {
    pub(super) fn add_resources(
        &mut self,
        each: impl FnOnce(&H, &mut dyn FnMut(&dyn AnyComponent)),
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        each(
            &self.stage.host,
            &mut |resource| match self.encode(resource) {
                Ok(bytes) => {
                    let ty = resource.component_type().describe(&mut self.schema);
                    self.head.resources.push((ty, bytes));
                }
                Err(error) => {
                    outcome = Err(error.within(format_args!("`{}`", resource.type_name())));
                }
            },
        );
        outcome
    }

    pub(super) fn add_scene_resources(&mut self) -> Result<(), Error> {
        let is_changes = self.head.is_changes;
        for (place, claim) in self.stage.ledger().resources.all().iter().enumerate() {
            let Some(scene) = self.survey.scene_number(Some(claim.scene)) else {
                continue;
            };
            let given = &*claim.given;
            let within = |error: Error| error.within(format_args!("`{}`", given.type_name()));
            let live = resources::current(self.stage, place).map_err(within)?;
            if is_changes && live.as_ref().is_some_and(|live| !live.differs(given)) {
                continue;
            }
            let saved = SavedResource {
                scene,
                ty: given.component_type().describe(&mut self.schema),
                base: is_changes.then(|| self.encode(given)).transpose()?,
                value: live
                    .map(|live| self.encode(&*live))
                    .transpose()
                    .map_err(within)?,
            };
            self.head.scene_resources.push(saved);
        }
        Ok(())
    }
}
