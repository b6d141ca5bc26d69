//! Documents: each text gives located errors, or a pack that loads.

use scenebake::internal::inspect;
use scenebake::{Error, Pack, World};

use scenebake_analysis::{self as tools, Session, Subject};
use scenebake_compiler::Config;

use super::{SAMPLE, files, tight_limits};
use crate::Project;

/// Bakes the files that [`files`] finds in a text. Returns whether that succeeded.
pub fn bake(text: &str) -> bool {
    let is_plain = |name: &str| {
        name.len() < 40 && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'.')
    };
    // The default of `Fuse` panics on purpose.
    let is_usable = |(name, text): &(&str, &str)| {
        is_plain(name) && !name.starts_with('.') && !text.contains("Fuse")
    };
    let project = Project::new(
        &files(text)
            .into_iter()
            .filter(is_usable)
            .take(8)
            .collect::<Vec<_>>(),
    );
    bake_project(&project, text.len())
}

/// Bakes the sample with one more document, which is given as a glTF file. Returns whether that succeeded.
pub fn gltf(file: &[u8]) -> bool {
    let project = Project::new(&files(SAMPLE));
    std::fs::write(project.root().join("level.scene.glb"), file).unwrap();
    !file.windows(4).any(|it| it == b"Fuse") && bake_project(&project, file.len())
}

/// Our parser takes all that `ron` does, but for ranges, which no field can hold. Returns whether it took this.
pub fn parse(text: &str) -> bool {
    let is_ours = is_well_formed(text);
    assert!(
        is_ours || text.contains("..") || ron::from_str::<ron::Value>(text).is_err(),
        "only `ron` accepts {text:?}"
    );
    is_ours
}

fn bake_project(project: &Project, input_length: usize) -> bool {
    let mut config = project.config().jobs(1).generate_code(true);
    *config.limits_mut() = tight_limits();
    // The tools bake four times, which would leave a fuzzer few runs.
    if input_length.is_multiple_of(4) {
        use_tools(&config);
    }
    match config.bake() {
        Ok(baked) => assert_loads(baked.pack),
        Err(error) => {
            assert!(error.to_string().contains("the bake failed"));
            assert!(
                error
                    .diagnostics
                    .iter()
                    .all(|it| it.location.is_some() || it.message.contains("limit")),
                "{error}"
            );
            return false;
        }
    }
    true
}

/// They work on any project, and an accepted rename has passed its own check.
fn use_tools(config: &Config) {
    let entries = tools::inspect(&mut Session::for_tools(config.clone()), &[])
        .unwrap()
        .entries;
    if let Some(outline) = entries
        .iter()
        .map(|it| &it.outline)
        .find(|it| it.is_scene && !it.objects.is_empty())
    {
        let object = format!("@{}", outline.objects.len() / 2);
        tools::mentions(
            &mut Session::for_tools(config.clone()),
            &outline.entry,
            Some(&object),
        )
        .unwrap();
        let subject = [Subject::Name, Subject::Key, Subject::Label][outline.objects.len() % 3];
        let _ = tools::rename_object(
            &mut Session::for_tools(config.clone()),
            subject,
            &outline.entry,
            &object,
            "a",
        );
    }
}

/// A spawn may fail only for what the game has to supply.
fn assert_loads(file: Vec<u8>) {
    let pack = Pack::from_bytes(file).unwrap();
    for entry in pack.entries().filter_map(|name| pack.find(name)) {
        let mut world = World::new();
        world.add_pack(&pack).unwrap();
        inspect::entry(&pack, entry).unwrap();
        match world.spawn(entry) {
            Ok(_) => assert!(world.load(&world.save().unwrap()).unwrap().is_empty()),
            Err(error) => assert!(
                matches!(error, Error::Argument { .. } | Error::Unresolved { .. }),
                "{error}"
            ),
        }
    }
}

/// Whether our parser takes a text for RON.
fn is_well_formed(text: &str) -> bool {
    let mut problems = scenebake_compiler::diagnostics::Problems::default();
    let nesting = scenebake::Limits::default().nesting;
    scenebake_compiler::syntax::parse(text, 0, nesting, &mut problems).is_some()
        && !problems.has_errors()
}
