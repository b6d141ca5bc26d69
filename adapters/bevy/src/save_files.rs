//! Saving to a file and loading one, with one command each. Another thread reads and writes the files,
//! one after the other.

use std::collections::VecDeque;
use std::path::PathBuf;

use bevy_ecs::prelude::*;
use scenebake::internal::Job;
use scenebake::{Error, Report, Save};

use crate::WorldScenes;

/// What came of a command that saves to a file or loads one, or of a scene's return. Losses and errors are logged as well.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub enum SaveMessage {
    /// The file is complete. The report has what the save could not hold.
    Saved(PathBuf, Report),
    /// The file has been loaded. The report has what was not carried over.
    Loaded(PathBuf, Report),
    /// A remembered scene has come back without what this report has.
    Returned(Report),
    /// Neither the file nor the world has changed.
    Failed(PathBuf, Error),
}

/// A file to write a save to, or to read one from.
struct Errand {
    path: PathBuf,
    save: Option<Save>,
}

impl Errand {
    fn run(self) -> Result<Save, Error> {
        match self.save {
            Some(save) => save.write(self.path).map(|()| save),
            None => Save::open(self.path),
        }
    }
}

struct Running {
    path: PathBuf,
    is_load: bool,
    job: Job<Result<Save, Error>>,
}

#[derive(Resource, Default)]
struct Errands {
    running: Option<Running>,
    waiting: VecDeque<Errand>,
}

impl Errands {
    fn start_next(&mut self) {
        if self.running.is_none()
            && let Some(errand) = self.waiting.pop_front()
        {
            let (path, is_load) = (errand.path.clone(), errand.save.is_none());
            self.running = Some(Running {
                path,
                is_load,
                job: Job::start(move || errand.run()),
            });
        }
    }
}

/// A game often saves in its last frame.
impl Drop for Errands {
    fn drop(&mut self) {
        self.waiting.retain(|errand| errand.save.is_some());
        while let Some(running) = self.running.take() {
            if let Err(error) = running.job.finish() {
                log::error!("scenebake: {error}");
            }
            self.start_next();
        }
    }
}

fn add_errand(world: &mut World, errand: Errand) {
    let mut errands = world.get_resource_or_init::<Errands>();
    errands.waiting.push_back(errand);
    errands.start_next();
}

pub(crate) fn write(world: &mut World, path: PathBuf, save: Result<Save, Error>) {
    match save {
        Ok(save) => add_errand(
            world,
            Errand {
                path,
                save: Some(save),
            },
        ),
        Err(error) => tell(world, SaveMessage::Failed(path, error)),
    }
}

pub(crate) fn read(world: &mut World, path: PathBuf) {
    add_errand(world, Errand { path, save: None });
}

/// The plugin's system.
pub(crate) fn finish_errands(world: &mut World) {
    while let Some(mut errands) = world.get_resource_mut::<Errands>()
        && let Some(Running { path, is_load, job }) =
            errands.running.take_if(|running| running.job.is_finished())
    {
        errands.start_next();
        let message = match job.finish() {
            Ok(save) if is_load => match world.scenes_mut().load(&save) {
                Ok(report) => SaveMessage::Loaded(path, report),
                Err(error) => SaveMessage::Failed(path, error),
            },
            Ok(save) => SaveMessage::Saved(path, save.report()),
            Err(error) => SaveMessage::Failed(path, error),
        };
        tell(world, message);
    }
}

/// The plugin's system.
pub(crate) fn report_returns(world: &mut World) {
    let report = world.scenes_mut().take_return_report();
    if !report.is_empty() {
        tell(world, SaveMessage::Returned(report));
    }
}

fn tell(world: &mut World, message: SaveMessage) {
    match &message {
        SaveMessage::Saved(path, report) | SaveMessage::Loaded(path, report) => {
            for loss in &report.losses {
                log::warn!("scenebake: {}: {loss}", path.display());
            }
        }
        SaveMessage::Returned(report) => {
            for loss in &report.losses {
                log::warn!("scenebake: {loss}");
            }
        }
        SaveMessage::Failed(_, error) => log::error!("scenebake: {error}"),
    }
    world.write_message(message);
}
