//! `inspect`: the page in `inspector/`, with the project's data in it.

mod images;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use scenebake_analysis::{
    InspectedEntry, Inspection, PackSize, Session, display, inspect, pack_size, write_if_changed,
};
use scenebake_compiler::input::files::identity;
use scenebake_compiler::{Diagnostic, Error};
use serde::Serialize;
use serde_json::json;

use super::{Common, counted, show_json};
use crate::report;

const PAGE: &str = include_str!("../../../inspector/page.html");
const STYLE: &str = include_str!("../../../inspector/style.css");
const SCRIPTS: [&str; 14] = [
    include_str!("../../../inspector/src/dom.js"),
    include_str!("../../../inspector/src/panes.js"),
    include_str!("../../../inspector/src/entry.js"),
    include_str!("../../../inspector/src/layers.js"),
    include_str!("../../../inspector/src/search.js"),
    include_str!("../../../inspector/src/tree.js"),
    include_str!("../../../inspector/src/pictures.js"),
    include_str!("../../../inspector/src/view.js"),
    include_str!("../../../inspector/src/grid.js"),
    include_str!("../../../inspector/src/marks.js"),
    include_str!("../../../inspector/src/map.js"),
    include_str!("../../../inspector/src/panels.js"),
    include_str!("../../../inspector/src/sizes.js"),
    include_str!("../../../inspector/src/main.js"),
];

#[derive(Args)]
pub struct Inspect {
    /// The asset names of the prefabs and scenes to show, with their layers [default: all]
    entries: Vec<String>,
    /// Where the page goes. With --json, its data is printed and no page is written
    #[arg(
        long,
        short,
        value_name = "FILE",
        default_value = "inspector.html",
        conflicts_with = "json"
    )]
    output: PathBuf,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Serialize)]
struct Overview<'o> {
    diagnostics: &'o [Diagnostic],
    /// `None` if the project has errors.
    pack: Option<PackSize>,
}

#[derive(Serialize)]
struct Data<'d> {
    #[serde(flatten)]
    overview: Overview<'d>,
    entries: &'d [InspectedEntry],
}

impl Inspect {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let Inspection {
            entries,
            diagnostics,
            pack,
        } = inspect(session, &self.entries)?;
        let limits = *session.config().limits();
        let pack = match pack.map(|bytes| pack_size(bytes, limits)).transpose() {
            Ok(pack) => pack,
            Err(cause) => return Ok(report::print(Err(cause.to_string()))),
        };
        let data = Data {
            overview: Overview {
                diagnostics: &diagnostics,
                pack,
            },
            entries: &entries,
        };
        if self.common.json {
            self.common.report(&diagnostics);
            return Ok(show_json(&data));
        }
        let page = page(&data, &images::data_urls(session, &entries), &self.output);
        write_if_changed(&self.output, page.as_bytes())?;
        let counts = entries.iter().map(|entry| entry.outline.objects.len());
        let objects = counted(counts.sum(), "object");
        report::line(&format!("wrote {}, with {objects}", self.output.display()));
        self.common.mention_errors(&diagnostics);
        Ok(true)
    }
}

fn page(data: &Data<'_>, images: &BTreeMap<&str, String>, file: &Path) -> String {
    let mut listing = Vec::new();
    for InspectedEntry { outline, .. } in data.entries {
        listing.push(json!([
            outline.entry,
            outline.is_scene,
            outline.objects.len(),
            outline.diagnostics.len(),
            outline.is_data
        ]));
    }
    let mut body = embed("overview", &data.overview);
    body += &embed("listing", &listing);
    body += &embed("images", images);
    // The page finds the files from its own address, so that it has no path of this machine.
    let folder = identity(file.parent().unwrap_or(file));
    let way_back = scenebake_compiler::input::files::relative(&identity(Path::new("")), &folder);
    body += &embed("base", &display(&way_back.unwrap_or_default()));
    // Each entry has an element of its own, which the page parses when the entry is first shown.
    for (number, entry) in data.entries.iter().enumerate() {
        body += &embed(&format!("entry-{number}"), entry);
    }
    body += &format!("<script>\n\"use strict\";\n{}</script>", SCRIPTS.concat());
    PAGE.replacen("<!-- style -->", &format!("<style>\n{STYLE}</style>"), 1)
        .replacen("<!-- data and script -->", &body, 1)
}

/// Without a `<`, no name can end the element.
fn embed(id: &str, data: &impl Serialize) -> String {
    let json = serde_json::to_string(data)
        .expect("the data has only strings as keys")
        .replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}
