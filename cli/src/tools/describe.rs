//! `describe`.

use clap::Args;
use scenebake_analysis::{Session, catalogue, form_of};
use scenebake_compiler::Error;

use super::{Common, show};

/// List the components and the prefabs, or the fields or the parameters of one
#[derive(Args)]
pub struct Describe {
    /// A component
    component: Option<String>,
    /// A prefab's asset name
    #[arg(long, conflicts_with = "component")]
    prefab: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

impl Describe {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let Some(name) = self.component.as_ref().or(self.prefab.as_ref()) else {
            let all = catalogue(session)?;
            let prefabs = || all.prefabs.iter().map(|name| format!("--prefab {name}"));
            return Ok(show(self.common.json, &all, || {
                all.components.keys().cloned().chain(prefabs()).collect()
            }));
        };
        let fields = form_of(session, name, self.prefab.is_some())?;
        Ok(show(self.common.json, &fields, || {
            let mut lines = Vec::new();
            for field in &fields {
                let default = field
                    .default_text
                    .as_ref()
                    .map_or(String::new(), |text| format!(" = {text}"));
                lines.push(format!("{}: {}{default}", field.property, field.r#type));
                lines.extend(field.docs.lines().map(|line| format!("    {line}")));
            }
            lines
        }))
    }
}
