//! `bake` and `check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget};
use scenebake_analysis as tools;
use scenebake_compiler::{Baked, Config, Error};

use crate::options::{Format, Input, Output};
use crate::{project, report};

pub struct Outcome {
    pub succeeded: bool,
    /// What to watch for a reason to bake again.
    pub inputs: Vec<PathBuf>,
}

/// Bakes and reports. Without `output`, nothing is written.
pub fn run(input: &Input, output: Option<&Output>) -> Outcome {
    let (start, package) = (
        Instant::now(),
        project::package(input.assets.as_deref(), &input.project),
    );
    let result = configure(input, package.as_deref())
        .and_then(|config| bake(config, input, output, package.as_deref()));
    let (diagnostics, inputs, summary) = match &result {
        Ok((baked, verb)) => {
            let Baked {
                entries,
                objects,
                reused,
                ..
            } = baked;
            let (cached, seconds) = (
                if *reused > 0 {
                    format!(" ({reused} from the cache)")
                } else {
                    String::new()
                },
                start.elapsed().as_secs_f64(),
            );
            (
                &baked.warnings,
                &baked.inputs,
                format!(
                    "{verb}: {}{cached}, {}, {} bytes in {seconds:.2} s",
                    report::counted(*entries, "entry"),
                    report::counted(*objects as usize, "object"),
                    baked.pack.len()
                ),
            )
        }
        Err(error) => (
            &error.diagnostics,
            &error.inputs,
            format!("error: {}", tools::summary(error)),
        ),
    };
    diagnostics
        .iter()
        .for_each(|diagnostic| report::diagnostic(diagnostic, input.message_format));
    if input.message_format != Format::Json {
        report::line(&summary);
    }
    // These may not exist yet.
    let roots = input
        .assets
        .iter()
        .chain(&input.project.components)
        .cloned();
    let settings = package.iter().flat_map(|folder| {
        ["Cargo.toml", "assets", "scenebake.schema.ron"].map(|file| folder.join(file))
    });
    Outcome {
        succeeded: result.is_ok(),
        inputs: inputs
            .iter()
            .cloned()
            .chain(roots)
            .chain(settings)
            .collect(),
    }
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
    let path = output
        .and_then(|output| output.output.clone())
        .unwrap_or_else(|| config.output_path());
    if let Some(output) = output.filter(|_| !input.no_cache) {
        let file = format!(
            "{}.cache",
            path.file_name().unwrap_or_default().to_string_lossy()
        );
        let usual = package.map_or_else(
            || path.with_file_name(format!(".{file}")),
            |folder| folder.join("target/scenebake").join(&file),
        );
        config = config.cache(output.cache.clone().unwrap_or(usual));
    }
    let baked = config.bake();
    bar.finish_and_clear();
    let baked = baked?;
    let Some(output) = output else {
        return Ok((baked, "checked".to_owned()));
    };
    let keep_inputs = |mut error: Error| {
        error.inputs.clone_from(&baked.inputs);
        error
    };
    baked.write_pack(&path).map_err(keep_inputs)?;
    output
        .depfile
        .iter()
        .try_for_each(|depfile| baked.write_depfile(depfile, &path))
        .map_err(keep_inputs)?;
    Ok((baked, format!("baked {}", path.display())))
}

fn configure(input: &Input, package: Option<&Path>) -> Result<Config, Error> {
    let mut config = project::configure(input.assets.as_deref(), &input.project, package)?;
    config = input.name.iter().fold(config, Config::name);
    config = input.only.iter().fold(config, Config::only);
    if input.deny_warnings {
        config = config.deny_warnings(true);
    }
    Ok(config.jobs(input.jobs.unwrap_or(0).into()))
}
