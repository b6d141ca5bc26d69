//! `inspect`: the page in `inspector/`, with the project's data in it.

use std::path::PathBuf;

use clap::Args;
use scenebake::internal::inspect;
use scenebake::{Limits, Pack};
use scenebake_analysis::{self as tools, InspectedEntry, Session};
use scenebake_compiler::{Config, Diagnostic, Error};
use serde::Serialize;
use serde_json::json;

use super::{Common, counted, show};
use crate::report;

const PAGE: &str = include_str!("../../inspector/page.html");
const STYLE: &str = include_str!("../../inspector/style.css");
const SCRIPTS: [&str; 6] = [
    include_str!("../../inspector/src/dom.js"),
    include_str!("../../inspector/src/entry.js"),
    include_str!("../../inspector/src/tree.js"),
    include_str!("../../inspector/src/map.js"),
    include_str!("../../inspector/src/panels.js"),
    include_str!("../../inspector/src/main.js"),
];

#[derive(Args)]
pub struct Inspect {
    /// The asset names of the prefabs and scenes to show [default: all]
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
struct PackSize {
    bytes: usize,
    entries: Vec<EntrySize>,
}

#[derive(Serialize)]
struct EntrySize {
    entry: String,
    bytes: usize,
    /// Before compression.
    parts: Vec<(String, usize)>,
}

#[derive(Serialize)]
struct Data<'d> {
    #[serde(flatten)]
    overview: Overview<'d>,
    entries: &'d [InspectedEntry],
}

impl Inspect {
    pub fn run(&self, config: &Config) -> Result<bool, Error> {
        let tools::Inspection {
            entries,
            diagnostics,
            pack,
        } = tools::inspect(&mut Session::for_tools(config.clone()), &self.entries)?;
        let pack = match pack
            .map(|bytes| sizes(bytes, *config.clone().limits_mut()))
            .transpose()
        {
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
            return Ok(show(true, &data, Vec::new));
        }
        tools::write_if_changed(&self.output, page(&data).as_bytes())?;
        let objects = counted(
            entries.iter().map(|it| it.outline.objects.len()).sum(),
            "object",
        );
        report::line(&format!("wrote {}, with {objects}", self.output.display()));
        self.common.mention_errors(&diagnostics);
        Ok(true)
    }
}

fn sizes(pack: Vec<u8>, limits: Limits) -> Result<PackSize, scenebake::Error> {
    let (bytes, pack) = (pack.len(), Pack::with_limits(pack, limits)?);
    let size = |(name, entry): (&str, _)| {
        let inspect::Size { stored, parts } = inspect::size(&pack, entry)?;
        Ok(EntrySize {
            entry: name.to_owned(),
            bytes: stored,
            parts,
        })
    };
    let entries = pack
        .entries()
        .filter_map(|name| Some((name, pack.find(name)?)))
        .map(size);
    Ok(PackSize {
        bytes,
        entries: entries.collect::<Result<_, scenebake::Error>>()?,
    })
}

/// Each entry has an element of its own, which the page parses when the entry is first shown.
fn page(Data { overview, entries }: &Data<'_>) -> String {
    let listed = entries.iter().map(|InspectedEntry { outline, .. }| {
        json!([outline.entry, outline.is_scene, outline.objects.len()])
    });
    let fixed = [
        embed("overview", overview),
        embed("listing", &listed.collect::<Vec<_>>()),
    ];
    let data: String = fixed
        .into_iter()
        .chain(
            (0..)
                .zip(*entries)
                .map(|(number, it)| embed(&format!("entry-{number}"), it)),
        )
        .collect();
    let script = format!("<script>\n\"use strict\";\n{}</script>", SCRIPTS.concat());
    PAGE.replacen("<!-- style -->", &format!("<style>\n{STYLE}</style>"), 1)
        .replacen("<!-- data and script -->", &(data + &script), 1)
}

/// Without a `<`, no name can end the element.
fn embed(id: &str, data: &impl Serialize) -> String {
    let json = serde_json::to_string(data)
        .unwrap_or_default()
        .replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}
