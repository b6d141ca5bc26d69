//! Plans each occurrence twice, as the old pack has it and as the new one does. Nothing in the world
//! changes here.

use foldhash::HashMap;
use scenebake_core::format::{Aspects, Properties};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::edits::edited_rows;
use super::follow::{only_cohort, source_changes};
use crate::arguments::entry_with;
use crate::merge::{Baseline, has_place};
use crate::pack::Listed;
use crate::query::Occurrence;
use crate::spawn;
use crate::spawn::{Facts, Fate, Plan, Surroundings, bind_lates};
use crate::state::{CohortIndex, Provenance, Scene, Site};
use crate::{Error, Guid, Host, ObjectHandle, Placement, Report, Stage};

/// A row as the old pack has it: the number of its baseline, and its row there.
pub(super) type OldRow = (usize, Row);

/// How the rows of a new plan go on from the old pack's.
pub(super) enum Descent {
    /// Each is the same row of a baseline. By row: whether it may have changed.
    SameTree(usize, Vec<bool>),
    /// By row: the one with its GUID, which another document may have had.
    Rearranged(Vec<Option<OldRow>>),
}

/// What a new bake has done to one scene or spawn.
pub(super) struct Edit {
    /// The number of its baseline. A layer that was just added has none.
    pub baseline: Option<usize>,
    pub descent: Descent,
    /// The cohort that stays that of its objects, as the tree is the same and they are all in it.
    pub cohort: Option<CohortIndex>,
    /// By new row: what the source has changed.
    pub aspects: Vec<Aspects>,
    /// By dead handle: the new row of each object that both packs have and this world has never had.
    pub never_made: HashMap<ObjectHandle, Row>,
    /// The arguments of its spawn for which the new pack has no parameter.
    pub spare_arguments: Properties,
}

impl Edit {
    #[inline]
    pub fn old_row(&self, row: Row) -> Option<OldRow> {
        match &self.descent {
            Descent::SameTree(baseline, _) => Some((*baseline, row)),
            Descent::Rearranged(rows) => rows[row.place()],
        }
    }

    /// The rows that may have changed.
    pub fn edited_rows(&self) -> Vec<Row> {
        match &self.descent {
            Descent::SameTree(_, is_edited) => Row::all(is_edited.len())
                .filter(|row| is_edited[row.place()])
                .collect(),
            Descent::Rearranged(rows) => Row::all(rows.len()).collect(),
        }
    }
}

/// All that a reload is about to do.
#[derive(Default)]
pub(super) struct Plans {
    /// The occurrences as the old pack has them.
    pub baselines: Vec<Baseline>,
    /// Those that the new pack has, each with its edit at the same place.
    pub new: Vec<Plan>,
    pub edits: Vec<Edit>,
    /// By GUID: the rows that their scenes no longer have, and that another may have now.
    dropped: HashMap<Guid, OldRow>,
    /// The first placeholder of the next plan.
    first: u32,
}

impl Plans {
    /// Each occurrence has what it is in the new pack, unless it is a layer that goes.
    pub fn of<H: Host>(
        stage: &mut Stage<H>,
        occurrences: &[(Occurrence, Option<Listed<'_>>)],
        layers: &[(&Scene, Listed<'_>)],
        report: &mut Report,
    ) -> Result<Self, Error> {
        let mut plans = Self::default();
        let mut trees = Vec::new();
        for (occurrence, successor) in occurrences {
            trees.push(plans.add_baseline(stage, occurrence, *successor)?);
        }
        for ((number, (occurrence, successor)), tree) in occurrences.iter().enumerate().zip(trees) {
            if let Some(successor) = *successor {
                plans.add_successor(stage, number, occurrence, successor, tree, report)?;
            }
        }
        for &(layer, source) in layers {
            let provenance = Provenance {
                scene: Some(layer.id),
                ..Provenance::default()
            };
            let mut plan = Plan::of_listed(
                &mut stage.ledger_mut().scratch,
                source,
                provenance,
                plans.first,
            )?;
            let rows = plan
                .rows()
                .map(|row| plans.dropped.remove(&plan.entry().guid(row, None)))
                .collect();
            let edit = Edit {
                baseline: None,
                descent: Descent::Rearranged(rows),
                cohort: None,
                aspects: Vec::new(),
                never_made: HashMap::default(),
                spare_arguments: Vec::new(),
            };
            plans.keep_objects(stage, &mut plan, &edit, true);
            place_at(stage, &mut plan, layer.placement)?;
            plans.push(stage, plan, edit, source, report)?;
        }
        Ok(plans)
    }

    /// Returns which rows are edited, if the tree is as it was.
    fn add_baseline<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        occurrence: &Occurrence,
        successor: Option<Listed<'_>>,
    ) -> Result<Option<Vec<bool>>, Error> {
        let (old, saving) = (occurrence.entry(), &stage.ledger().saving);
        let mut tree = None;
        // Arguments that are back may change anything.
        let has_spare = occurrence
            .provenance
            .root_guid
            .is_some_and(|root| saving.spare_arguments.contains_key(&root));
        if let Some(successor) =
            successor.filter(|_| !has_spare && !saving.has_never_made(&occurrence.provenance))
            && let Ok(new) = entry_with(successor, &occurrence.arguments)
        {
            tree = edited_rows(old, &new)?;
        }
        if tree.is_none() && occurrence.provenance.scene.is_some() {
            let new = successor.map(Listed::entry).transpose()?;
            for row in old
                .rows()
                .filter(|&row| new.is_none_or(|new| new.with_guid(old.guid(row, None)).is_none()))
            {
                self.dropped
                    .insert(old.guid(row, None), (self.baselines.len(), row));
            }
        }

        let is_spawn = root_of(stage, occurrence).is_some();
        self.baselines
            .push(Baseline::of(stage, occurrence, |stage, old| {
                old.decode_only(tree.clone().unwrap_or_default());
                let lenient = Surroundings {
                    may_miss: &|_, _| true,
                    ..Surroundings::STABLE
                };
                bind_lates(&stage.host, std::slice::from_mut(old), lenient)?;
                if is_spawn {
                    Ok(())
                } else {
                    place_as_loaded(stage, old)
                }
            })?);
        Ok(tree)
    }

    fn add_successor<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        baseline: usize,
        occurrence: &Occurrence,
        source: Listed<'_>,
        tree: Option<Vec<bool>>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (mut provenance, root) = (occurrence.provenance, root_of(stage, occurrence));
        if let Some(root) = root {
            provenance.scene = stage.scene_of(root);
        }
        let mut plan = Plan::of_listed(
            &mut stage.ledger_mut().scratch,
            source,
            provenance,
            self.first,
        )?;
        let spare = &stage.ledger().saving.spare_arguments;
        let spare = provenance.root_guid.and_then(|root| spare.get(&root));
        let spare_arguments = plan.repeat_arguments(&occurrence.arguments, spare)?;
        let mut never_made = HashMap::default();
        let descent = match tree {
            Some(is_edited) => Descent::SameTree(baseline, is_edited),
            None => Descent::Rearranged(self.match_rows(stage, baseline, &plan, &mut never_made)),
        };
        let edit = Edit {
            baseline: Some(baseline),
            descent,
            cohort: None,
            aspects: Vec::new(),
            never_made,
            spare_arguments,
        };
        self.keep_objects(
            stage,
            &mut plan,
            &edit,
            root.is_some() || occurrence.provenance.scene.is_some(),
        );
        match root {
            Some(root) => place_beside(stage, &mut plan, root),
            None => place_as_loaded(stage, &mut plan)?,
        }
        self.push(stage, plan, edit, source, report)
    }

    fn push<H: Host>(
        &mut self,
        stage: &Stage<H>,
        plan: Plan,
        mut edit: Edit,
        source: Listed<'_>,
        report: &mut Report,
    ) -> Result<(), Error> {
        self.first = plan.end_of_placeholders(&source.pack.file().limits())?;
        if matches!(edit.descent, Descent::SameTree(..)) {
            edit.cohort = only_cohort(stage, &plan);
        }
        edit.aspects = source_changes(stage, &self.baselines, &edit, &plan, source, report);
        self.new.push(plan);
        self.edits.push(edit);
        Ok(())
    }

    /// For each new row, the old one with its GUID. Those that the world has never had go to `never_made`.
    fn match_rows<H: Host>(
        &mut self,
        stage: &Stage<H>,
        baseline: usize,
        plan: &Plan,
        never_made: &mut HashMap<ObjectHandle, Row>,
    ) -> Vec<Option<OldRow>> {
        let old = &self.baselines[baseline];
        let (provenance, saving) = (old.provenance(), &stage.ledger().saving);
        let root = provenance.root_guid;
        let by_guid: HashMap<_, _> = old
            .rows()
            .map(|row| (old.entry().guid(row, root), row))
            .collect();
        let mut rows = Vec::new();
        for row in plan.rows() {
            let guid = plan.entry().guid(row, root);
            rows.push(match by_guid.get(&guid) {
                Some(&old_row) if saving.is_never_made(provenance, guid) => {
                    never_made.insert(old.handle(old_row), row);
                    None
                }
                Some(&old_row) => Some((baseline, old_row)),
                None if provenance.scene.is_some() => self.dropped.remove(&guid),
                None => None,
            });
        }
        rows
    }

    /// Has a new plan make just the rows that were added, and that have a place to go.
    fn keep_objects<H: Host>(
        &self,
        stage: &Stage<H>,
        plan: &mut Plan,
        edit: &Edit,
        has_home: bool,
    ) {
        if let Descent::SameTree(baseline, is_edited) = &edit.descent {
            plan.keep_all(self.baselines[*baseline].handles());
            return plan.decode_only(is_edited.clone());
        }
        // A dead object keeps its old handle, so that references to it are as they were. The others
        // that are left out get numbers that no old row has.
        let old_rows = edit
            .baseline
            .map_or(0, |baseline| self.baselines[baseline].entry().row_count());
        let old_handle = |row| {
            edit.old_row(row)
                .map(|(baseline, old)| self.baselines[baseline].handle(old))
        };
        for row in plan.rows() {
            if let Some(object) = old_handle(row) {
                plan.keep(row, object);
            }
        }
        for row in plan.rows() {
            let exists = |other| plan.is_new(other) || stage.contains(plan.handle(other));
            let facts = Facts {
                live: old_handle(row).and_then(|object| stage.existing(object)),
                is_out_of_reach: false,
                belongs: true,
                is_due: old_handle(row).is_none()
                    && has_place(plan.entry(), row, has_home, &exists),
            };
            match facts.fate() {
                Fate::Omit => plan.keep(
                    row,
                    old_handle(row).unwrap_or(ObjectHandle::gone(old_rows + row.get())),
                ),
                fate => plan.follow_fate(row, fate),
            }
        }
    }
}

/// The root of a spawned prefab, unless that is gone.
fn root_of<H: Host>(stage: &Stage<H>, occurrence: &Occurrence) -> Option<ObjectHandle> {
    occurrence.provenance.root_guid?;
    stage.existing(occurrence.handle(occurrence.entry().tables.root))
}

/// Places a scene's top objects as its load did.
fn place_as_loaded<H: Host>(stage: &Stage<H>, plan: &mut Plan) -> Result<(), Error> {
    let scene = plan
        .provenance()
        .scene
        .and_then(|scene| stage.ledger().scenes.get(scene));
    place_at(
        stage,
        plan,
        scene.map_or(Placement::default(), |scene| scene.placement),
    )
}

fn place_at<H: Host>(stage: &Stage<H>, plan: &mut Plan, placement: Placement) -> Result<(), Error> {
    if placement
        .parent
        .is_some_and(|parent| !stage.contains(parent))
    {
        return Ok(());
    }
    spawn::place_plan(stage, plan, &placement)
}

/// Places a spawned prefab's top objects relative to where its root is now.
fn place_beside<H: Host>(stage: &Stage<H>, plan: &mut Plan, root: ObjectHandle) {
    let live = stage.live();
    let entry = plan.entry().clone();
    let part = stage.parent(root).and_then(|parent| live.part_of(parent));
    for row in entry.tops() {
        let parent = if row == entry.tables.root {
            // A root that one of its members carried has no parent of its own.
            stage
                .parent(root)
                .filter(|&parent| !live.is_member(parent, root))
        } else {
            part
        };
        let relative = entry.pose(row).relative_to(entry.pose(entry.tables.root));
        let local = relative
            .and_then(|relative| (live.pose(root) * relative).relative_to(live.frame(parent)));
        let transform = match local {
            // The game has placed the root, so only what the source changes of it is used.
            Some(local) if row != entry.tables.root => local.approximate(),
            _ => entry.header(row).transform,
        };
        plan.set_site(row, Site { parent, transform });
    }
}
