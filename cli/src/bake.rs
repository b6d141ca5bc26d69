//! `bake` and `check`, and each bake of `watch`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget};
use scenebake_analysis::{Session, summary};
use scenebake_compiler::watch::{self, Plan};
use scenebake_compiler::{Baked, Code, Config, Diagnostic, Error, mods};

use crate::options::{Format, Input, Output};
use crate::project;
use crate::report::{self, counted};

/// A bake that is over sooner shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// Bakes once and reports. Without `output`, nothing is written.
pub fn run(input: &Input, output: Option<&Output>) -> bool {
    let bake = Baker::new(input, output).bake();
    bake.report(input);
    bake.result.is_ok()
}

/// Bakes the game, and writes its kit.
pub fn write_kit(input: &Input, folder: &Path) -> bool {
    let package = project::package(input.assets(), &input.project);
    match configure(input, package.as_deref()).and_then(|config| mods::write_kit(config, folder)) {
        Ok(files) => {
            report::line(&format!(
                "wrote the kit {}: {}",
                folder.display(),
                counted(files, "file")
            ));
            true
        }
        Err(error) => {
            report::diagnostics(&error.diagnostics, input.message_format);
            false
        }
    }
}

/// Bakes as the flags say, and keeps what it learns for the next bake.
pub struct Baker<'a> {
    input: &'a Input,
    output: Option<&'a Output>,
    /// That of the last bake, if it succeeded. Finding it can take a run of Cargo.
    package: Option<PathBuf>,
    session: Option<Session>,
}

impl<'a> Baker<'a> {
    pub fn new(input: &'a Input, output: Option<&'a Output>) -> Self {
        Self {
            input,
            output,
            package: None,
            session: None,
        }
    }

    /// Reads the settings again, as the manifest may have changed, then bakes and writes.
    pub fn bake(&mut self) -> FinishedBake {
        let start = Instant::now();
        let input = self.input;
        let package = self
            .package
            .take()
            .or_else(|| project::package(input.assets(), &input.project));

        let mut destinations = None;
        let result = configure(input, package.as_deref()).and_then(|config| {
            destinations = self
                .output
                .map(|output| Destinations::new(input, output, &config, package.as_deref()));
            self.bake_and_write(config, destinations.as_ref())
        });

        let roots = roots(input, package.as_deref());
        if result.is_ok() {
            self.package = package;
        }
        FinishedBake {
            result,
            destinations,
            roots,
            duration: start.elapsed(),
        }
    }

    fn bake_and_write(
        &mut self,
        mut config: Config,
        destinations: Option<&Destinations>,
    ) -> Result<Baked, Error> {
        if let Some(destinations) = destinations
            && let Some(cache) = &destinations.cache
        {
            config = config.cache(cache);
        }
        let bar = ProgressBar::hidden();
        if std::io::stderr().is_terminal() && self.input.message_format == Format::Human {
            config = show_progress(config, bar.clone());
        }
        let baked = self.session_with(config).bake();
        bar.finish_and_clear();
        let baked = baked?;

        if let Some(destinations) = destinations
            && let Err(mut error) = destinations.write(&baked)
        {
            // `watch` tries again when one of them changes.
            error.inputs = baked.inputs;
            return Err(error);
        }
        Ok(baked)
    }

    fn session_with(&mut self, config: Config) -> &mut Session {
        let session = match self.session.take() {
            Some(mut session) => {
                session.configure(config);
                session
            }
            None => Session::new(config),
        };
        self.session.insert(session)
    }
}

fn configure(input: &Input, package: Option<&Path>) -> Result<Config, Error> {
    let mut config = project::configure(input.assets(), &input.project, package)?;
    if let Some(name) = &input.name {
        config = config.name(name);
    }
    for glob in &input.only {
        config = config.only(glob);
    }
    // Without the flag, the manifest's setting stands.
    if input.deny_warnings {
        config = config.deny_warnings(true);
    }
    let config = config
        .with_levels(&input.allow, &input.deny)
        .map_err(|message| Diagnostic::new(Code::Settings, message))?;
    project::add_mods(
        config.jobs(input.jobs.unwrap_or(0).into()),
        &input.project,
        package,
    )
}

fn show_progress(config: Config, bar: ProgressBar) -> Config {
    config.on_progress(move |done, total| {
        if bar.is_hidden() && bar.elapsed() > PROGRESS_DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })
}

/// Where a bake starts to read. It does not list those that it could not find.
fn roots(input: &Input, package: Option<&Path>) -> Vec<PathBuf> {
    let mut roots = input.project.components.clone();
    roots.extend(input.assets().map(Path::to_owned));
    if let Some(folder) = package {
        for name in [
            "Cargo.toml",
            "assets",
            "scenebake.schema.ron",
            mods::MANIFEST,
        ] {
            roots.push(folder.join(name));
        }
    }
    roots
}

/// The files that a bake writes.
pub struct Destinations {
    pub pack: PathBuf,
    cache: Option<PathBuf>,
    depfile: Option<PathBuf>,
}

impl Destinations {
    fn new(input: &Input, output: &Output, config: &Config, package: Option<&Path>) -> Self {
        let pack = output
            .output
            .clone()
            .unwrap_or_else(|| config.output_path());
        let cache = match &output.cache {
            _ if input.no_cache => None,
            Some(cache) => Some(cache.clone()),
            None => Some(usual_cache(&pack, package)),
        };
        Self {
            pack,
            cache,
            depfile: output.depfile.clone(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.pack)
            .chain(&self.cache)
            .chain(&self.depfile)
    }

    /// The session has written the cache already.
    fn write(&self, baked: &Baked) -> Result<(), Error> {
        baked.write_pack(&self.pack)?;
        if let Some(depfile) = &self.depfile {
            baked.write_depfile(depfile, &self.pack)?;
        }
        Ok(())
    }
}

fn usual_cache(pack: &Path, package: Option<&Path>) -> PathBuf {
    let name = pack.file_name().unwrap_or_default().to_string_lossy();
    match package.filter(|folder| !project::is_mod(folder)) {
        Some(folder) => folder.join(format!("target/scenebake/{name}.cache")),
        None => pack.with_file_name(format!(".{name}.cache")),
    }
}

/// A bake that has ended, with its pack or its errors.
pub struct FinishedBake {
    result: Result<Baked, Error>,
    /// `None` for a check, or if the settings could not be read.
    destinations: Option<Destinations>,
    roots: Vec<PathBuf>,
    duration: Duration,
}

impl watch::Outcome for FinishedBake {
    fn plan(&self) -> Plan {
        let read = match &self.result {
            Ok(baked) => &baked.inputs,
            Err(error) => &error.inputs,
        };
        let inputs: Vec<_> = read
            .iter()
            .chain(&self.roots)
            .map(PathBuf::as_path)
            .collect();
        let written = self.destinations.iter().flat_map(Destinations::files);
        let outputs: Vec<_> = written.map(PathBuf::as_path).collect();
        Plan::new(&inputs, &outputs)
    }

    fn has_result_of(&self, other: &Self) -> bool {
        self.pack() == other.pack() && self.diagnostics() == other.diagnostics()
    }
}

impl FinishedBake {
    fn pack(&self) -> Option<(&Path, &[u8])> {
        let baked = self.result.as_ref().ok()?;
        Some((&self.destinations.as_ref()?.pack, &baked.pack))
    }

    fn diagnostics(&self) -> &[Diagnostic] {
        match &self.result {
            Ok(baked) => &baked.warnings,
            Err(error) => &error.diagnostics,
        }
    }

    pub fn report(&self, input: &Input) {
        report::diagnostics(self.diagnostics(), input.message_format);
        if input.message_format == Format::Json {
            return;
        }
        match &self.result {
            Ok(baked) => report::line(&self.describe(baked, input)),
            Err(error) => report::line(&format!("error: {}", summary(error))),
        }
    }

    fn describe(&self, baked: &Baked, input: &Input) -> String {
        let verb = match &self.destinations {
            Some(destinations) => format!("baked {}", destinations.pack.display()),
            None => "checked".to_owned(),
        };
        let mut entries = counted(baked.entries, "entry");
        // Even without a cache, `watch` reuses what its session has.
        if baked.reused > 0 && !input.no_cache {
            entries += &format!(" ({} from the cache)", baked.reused);
        }
        let objects = counted(baked.objects as usize, "object");
        let bytes = baked.pack.len();
        let seconds = self.duration.as_secs_f64();
        format!("{verb}: {entries}, {objects}, {bytes} bytes in {seconds:.2} s")
    }
}
