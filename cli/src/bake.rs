//! `bake` and `check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget};
use scenebake_compiler::{Baked, Config, Error};

use crate::options::{Format, Input, Output};
use crate::report;

pub struct Outcome {
    pub succeeded: bool,
    /// What to watch for a reason to bake again.
    pub inputs: Vec<PathBuf>,
}

/// Bakes and reports. Without `output`, nothing is written.
pub fn run(input: &Input, output: Option<&Output>) -> Outcome {
    let (start, package) = (Instant::now(), package(input));
    let result =
        configure(input, package.as_deref()).and_then(|config| bake(config, input, output, package.as_deref()));
    let (diagnostics, inputs, summary) = match &result {
        Ok((baked, verb)) => {
            let Baked { entries, objects, reused, .. } = baked;
            let (cached, seconds) = (
                if *reused > 0 { format!(" ({reused} from the cache)") } else { String::new() },
                start.elapsed().as_secs_f64(),
            );
            (
                &baked.warnings,
                &baked.inputs,
                format!(
                    "{verb}: {entries} entries{cached}, {objects} objects, {} bytes in {seconds:.2} s",
                    baked.pack.len()
                ),
            )
        }
        Err(error) => (
            &error.diagnostics,
            &error.inputs,
            format!("error: {}", error.to_string().lines().last().unwrap_or_default()),
        ),
    };
    diagnostics.iter().for_each(|diagnostic| report::diagnostic(diagnostic, input.message_format));
    if input.message_format != Format::Json {
        report::line(&summary);
    }
    // These may not exist yet.
    let roots = input.assets.iter().chain(&input.components).cloned();
    let settings = package
        .iter()
        .flat_map(|folder| ["Cargo.toml", "assets", "scenebake.schema.ron"].map(|file| folder.join(file)));
    Outcome { succeeded: result.is_ok(), inputs: inputs.iter().cloned().chain(roots).chain(settings).collect() }
}

fn bake(
    mut config: Config,
    input: &Input,
    output: Option<&Output>,
    package: Option<&Path>,
) -> Result<(Baked, String), Error> {
    let bar = ProgressBar::hidden();
    if std::io::stderr().is_terminal() && input.message_format == Format::Human {
        let bar = bar.clone();
        config = config.on_progress(move |done, total| {
            if bar.is_hidden() && bar.elapsed() > Duration::from_millis(300) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
    }
    let path = output.and_then(|output| output.output.clone()).unwrap_or_else(|| config.output_path());
    if let Some(output) = output.filter(|_| !input.no_cache) {
        let file = format!("{}.cache", path.file_name().unwrap_or_default().to_string_lossy());
        let usual = package.map_or_else(
            || path.with_file_name(format!(".{file}")),
            |folder| folder.join("target/scenebake").join(&file),
        );
        config = config.cache(output.cache.clone().unwrap_or(usual));
    }
    let baked = config.bake();
    bar.finish_and_clear();
    let baked = baked?;
    let Some(output) = output else { return Ok((baked, "checked".to_owned())) };
    let keep_inputs = |mut error: Error| {
        error.inputs.clone_from(&baked.inputs);
        error
    };
    baked.write_pack(&path).map_err(keep_inputs)?;
    output.depfile.iter().try_for_each(|depfile| baked.write_depfile(depfile, &path)).map_err(keep_inputs)?;
    Ok((baked, format!("baked {}", path.display())))
}

fn configure(input: &Input, package: Option<&Path>) -> Result<Config, Error> {
    let mut config = package.map_or_else(|| Ok(Config::new("assets")), Config::for_package)?;
    config = input.assets.iter().fold(config, Config::assets);
    config = input.components.iter().fold(config, Config::components);
    config = input.schema.iter().fold(config, Config::schema);
    config = input.name.iter().fold(config, Config::name);
    config = input.only.iter().fold(config, Config::only);
    input.limits.apply(config.limits_mut());
    if input.deny_warnings {
        config = config.deny_warnings(true);
    }
    Ok(config.jobs(input.jobs.unwrap_or(0).into()))
}

/// The folder of the package whose settings count. At a workspace's root, that is its one default member that bakes.
fn package(input: &Input) -> Option<PathBuf> {
    if let Some(manifest) = &input.manifest_path {
        return Some(if manifest.is_dir() { manifest } else { manifest.parent()? }.to_owned());
    } else if input.assets.is_some() && !input.components.is_empty() {
        return None;
    }
    let has = |folder: &Path, text: &str| {
        std::fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|manifest| manifest.contains(text))
    };
    let levels = std::env::current_dir().ok()?.ancestors().count();
    let nearest =
        (0..levels).map(|ups| std::iter::repeat_n("..", ups).collect::<PathBuf>()).find(|folder| has(folder, ""))?;
    let inside = |folder: PathBuf| {
        let entries = std::fs::read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten();
        entries.map(move |entry| folder.join(entry.file_name())).filter(|it| !it.ends_with("target"))
    };
    let members = inside(nearest.clone()).flat_map(|folder| inside(folder.clone()).chain([folder]));
    let bakes = |folder: &PathBuf| {
        has(folder, "metadata.scenebake") || has(folder, "scenebake-compiler") && folder.join("assets").is_dir()
    };
    let manifest = std::fs::read_to_string(nearest.join("Cargo.toml")).ok()?;
    let defaults = manifest.split_once("\ndefault-members").and_then(|(_, rest)| Some(rest.split_once(']')?.0));
    let is_default =
        |folder: &PathBuf| defaults.is_none_or(|list| list.split('"').any(|member| nearest.join(member) == *folder));
    let mut members = members.filter(|_| !manifest.contains("[package]")).filter(bakes).filter(is_default);
    Some(members.next().filter(|_| members.next().is_none()).unwrap_or(nearest.clone()))
}
