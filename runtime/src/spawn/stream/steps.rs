//! The phases of one stream.

use std::any::Any;
use std::mem::{replace, take};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use super::loading::Status;
use crate::pack::{AssetId, Listed};
use crate::platform::Job;
use crate::spawn::{Decoded, Existing, Labels, Placement, Plan, Surroundings};
use crate::{Error, Host, ObjectHandle, Pack, PrefabRef, Stage};

/// The progress after each phase, roughly by the time that they take in an engine.
const UNPACKED: f32 = 0.1;
const DECODED: f32 = 0.2;
const READY: f32 = 0.95;

pub(crate) struct Stream {
    pack: Pack,
    scene: PrefabRef,
    existing: Existing,
    labels: &'static [&'static str],
    status: Status,
    phase: Phase,
    /// Empty before they are made, and while another thread has them.
    plans: Vec<Plan>,
}

enum Phase {
    Unpacking(Job<Result<(), Error>>),
    Reserving,
    Decoding(Job<Returned>),
    /// Decoding what has assets, and building the objects out of sight.
    Hiding,
    Ready,
    /// Taking all back: to end, or to start again if the load has no outcome.
    Discarding,
    Over,
}

/// The plans come back from another thread after a panic too, as their handles are reserved.
struct Returned {
    plans: Vec<Plan>,
    outcome: Result<(), Error>,
    /// Nobody locks it: a ledger has to be `Sync`, and a panic's payload is not.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// What came of a call of [`Stream::advance`].
pub(super) enum Slice {
    Done,
    Waiting,
    Arrived,
}

impl Stream {
    pub(super) fn new(
        scene: Listed<'_>,
        existing: Existing,
        labels: &'static [&'static str],
        status: Status,
    ) -> Self {
        let (pack, index) = (scene.pack.clone(), scene.index);
        let unpack = move || {
            for entry in pack.file().with_layers(index) {
                pack.listed(entry).entry()?;
            }
            Ok(())
        };
        Self {
            pack: scene.pack.clone(),
            scene: scene.reference(),
            existing,
            labels,
            status,
            phase: Phase::Unpacking(Job::start(unpack)),
            plans: Vec::new(),
        }
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over)
    }

    /// Whether later streams have to wait for this one to appear.
    pub(super) fn is_in_line(&self) -> bool {
        self.status.is_wanted_now()
    }

    /// Does one slice of the work. After a failure, or a panic in the game's code, the next ones
    /// take back what was built.
    pub(super) fn advance<H: Host>(&mut self, stage: &mut Stage<H>, may_arrive: bool) -> Slice {
        match catch_unwind(AssertUnwindSafe(|| self.try_advance(stage, may_arrive))) {
            Ok(Ok(slice)) => slice,
            Ok(Err(error)) => {
                self.status.end(Err(error));
                Slice::Done
            }
            Err(panic) => {
                self.status.end(Err(Error::Cancelled));
                resume_unwind(panic)
            }
        }
    }

    fn try_advance<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        may_arrive: bool,
    ) -> Result<Slice, Error> {
        match &self.phase {
            Phase::Over => return Ok(Slice::Waiting),
            Phase::Decoding(job) if !job.is_finished() => return Ok(Slice::Waiting),
            Phase::Decoding(_) => self.take_decoded()?,
            Phase::Discarding => self.discard(stage)?,
            _ if self.status.has_ended() => self.phase = Phase::Discarding,
            Phase::Unpacking(job) if !job.is_finished() => return Ok(Slice::Waiting),
            Phase::Unpacking(_) => self.plan(stage)?,
            Phase::Reserving => self.reserve(stage),
            Phase::Hiding => self.hide(stage)?,
            Phase::Ready if may_arrive && self.status.try_arriving() => return self.arrive(stage),
            Phase::Ready => return Ok(Slice::Waiting),
        }
        Ok(Slice::Done)
    }

    fn plan<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
        if let Phase::Unpacking(job) = replace(&mut self.phase, Phase::Reserving) {
            job.finish()?;
        }
        self.pack
            .listed(self.scene.index)
            .expect_labels(self.labels)?;
        // A scene change leaves what is persistent, and needs no list of the rest for that.
        let is_leaving = |stage: &Stage<H>, object| {
            self.existing == Existing::Replaced && !stage.outlives_scene(object)
        };
        let mut plans = self.plan_in(stage, &is_leaving)?;
        stage.admit_all(&plans)?;
        for plan in &mut plans {
            plan.start_streaming();
        }
        self.plans = plans;
        self.status.report(UNPACKED, false);
        Ok(())
    }

    fn plan_in<H: Host>(
        &self,
        stage: &mut Stage<H>,
        is_leaving: &dyn Fn(&Stage<H>, ObjectHandle) -> bool,
    ) -> Result<Vec<Plan>, Error> {
        let entries = self.pack.file().with_layers(self.scene.index);
        stage.plan_scenes(
            &self.pack,
            &entries,
            &Placement::default(),
            self.existing,
            is_leaving,
        )
    }

    fn reserve<H: Host>(&mut self, stage: &mut Stage<H>) {
        for plan in &mut self.plans {
            if plan.reserve_more(&mut stage.host) {
                return;
            }
        }
        let mut plans = take(&mut self.plans);
        let build_apart: fn(&mut Plan) = H::build_apart;
        self.phase = Phase::Decoding(Job::start(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                for plan in &mut plans {
                    plan.decode_apart()?;
                    build_apart(plan);
                }
                Ok(())
            }));
            let (outcome, panic) = match outcome {
                Ok(outcome) => (outcome, None),
                Err(panic) => (Ok(()), Some(panic)),
            };
            Returned {
                plans,
                outcome,
                panic: panic.into(),
            }
        }));
    }

    fn take_decoded(&mut self) -> Result<(), Error> {
        let Phase::Decoding(job) = replace(&mut self.phase, Phase::Hiding) else {
            unreachable!("it is called in that phase");
        };
        let returned = job.finish();
        self.plans = returned.plans;
        if let Ok(Some(panic)) = returned.panic.into_inner() {
            resume_unwind(panic);
        }
        returned.outcome
    }

    fn hide<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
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
        let hidden: usize = self.plans.iter().map(Plan::hidden_rows).sum();
        let all: usize = self.plans.iter().map(Plan::row_count).sum();
        let share = (hidden + 1) as f32 / (all + 1) as f32;
        self.status
            .report(DECODED + (READY - DECODED) * share, is_ready);
        Ok(())
    }

    fn arrive<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<Slice, Error> {
        let leaving = stage.leaving_with(self.existing);
        let is_leaving = &|object| leaving.contains(&object);
        if !self.fits_world(stage, is_leaving)? {
            self.status.stop_arriving();
            self.status.report(0.0, false);
            self.phase = Phase::Discarding;
            return Ok(Slice::Done);
        }
        stage.check_keys(self.plans.iter().flat_map(Plan::new_keys), is_leaving)?;
        let surroundings = Surroundings {
            is_leaving,
            ..Surroundings::STABLE
        };
        stage.bind_and_decode(&mut self.plans, surroundings, &mut Decoded::default())?;

        // Nothing can fail from here on.
        self.phase = Phase::Over;
        let plans = take(&mut self.plans);
        let objects: Labels =
            stage.commit_scenes(plans, &self.pack, Placement::default(), self.existing);
        self.status.end(Ok(objects));
        Ok(Slice::Arrived)
    }

    /// Whether a plain load would now make the objects that were built. A hot reload, another load
    /// or the end of a persistent object may have come in between.
    fn fits_world<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        is_leaving: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<bool, Error> {
        if !stage.packs().contains(&self.pack) {
            return Ok(false);
        }
        let due = self.plan_in(stage, &|_, object| is_leaving(object))?;
        let mut fits = due.len() == self.plans.len();
        for (due, built) in due.into_iter().zip(&mut self.plans) {
            fits &= built.is_like(&due);
            built.provenance.scene = due.provenance.scene;
            stage.recycle(due);
        }
        Ok(fits)
    }

    fn discard<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<(), Error> {
        for plan in self.plans.iter_mut().rev() {
            if plan.discard_more(&mut stage.host) {
                return Ok(());
            }
        }
        // Dropping all their values would take a frame.
        let plans = take(&mut self.plans);
        Job::start(move || drop(plans));
        self.phase = Phase::Over;
        if !self.status.has_ended() {
            let scene = stage
                .ledger()
                .packs
                .resolve(AssetId::Reference(self.scene))?;
            scene.expect_scene()?;
            *self = Self::new(scene, self.existing, self.labels, self.status.clone());
        }
        Ok(())
    }
}
