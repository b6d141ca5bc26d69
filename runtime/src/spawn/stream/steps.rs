//! The phases of one stream.

use std::any::Any;
use std::mem::{replace, take};
use std::sync::{Arc, Mutex, PoisonError};

use scopeguard::{ScopeGuard, guard};

use super::ahead::StreamedPlan;
use super::loading::Status;
use crate::pack::{AssetId, Listed};
use crate::platform::{Budget, Job};
use crate::spawn::commit::admit_all;
use crate::spawn::commit::bind_and_decode;
use crate::spawn::commit::recycle;
use crate::spawn::scenes::commit_scenes;
use crate::spawn::scenes::leaving_with;
use crate::spawn::scenes::outlives_scene;
use crate::spawn::scenes::plan_scenes;
use crate::spawn::{Decoded, Existing, Labels, Placement, Plan, SceneLoad, Surroundings};
use crate::{Error, Host, ObjectHandle, PrefabRef, Stage};

/// The progress after each phase, roughly by the time that they take in an engine.
const UNPACKED: f32 = 0.1;
const DECODED: f32 = 0.2;
const READY: f32 = 0.95;

/// The streams of one world, oldest first. A ledger is the same type for every host, so it holds
/// them as `Any`.
#[derive(Default)]
pub(crate) struct Streams(Vec<Box<dyn Any + Send + Sync>>);

impl Streams {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push<H: Host>(&mut self, stream: Stream<H::Built>) {
        self.0.push(Box::new(stream));
    }

    pub(super) fn iter_mut<H: Host>(&mut self) -> impl Iterator<Item = &mut Stream<H::Built>> {
        let all = self.0.iter_mut();
        all.map(|stream| {
            stream
                .downcast_mut()
                .expect("a ledger has one kind of host")
        })
    }

    /// Drops those that are over, and puts the others before `later`.
    pub(super) fn go_before<H: Host>(mut self, later: &mut Self) {
        self.0.retain(|stream| {
            let stream = stream.downcast_ref::<Stream<H::Built>>();
            stream.is_some_and(|stream| !matches!(stream.phase, Phase::Over))
        });
        later.0.splice(..0, self.0);
    }
}

/// Brings a streamed scene: as it is remembered, or else by the function that it is given, which
/// commits what was built. That gives `None` if the stream has to start again.
pub(crate) type LastStep<H> = fn(
    &mut Stage<H>,
    &SceneLoad,
    &mut dyn FnMut(&mut Stage<H>) -> Result<Option<Labels>, Error>,
) -> Result<Option<Labels>, Error>;

pub(super) struct Stream<Built> {
    load: Arc<SceneLoad>,
    scene: PrefabRef,
    labels: &'static [&'static str],
    status: Status,
    phase: Phase<Built>,
    /// Whether it does without other threads, for which it would wait longer than the work takes.
    is_small: bool,
    /// Empty before they are made, and while another thread has them.
    plans: Vec<StreamedPlan<Built>>,
}

enum Phase<Built> {
    /// A small scene has no job.
    Unpacking(Option<Job<Result<(), Error>>>),
    Reserving,
    /// The plans are shared so that they come back after a panic too, as their handles are reserved.
    Decoding(Job<Result<(), Error>>, Arc<Mutex<Vec<StreamedPlan<Built>>>>),
    /// Decoding what is left, and building the objects out of sight.
    Hiding,
    Ready,
    /// Taking all back: to end, or to start again if the load has no outcome.
    Discarding,
    Over,
}

/// What came of a call of [`Stream::advance`].
pub(super) enum Slice {
    Done,
    Waiting,
}

impl<Built: Default + Send + Sync + 'static> Stream<Built> {
    pub fn new(
        scene: Listed<'_>,
        existing: Existing,
        labels: &'static [&'static str],
        status: Status,
    ) -> Self {
        let pack = scene.pack.clone();
        let entries = pack.file().with_layers(scene.index);
        let is_small = entries.iter().all(|&entry| pack.file().is_small(entry));
        let load = Arc::new(SceneLoad {
            pack,
            entries,
            placement: Placement::default(),
            existing,
        });
        let shared = load.clone();
        let unpack = move || {
            for &entry in &shared.entries {
                shared.pack.listed(entry).entry()?;
            }
            Ok(())
        };
        Self {
            load,
            scene: scene.reference(),
            labels,
            status,
            phase: Phase::Unpacking((!is_small).then(|| Job::start(unpack))),
            is_small,
            plans: Vec::new(),
        }
    }

    /// Whether later streams have to wait for this one to appear.
    pub fn is_in_line(&self) -> bool {
        self.status.is_wanted_now()
    }

    pub fn cancel(&self) {
        self.status.fail(Error::Cancelled);
    }

    /// Does one slice of the work. After a failure, or a panic in the game's code, the next ones
    /// take back what was built.
    pub fn advance<H: Host<Built = Built>>(
        &mut self,
        stage: &mut Stage<H>,
        budget: &Budget,
        last_step: LastStep<H>,
    ) -> Slice {
        let mut stream = guard(self, |stream| stream.status.end(Err(Error::Cancelled)));
        let outcome = stream.try_advance(stage, budget, last_step);
        let stream = ScopeGuard::into_inner(stream);
        outcome.unwrap_or_else(|error| {
            stream.status.end(Err(error));
            Slice::Done
        })
    }

    fn try_advance<H: Host<Built = Built>>(
        &mut self,
        stage: &mut Stage<H>,
        budget: &Budget,
        last_step: LastStep<H>,
    ) -> Result<Slice, Error> {
        match &self.phase {
            Phase::Over => return Ok(Slice::Waiting),
            Phase::Decoding(job, _) if !job.is_finished() => return Ok(Slice::Waiting),
            Phase::Decoding(..) => self.take_decoded()?,
            Phase::Discarding => self.discard(stage)?,
            _ if self.status.has_ended() => self.phase = Phase::Discarding,
            Phase::Unpacking(Some(job)) if !job.is_finished() => return Ok(Slice::Waiting),
            Phase::Unpacking(_) => self.plan(stage)?,
            Phase::Reserving => self.reserve(stage),
            Phase::Hiding => self.hide(stage)?,
            Phase::Ready if self.fits(stage, budget) && self.status.try_arriving() => {
                self.arrive(stage, last_step)?;
            }
            Phase::Ready => return Ok(Slice::Waiting),
        }
        Ok(Slice::Done)
    }

    /// Whether its last step can be taken in what is left of a call.
    fn fits<H: Host>(&self, stage: &Stage<H>, budget: &Budget) -> bool {
        let entries = self.load.entries.iter();
        let entries = entries.filter_map(|&entry| self.load.pack.listed(entry).entry().ok());
        let mut objects = entries.map(|entry| entry.rows().len()).sum();
        if self.load.existing == Existing::Replaced {
            objects += stage.ledger().known();
        }
        budget.has_room_for(objects)
    }

    fn row_count(&self) -> usize {
        let counts = self.plans.iter().map(|streamed| streamed.plan.row_count());
        counts.sum()
    }

    fn plan<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
        if let Phase::Unpacking(Some(job)) = replace(&mut self.phase, Phase::Reserving) {
            job.finish()?;
        }
        let load = &*self.load;
        load.pack
            .listed(self.scene.index)
            .expect_labels(self.labels)?;
        self.status.report(UNPACKED, false);
        // Which objects a remembered scene has is decided in its last step, so nothing is built ahead.
        let ledger = stage.ledger();
        let is_remembered = |&entry| {
            ledger
                .memory
                .has(&ledger.packs, load.pack.file().reference(entry))
        };
        if load.entries.iter().any(is_remembered) {
            self.phase = Phase::Hiding;
            return Ok(());
        }

        // A scene change leaves what is persistent, and needs no list of the rest for that.
        let is_leaving = |stage: &Stage<H>, object| {
            load.existing == Existing::Replaced && !outlives_scene(stage, object)
        };
        let plans = plan_scenes(stage, load, &is_leaving)?;
        admit_all(stage, &plans)?;
        self.plans = plans.into_iter().map(StreamedPlan::new).collect();
        Ok(())
    }

    fn reserve<H: Host<Built = Built>>(&mut self, stage: &mut Stage<H>) {
        for plan in &mut self.plans {
            if plan.reserve_more(&mut stage.host) {
                return;
            }
        }
        if self.is_small {
            self.phase = Phase::Hiding;
            return;
        }
        let plans = Arc::new(Mutex::new(take(&mut self.plans)));
        let lent = plans.clone();
        let build: fn(&mut Plan, &mut Built) = H::build_apart;
        let job = Job::start(move || {
            for plan in &mut *lent.lock().unwrap_or_else(PoisonError::into_inner) {
                plan.build_apart(build)?;
            }
            Ok(())
        });
        self.phase = Phase::Decoding(job, plans);
    }

    fn take_decoded(&mut self) -> Result<(), Error> {
        let Phase::Decoding(job, plans) = replace(&mut self.phase, Phase::Hiding) else {
            unreachable!("it is called in that phase");
        };
        self.plans = take(&mut *plans.lock().unwrap_or_else(PoisonError::into_inner));
        job.finish()
    }

    fn hide<H: Host<Built = Built>>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
        let host = &mut stage.host;
        let mut is_ready = true;
        for plan in &mut self.plans {
            if plan.decode_more(host)? || plan.hide_more(host) {
                is_ready = false;
                break;
            }
        }
        if is_ready {
            self.phase = Phase::Ready;
        }
        let hidden: usize = self.plans.iter().map(|plan| plan.hidden).sum();
        let share = (hidden + 1) as f32 / (self.row_count() + 1) as f32;
        self.status
            .report(DECODED + (READY - DECODED) * share, is_ready);
        Ok(())
    }

    fn arrive<H: Host<Built = Built>>(
        &mut self,
        stage: &mut Stage<H>,
        last_step: LastStep<H>,
    ) -> Result<(), Error> {
        let mut arrived = None;
        // A hot reload may have replaced the pack.
        if stage.packs().contains(&self.load.pack) {
            let load = self.load.clone();
            arrived = last_step(stage, &load, &mut |stage| self.commit(stage))?;
        }
        if let Some(objects) = arrived {
            self.status.end(Ok(objects));
        } else {
            self.status.stop_arriving();
            self.status.report(0.0, false);
        }
        // A scene that has been remembered meanwhile has come without what was built.
        let is_over = self.status.has_ended() && self.plans.is_empty();
        self.phase = if is_over {
            Phase::Over
        } else {
            Phase::Discarding
        };
        Ok(())
    }

    /// Makes what was built appear, if it still fits the world.
    fn commit<H: Host<Built = Built>>(
        &mut self,
        stage: &mut Stage<H>,
    ) -> Result<Option<Labels>, Error> {
        let leaving = leaving_with(stage, self.load.existing);
        let is_leaving = &|object| leaving.contains(&object);
        if !self.fits_world(stage, is_leaving)? {
            return Ok(None);
        }

        // Until nothing can fail, the plans go back to be discarded if something does.
        let (plans, built): (Vec<_>, Vec<_>) = take(&mut self.plans)
            .into_iter()
            .map(|streamed| (streamed.plan, streamed.built))
            .unzip();
        let mut binding = guard((plans, built), |(plans, built)| {
            let pairs = plans.into_iter().zip(built);
            self.plans = pairs.map(StreamedPlan::ready).collect();
        });
        let (plans, _) = &mut *binding;
        stage.check_keys(plans.iter().flat_map(Plan::new_keys), is_leaving)?;
        let surroundings = Surroundings {
            is_leaving,
            ..Surroundings::STABLE
        };
        bind_and_decode(stage, plans, surroundings, &mut Decoded::default())?;
        let (plans, mut built) = ScopeGuard::into_inner(binding);

        self.phase = Phase::Over;
        Ok(Some(commit_scenes(stage, plans, &mut built, &self.load)))
    }

    /// Whether a plain load would now make the objects that were built. Another load
    /// or the end of a persistent object may have come in between.
    fn fits_world<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        is_leaving: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<bool, Error> {
        let due = plan_scenes(stage, &self.load, &|_, object| is_leaving(object))?;
        let mut fits = due.len() == self.plans.len();
        for (due, streamed) in due.into_iter().zip(&mut self.plans) {
            fits &= streamed.is_like(&due);
            streamed.plan.provenance.scene = due.provenance.scene;
            recycle(stage, due);
        }
        Ok(fits)
    }

    fn discard<H: Host<Built = Built>>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
        for plan in self.plans.iter_mut().rev() {
            if plan.discard_more(&mut stage.host) {
                return Ok(());
            }
        }
        let plans = take(&mut self.plans);
        if !self.is_small {
            // Dropping all their values would take a frame.
            Job::start(move || drop(plans));
        }
        self.phase = Phase::Over;
        if !self.status.has_ended() {
            let scene = stage
                .ledger()
                .packs
                .resolve(AssetId::Reference(self.scene))?;
            scene.expect_scene()?;
            *self = Self::new(scene, self.load.existing, self.labels, self.status.clone());
        }
        Ok(())
    }
}
