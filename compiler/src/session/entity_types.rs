//! Compares the types of entities that a level editor defines with their prefabs, so that a mistake shows before
//! anyone has used the type or the field.

use super::Project;
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::import::EntityType;
use crate::passes::record::Record;
use crate::syntax::plain::letters_of;

impl Project {
    pub(super) fn check_entity_types(&self, diagnostics: &mut Vec<Diagnostic>) {
        for ty in self.sources.entity_types() {
            let prefab = self.documents.catalog().listing.named(&ty.prefab);
            if let Some(record) = prefab.and_then(|prefab| self.documents[prefab].record.as_ref()) {
                self.check_entity_type(ty, record, diagnostics);
            }
        }
    }

    fn check_entity_type(
        &self,
        ty: &EntityType,
        prefab: &Record,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let (name, parameters) = (&prefab.name, &prefab.interface.parameters);
        let names = || {
            parameters
                .iter()
                .map(|parameter| parameter.declared.name.as_str())
        };
        let are_alike = |one: &str, other: &str| letters_of(one).eq(letters_of(other));
        let warning =
            |message| Diagnostic::new(Code::Unread, message).at(Some(ty.location.clone()));
        for field in &ty.untried {
            if !names().any(|name| are_alike(name, field))
                && self.scan.types.named(field).len() == 0
            {
                let mut warning = warning(format!(
                    "the field `{field}` reaches no parameter of `{name}`"
                ));
                warning.hints.extend(Problems::default().suggest_or_list(
                    field,
                    "parameters",
                    names(),
                ));
                diagnostics.push(warning);
            }
        }
        for parameter in parameters
            .iter()
            .filter(|parameter| parameter.is_required && !ty.is_placed)
        {
            let parameter = &parameter.declared.name;
            if !are_alike(parameter, "size")
                && !ty.fields.iter().any(|field| are_alike(parameter, field))
            {
                diagnostics.push(warning(format!(
                    "`{name}` needs the argument `{parameter}`, which no field gives"
                )));
            }
        }
    }
}
