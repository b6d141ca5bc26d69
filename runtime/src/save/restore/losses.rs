//! What is not carried over from a save.

use foldhash::HashMap;
use scenebake_core::format::Likeness;
use scenebake_core::format::{Entry, SavedOrigin, Snapshot};
use scenebake_core::index::Row;
use scenebake_core::value::Misfit;

use super::matching::Matching;
use crate::merge::SHIFTED;
use crate::{Loss, Report, Stage, View};

/// Collects a report, naming objects as the save does.
pub(in crate::save) struct Losses<'a> {
    entry: &'a Entry,
    pub report: Report,
}

impl<'a> Losses<'a> {
    /// It starts with what was lost as the save was made.
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut losses = Self {
            entry: &snapshot.entry,
            report: Report::default(),
        };
        for loss in &snapshot.head.losses {
            losses.add(loss.row.map(Row::new), &loss.component, "", &loss.problem);
        }
        losses
    }

    /// Without a row, the loss is of something that belongs to no object.
    pub(super) fn of_object(&mut self, row: Option<Row>, problem: &str) {
        self.add(row, "", "", problem);
    }

    /// A loss of a scene or a spawn as a whole, or of a parameter of that.
    pub(super) fn of_origin(&mut self, origin: &SavedOrigin, parameter: &str, problem: String) {
        self.report.losses.push(Loss {
            guid: origin.root,
            object: origin.source.name.clone(),
            field: parameter.to_owned(),
            problem,
            ..Loss::default()
        });
    }

    pub(super) fn of_property(&mut self, row: Option<Row>, name: &str, problem: &str) {
        self.add(row, "", name, &format!("a property: {problem}"));
    }

    pub(super) fn of_fields(&mut self, row: Option<Row>, component: &str, misfits: Vec<Misfit>) {
        for misfit in misfits {
            self.add(row, component, &misfit.field, &misfit.problem);
        }
    }

    pub(super) fn add(&mut self, row: Option<Row>, component: &str, field: &str, problem: &str) {
        self.report.losses.push(Loss {
            guid: row.map(|row| self.entry.guid(row, None)),
            object: row.map_or(String::new(), |row| self.entry.name_of(row).to_string()),
            component: component.to_owned(),
            field: field.to_owned(),
            problem: problem.to_owned(),
        });
    }

    /// Reports the objects without an `id` whose GUIDs may mean others in today's sources.
    pub(super) fn of_doubtful_guids(&mut self, stage: &Stage<impl View>, matching: &Matching<'_>) {
        let snapshot = matching.snapshot;
        // The rows that follow each origin are listed when the first one turns out to be updated.
        let mut followers = None;
        let list_followers = || followers_by_origin(matching);

        for (number, origin) in matching.origins.all[..snapshot.head.origins.len()]
            .iter()
            .enumerate()
        {
            let source = stage.ledger().packs.recall_source(&origin.source);
            let Some(source) =
                source.filter(|source| source.pack.file().checksum() != origin.source.checksum)
            else {
                continue;
            };
            // What cannot be read is reported where it is needed.
            let Ok(entry) = source.entry() else {
                continue;
            };
            let rows: HashMap<_, _> = entry
                .rows()
                .map(|row| (entry.guid(row, origin.root), row))
                .collect();
            let has_shifted =
                |row: &Row, likeness| entry.may_have_shifted(source.pack.file(), *row, likeness);

            for &(saved, likeness) in &followers.get_or_insert_with(list_followers)[number] {
                if rows
                    .get(&matching.guid(saved))
                    .is_some_and(|row| has_shifted(row, likeness))
                {
                    self.of_object(Some(saved), SHIFTED);
                }
            }
            for despawned in &origin.unpinned {
                let problem = match rows.get(&despawned.guid) {
                    Some(row) if !has_shifted(row, despawned.likeness) => continue,
                    Some(_) => {
                        "it was despawned and has no `id`, and the objects of its name have changed, so another may be gone in its place"
                    }
                    None => {
                        "it was despawned and has no `id`, so if it was renamed or regrouped rather than removed, it is back"
                    }
                };
                self.report.losses.push(Loss {
                    guid: Some(despawned.guid),
                    object: despawned.name.clone(),
                    problem: problem.to_owned(),
                    ..Loss::default()
                });
            }
        }
    }
}

/// By origin: the rows that follow it, each with how it stood among its namesakes.
fn followers_by_origin(matching: &Matching<'_>) -> Vec<Vec<(Row, Likeness)>> {
    let snapshot = matching.snapshot;
    let mut followers = vec![Vec::new(); snapshot.head.origins.len()];
    for row in snapshot
        .entry
        .rows()
        .filter(|&row| !matching.elsewhere.contains(&matching.guid(row)))
    {
        let origin = matching
            .saved(row)
            .changes
            .as_ref()
            .and_then(|changes| changes.origin);
        if let (Some(origin), Some(likeness)) = (origin, snapshot.likeness(row)) {
            followers[origin as usize].push((row, likeness));
        }
    }
    followers
}
