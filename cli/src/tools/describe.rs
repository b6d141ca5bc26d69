//! `describe`.

use clap::Args;
use scenebake_analysis::{Session, catalogue, form_of, ldtk_enums, tiled_types};
use scenebake_compiler::Error;

use super::{Common, show, show_json};

/// List the components and the prefabs, or the fields or the parameters of one
#[derive(Args)]
pub struct Describe {
    /// A component
    component: Option<String>,
    /// A prefab's asset name
    #[arg(long, conflicts_with = "component")]
    prefab: Option<String>,
    /// Print the prefabs, components and enums as Tiled's custom types
    #[arg(long, conflicts_with_all = ["component", "prefab"])]
    tiled: bool,
    /// Print the enums for LDtk to import
    #[arg(long, conflicts_with_all = ["component", "prefab", "tiled"])]
    ldtk: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Describe {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        if self.tiled {
            return Ok(show_json(&tiled_types(session)?));
        } else if self.ldtk {
            return Ok(show_json(&ldtk_enums(session)?));
        }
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
