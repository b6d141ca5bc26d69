//! Plans the scenes and the spawns that a save of changes starts from, as the packs have them now.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Aspects, Properties, SavedOrigin};
use scenebake_core::index::Row;

use super::arguments::migrate_arguments;
use super::matching::Matching;
use super::{Losses, Mode};
use crate::merge::has_place;
use crate::save::rules::is_kept_out;
use crate::spawn;
use crate::spawn::{Decoded, Facts, Fate, Plan};
use crate::state::Provenance;
use crate::{Error, Guid, Host, ObjectHandle, Stage};

/// What a restore knows of a source, beside its plan.
pub(super) struct Source {
    /// Which of the save's origins it is.
    pub origin: usize,
    /// By row: what is set back to the source's before the save's changes are made.
    pub resets: Vec<Aspects>,
    /// Whether the save may lack an argument that is required.
    needs_blanks: bool,
}

impl Source {
    /// Gives its plan the saved arguments, once their references can be followed.
    pub fn give_arguments(
        &self,
        plan: &mut Plan,
        origin: &SavedOrigin,
        arguments: &mut Properties,
        losses: &mut Losses<'_>,
    ) -> Result<(), Error> {
        if self.needs_blanks {
            for (name, blank) in plan.missing_arguments(arguments) {
                let problem = format!("it is required, and has {blank:?} for want of an argument");
                losses.of_origin(origin, &name, problem);
                arguments.push((name, blank));
            }
        }
        for misfit in plan.restore_arguments(arguments)? {
            losses.of_object(None, &misfit.to_string());
        }
        Ok(())
    }
}

/// By GUID: what the save says of one origin's objects. `None` is that it was despawned; else it is
/// the origin that the save has it under, and what the game changed.
type Mentions = HashMap<Guid, Option<(u32, Aspects)>>;

/// A plan for each origin that has something to make or to set back.
pub(super) fn plan_sources<H: Host>(
    stage: &mut Stage<H>,
    matching: &mut Matching<'_>,
    losses: &mut Losses<'_>,
) -> Result<(Vec<Source>, Vec<Plan>), Error> {
    let snapshot = matching.snapshot;
    let (mut sources, mut plans) = (Vec::new(), Vec::new());
    if !snapshot.head.is_changes {
        return Ok((sources, plans));
    }

    let mut arguments = snapshot.unbound_state()?.arguments;
    matching
        .origins
        .arrange_arguments(&snapshot.head, &mut arguments);
    // What fails here is reported when the state is read with its references.
    let prefabs = matching.origins.all.iter().map(|origin| &origin.source);
    migrate_arguments(stage, &snapshot.entry.schema, prefabs.zip(&mut arguments));
    let mut seen = HashSet::default();
    for (number, mentions) in find_mentions(stage, matching).iter().enumerate() {
        let origin = &matching.origins.all[number];
        if origin
            .root
            .is_some_and(|root| matching.turn.waiting.contains(&root))
        {
            continue;
        }
        let (mut plan, needs_blanks) =
            match plan_source(stage, matching, number, &arguments[number])? {
                Ok(planned) => planned,
                Err(problem) => {
                    losses.of_origin(origin, "", problem);
                    continue;
                }
            };
        let provenance = plan.provenance();
        if !seen.insert((
            provenance.source.map(|source| source.place()),
            provenance.root_guid,
        )) {
            return Err(Error::damaged("the save has one source twice"));
        }

        let end = plan.end_of_placeholders(&snapshot.limits)?;
        let resets = fill_plan(stage, matching, &mut plan, number, mentions);
        // An arrival needs the plan of its scene, even if nothing is left of that.
        let is_needed = matching.mode == Mode::Load && matching.turn.is_first();
        if !is_needed
            && plan.new_rows().next().is_none()
            && resets.iter().all(|&reset| reset == Aspects::NONE)
        {
            spawn::recycle(stage, plan);
            continue;
        }
        matching.first = end;
        sources.push(Source {
            origin: number,
            resets,
            needs_blanks,
        });
        plans.push(plan);
    }
    // Objects that are all new come in order.
    for source in sources.iter_mut().filter(|_| matching.matched.is_empty()) {
        source.resets.fill(Aspects::NONE);
    }
    Ok((sources, plans))
}

/// By origin.
fn find_mentions<H: Host>(stage: &Stage<H>, matching: &Matching<'_>) -> Vec<Mentions> {
    let snapshot = matching.snapshot;
    let mut all: Vec<Mentions> = Vec::new();
    for origin in &matching.origins.all {
        all.push(origin.despawned.iter().map(|&guid| (guid, None)).collect());
    }
    for row in snapshot.entry.rows() {
        if let Some(changes) = matching.changes(row)
            && let Some(origin) = changes.origin
        {
            let (guid, mentions) = (matching.guid(row), &mut all[origin as usize]);
            if !matching.elsewhere.contains(&guid) {
                mentions.insert(guid, Some((origin, changes.aspects)));
            } else if !matching.origins.fresh.contains(&(origin as usize)) {
                mentions.insert(guid, None);
            }
        }
    }

    // An update may have moved an object with a UUID from one scene or layer to another.
    let mut homeless = Mentions::default();
    for (origin, mentions) in matching
        .origins
        .all
        .iter()
        .zip(&all)
        .filter(|(origin, _)| origin.root.is_none())
    {
        let source = stage.ledger().packs.recall_source(&origin.source);
        let updated =
            source.filter(|source| source.pack.file().checksum() != origin.source.checksum);
        if let Some(entry) = updated.and_then(|source| source.entry().ok()) {
            let guids: HashSet<_> = entry.guids().iter().collect();
            homeless.extend(mentions.iter().filter(|(guid, _)| !guids.contains(guid)));
        }
    }
    for (_, mentions) in matching
        .origins
        .all
        .iter()
        .zip(&mut all)
        .filter(|(origin, _)| origin.root.is_none())
    {
        for (&guid, &mention) in &homeless {
            mentions.entry(guid).or_insert(mention);
        }
    }
    all
}

/// A plan in which every row is new, and whether it took blank arguments, or why there can be none.
fn plan_source<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    number: usize,
    arguments: &Properties,
) -> Result<Result<(Plan, bool), String>, Error> {
    let origin = &matching.origins.all[number];
    let ledger = stage.ledger_mut();
    let source = ledger.packs.recall_source(&origin.source);
    let Some(source) = source.filter(|source| source.is_scene() == origin.root.is_none()) else {
        return Ok(Err(
            "no pack has it, so what came from it is gone".to_owned()
        ));
    };
    let scene = origin
        .scene
        .and_then(|number| matching.scenes.by_number[number as usize]);
    if origin.scene.is_some() && scene.is_none() {
        return Ok(Err("this scene is not loaded".to_owned()));
    }

    let provenance = Provenance {
        source: None,
        root_guid: origin.root,
        scene,
        is_restored: !matching.origins.fresh.contains(&number),
    };
    let mut plan = Plan::of_listed(&mut ledger.scratch, source, provenance, matching.first)?;
    if let Some(frame) = scene.and_then(|scene| matching.frame(stage, scene)) {
        spawn::place_plan(stage, &mut plan, &frame.into())?;
    }
    // They are given again once their references can be followed.
    if plan.restore_arguments(arguments).is_ok() {
        return Ok(Ok((plan, false)));
    }
    let blanks = plan.missing_arguments(arguments);
    let arguments = [arguments.as_slice(), &blanks].concat();
    let given = plan.restore_arguments(&arguments);
    Ok(
        match given.and_then(|_| try_out(stage, &plan, &arguments)) {
            Ok(()) => Ok((plan, true)),
            Err(error) => Err(format!("it cannot be spawned again: {error}")),
        },
    )
}

/// Decodes a copy of a plan, as a type may refuse a blank, which must not cost the whole save.
fn try_out<H: Host>(
    stage: &mut Stage<H>,
    plan: &Plan,
    arguments: &Properties,
) -> Result<(), Error> {
    let ledger = stage.ledger_mut();
    let source = plan
        .provenance()
        .source
        .and_then(|source| ledger.packs.source(source));
    let source = source.expect("it was planned from a pack");
    let mut copy = Plan::of_listed(&mut ledger.scratch, source, *plan.provenance(), 0)?;
    for row in copy.rows() {
        copy.keep_gone(row);
    }
    copy.restore_arguments(arguments)?;
    copy.unbind_lates();
    copy.decode(&mut Decoded::default(), &stage.host.assets())
}

/// Decides for each row whether its object exists, is made, or stays away, and returns the
/// resets.
fn fill_plan<H: Host>(
    stage: &Stage<H>,
    matching: &mut Matching<'_>,
    plan: &mut Plan,
    number: usize,
    mentions: &Mentions,
) -> Vec<Aspects> {
    let entry = plan.entry().clone();
    let origin = &matching.origins.all[number];
    let (root, is_whole, scene) = (origin.root, origin.is_whole, origin.scene);
    let mention = |row| mentions.get(&entry.guid(row, root)).copied();
    // A root that a member carries comes after that member, so all start as the save says.
    let mut belongs: Vec<_> = entry.rows().map(|row| mention(row) != Some(None)).collect();
    let mut resets = vec![Aspects::NONE; belongs.len()];
    let mut is_updated = vec![false; belongs.len()];
    let mut is_elsewhere = vec![false; belongs.len()];

    for row in entry.rows() {
        let guid = entry.guid(row, root);
        let (saved_under, saved) = mention(row).flatten().unzip();
        // What the save does not mention has gone along with its parent.
        is_elsewhere[row.place()] = match mention(row) {
            Some(_) => matching.elsewhere.contains(&guid),
            None => entry
                .parent(row)
                .is_some_and(|parent| is_elsewhere[parent.place()]),
        };
        if is_elsewhere[row.place()] {
            belongs[row.place()] = false;
            matching.awaited.insert(guid);
        }
        belongs[row.place()] &=
            saved.is_some() || has_place(&entry, row, is_whole, &|other| belongs[other.place()]);
        // Two scenes may share a persistent object.
        let is_persistent = |top| entry.header(top).persistent;
        let is_shared =
            entry.has_persistent() && entry.lineage(row).last().is_some_and(is_persistent);
        let follower = |object| saved_under.map(|origin| ((origin, guid), object));
        if is_shared && let Some(&made) = matching.planned.get(&guid) {
            plan.alias(row, made);
            matching.followers.extend(follower(made));
            continue;
        }

        let found = Found {
            row,
            guid,
            is_shared,
            is_mentioned: saved.is_some(),
            belongs: belongs[row.place()],
        };
        let fate = found.facts(stage, matching, plan).fate();
        plan.follow_fate(row, fate);
        let is_placed = entry.parent(row).is_some() || scene.is_some();
        let is_ordered = is_placed && (fate == Fate::Make || matching.turn.is_left(guid, root));
        is_updated[row.place()] = matches!(fate, Fate::Update(_));
        resets[row.place()] = match fate {
            Fate::Remove(_) if !is_whole && mention(row).is_none() => Aspects::NONE,
            _ => found.note_fate(matching, plan, fate, saved.unwrap_or_default(), is_ordered),
        };

        if !matches!(fate, Fate::Remove(_) | Fate::Omit) {
            matching.followers.extend(follower(plan.handle(row)));
        } else if let Some(awaited) = matching.await_object(stage, guid) {
            plan.keep(row, awaited);
        }
    }
    plan.decode_for_use(is_updated);
    resets
}

/// What a save says of one row of a source.
struct Found {
    row: Row,
    guid: Guid,
    /// Whether it is persistent, or below an object that is.
    is_shared: bool,
    is_mentioned: bool,
    belongs: bool,
}

impl Found {
    /// Tells the matching what becomes of it, and returns its resets. `saved` is what the game had changed.
    fn note_fate(
        &self,
        matching: &mut Matching<'_>,
        plan: &mut Plan,
        fate: Fate,
        saved: Aspects,
        is_ordered: bool,
    ) -> Aspects {
        match fate {
            Fate::Make => {
                matching.planned.insert(self.guid, plan.handle(self.row));
                if saved.has(Aspects::KEY) {
                    plan.withhold_key(self.row);
                }
                return Aspects::ORDER.only_if(is_ordered);
            }
            Fate::Update(object) => {
                let is_reset = matching.matched.insert(object) && matching.mode == Mode::Load;
                return resets_of(is_ordered, saved).only_if(is_reset);
            }
            Fate::Leave(object) => {
                matching.matched.insert(object);
                matching.untouched.insert(object);
            }
            Fate::Remove(object) => _ = matching.leaving.insert(object),
            Fate::Omit => {}
        }
        Aspects::NONE
    }

    fn facts<H: Host>(&self, stage: &Stage<H>, matching: &Matching<'_>, plan: &Plan) -> Facts {
        let provenance = plan.provenance();
        let is_free = |object| {
            !matching.departing.contains(&object)
                && (self.is_shared || !matching.matched.contains(&object))
        };
        let live = stage.object_of(provenance, self.guid, is_free);
        let is_its_turn = matching.turn.is_due(self.guid, provenance.root_guid);
        let is_out_of_reach = |object: ObjectHandle| {
            let is_revived =
                || self.is_shared && matching.is_revived(stage, object, provenance.scene);
            !is_its_turn
                || (matching.is_outside(stage, object) && !is_revived())
                || (!self.is_mentioned && is_kept_out(stage, object))
        };
        Facts {
            live,
            is_out_of_reach: live.is_some_and(is_out_of_reach),
            belongs: self.belongs,
            is_due: is_its_turn && (self.is_mentioned || is_due(matching, plan, self.row)),
        }
    }
}

/// Whether a missing object that the save does not mention is made. Applying a save to a level brings
/// back only what is below one that it does mention.
fn is_due(matching: &Matching<'_>, plan: &Plan, row: Row) -> bool {
    let parent = plan.entry().parent(row);
    let is_outside = parent.is_some_and(|parent| matching.untouched.contains(&plan.handle(parent)));
    let is_wanted = matching.mode == Mode::Load
        || plan.provenance().scene.is_none()
        || parent.is_some_and(|parent| plan.is_new(parent));
    is_wanted && !is_outside
}

/// What a load sets back of a live object. What the save changes anyway is left to that.
fn resets_of(is_ordered_by_source: bool, changed: Aspects) -> Aspects {
    let resets = Aspects::ALL.without(changed.shared_with(Aspects::FIELDS | Aspects::NAME));
    if changed.has(Aspects::PARENT) {
        return resets.without(Aspects::PARENT | Aspects::SCENE | Aspects::ORDER);
    }
    resets.without(Aspects::ORDER.only_if(!is_ordered_by_source))
}
