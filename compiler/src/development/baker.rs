//! The bakes of a running game.

use std::path::{Path, PathBuf};

use scenebake_core::codec::decode;

use super::{Handover, hash_of};
use crate::diagnostics::{Diagnostic, screenful};
use crate::session::Session;
use crate::watch::{self, Plan};
use crate::{Baked, Error, Limits};

/// What a game hears from its bakes.
pub enum News {
    Pack(Vec<u8>, Limits),
    Warning(String),
    Error(String),
}

/// Bakes now, and from then on in another thread whenever a source is saved.
///
/// If the first bake fails, the news are of the last good pack since the build, if there is one.
pub fn start(handover: &[u8], tell: impl Fn(News) + Send + 'static) {
    let Handover {
        code_hash,
        last_pack,
        config,
    } = decode(handover).expect("a compiler of this version has encoded it");
    let mut reporter = Reporter {
        code_hash,
        current_code: None,
        last_pack,
        limits: config.limits,
        tell,
    };

    let mut session = Session::new(config);
    let mut bake = move || LastBake {
        result: session.bake(),
        assets: session.config().assets.clone(),
    };
    let first = bake();
    reporter.report(&first);
    if first.result.is_err()
        && let Ok(pack) = std::fs::read(&reporter.last_pack)
    {
        (reporter.tell)(News::Pack(pack, reporter.limits));
    }
    std::thread::spawn(move || {
        let failure = watch::follow(first, bake, |outcome| reporter.report(outcome));
        (reporter.tell)(News::Error(failure));
    });
}

struct LastBake {
    result: Result<Baked, Error>,
    /// A bake does not list the folder if it is missing.
    assets: PathBuf,
}

impl LastBake {
    fn product(&self) -> (Option<&[u8]>, &[Diagnostic]) {
        match &self.result {
            Ok(baked) => (Some(&baked.pack), &baked.warnings),
            Err(error) => (None, &error.diagnostics),
        }
    }
}

impl watch::Outcome for LastBake {
    fn plan(&self) -> Plan {
        let read = match &self.result {
            Ok(baked) => &baked.inputs,
            Err(error) => &error.inputs,
        };
        let mut inputs: Vec<&Path> = read.iter().map(PathBuf::as_path).collect();
        inputs.push(&self.assets);
        Plan::new(&inputs, &[])
    }

    fn has_result_of(&self, other: &Self) -> bool {
        self.product() == other.product()
    }
}

struct Reporter<Tell> {
    code_hash: u128,
    /// The last code that was found to have that hash, as comparing is quicker than hashing.
    current_code: Option<String>,
    last_pack: PathBuf,
    limits: Limits,
    tell: Tell,
}

impl<Tell: Fn(News)> Reporter<Tell> {
    fn report(&mut self, outcome: &LastBake) {
        let tell = &self.tell;
        let baked = match &outcome.result {
            Ok(baked) => baked,
            Err(error) => {
                return tell(News::Error(format!("{error}; the last good pack stays")));
            }
        };

        let (shown, rest) = screenful(&baked.warnings);
        for warning in shown.iter().map(ToString::to_string).chain(rest) {
            tell(News::Warning(warning));
        }
        if baked.code != self.current_code {
            if baked.code.as_deref().map(hash_of) == Some(self.code_hash) {
                self.current_code.clone_from(&baked.code);
            } else {
                tell(News::Warning(STALE_CODE.to_owned()));
            }
        }
        tell(News::Pack(baked.pack.clone(), self.limits));
        if let Err(error) = baked.write_pack(&self.last_pack) {
            tell(News::Warning(error.to_string()));
        }
    }
}

const STALE_CODE: &str = "the generated code is stale, as a document, an id or a parameter has come \
    or gone; it follows at the next build after a Rust file is saved";
