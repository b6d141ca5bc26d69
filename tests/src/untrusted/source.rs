//! Documents: each text gives located errors, or a pack that loads.

use scenebake::internal::inspect;
use scenebake::{Error, Pack, World};
use scenebake_analysis::{self as tools, Session, Subject};
use scenebake_compiler::Config;

use super::{LDTK_SAMPLE, SAMPLE, files, tight_limits};
use crate::Project;

/// Bakes the files that [`files`] finds in a text. Returns whether that succeeded.
pub fn bake(text: &str) -> bool {
    let mut files = files(text);
    // The default of `Fuse` panics on purpose.
    files.retain(|(name, text)| is_plain_name(name) && !text.contains("Fuse"));
    files.truncate(8);
    bake_project(&Project::new(&files), text.len())
}

/// Whether a name is short, and stays in the project's folder.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte == b'.';
    name.len() < 40 && !name.starts_with('.') && name.bytes().all(is_plain)
}

/// Bakes the sample with one more document, which is given as a glTF file. Returns whether that
/// succeeded.
pub fn gltf(file: &[u8]) -> bool {
    let project = Project::new(&files(SAMPLE));
    std::fs::write(project.root().join("level.scene.glb"), file).unwrap();
    !file.windows(4).any(|window| window == b"Fuse") && bake_project(&project, file.len())
}

/// The same for a file of a level editor's, which has an extension.
pub fn level(extension: &str, file: &[u8]) -> bool {
    let levels = format!(
        r#"Levels(files: ["level.{extension}", "castle.ldtk"], prefabs: {{"Mob": "mob"}}, cells: {{"rock": "mob"}})"#
    );
    let project = Project::new(&[
        ("all.levels.ron", &levels),
        (
            "castle.ldtk",
            if extension == "ldtk" {
                r#"{"jsonVersion": "1.0.0"}"#
            } else {
                LDTK_SAMPLE
            },
        ),
        ("tiles.png", ""),
        (
            "mob",
            r#"Prefab(params: {"foe": None}, root: (components: [Maybe(Param("foe"))]))"#,
        ),
    ]);
    std::fs::write(project.root().join(format!("level.{extension}")), file).unwrap();
    !file.windows(4).any(|window| window == b"Fuse") && bake_project(&project, file.len())
}

/// Our parser takes all that `ron` does, but for ranges, which no field can hold. Returns whether
/// it took this.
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
        Ok(baked) => {
            assert_loads(baked.pack);
            true
        }
        Err(error) => {
            assert!(error.to_string().contains("the bake failed"));
            for diagnostic in &error.diagnostics {
                let is_limit = diagnostic.message.contains("limit");
                assert!(diagnostic.location.is_some() || is_limit, "{error}");
            }
            false
        }
    }
}

/// They work on any project, and an accepted rename has passed its own check.
fn use_tools(config: &Config) {
    let session = || Session::for_tools(config.clone());
    let entries = tools::inspect(&mut session(), &[]).unwrap().entries;
    let mut outlines = entries.iter().map(|entry| &entry.outline);
    let Some(scene) = outlines.find(|outline| outline.is_scene && !outline.objects.is_empty())
    else {
        return;
    };
    let object = format!("@{}", scene.objects.len() / 2);
    tools::mentions(&mut session(), &scene.entry, Some(&object)).unwrap();
    let subject = [Subject::Name, Subject::Key, Subject::Label][scene.objects.len() % 3];
    let _ = tools::rename_object(&mut session(), subject, &scene.entry, &object, "a");
}

/// A spawn may fail only for what the game has to supply.
fn assert_loads(file: Vec<u8>) {
    let pack = Pack::from_bytes(file).unwrap();
    for entry in pack.entries().filter_map(|name| pack.find(name)) {
        let mut world = World::new();
        world.add_pack(&pack).unwrap();
        inspect::entry(&pack, entry).unwrap();
        match world.spawn(entry) {
            Err(Error::UnknownAsset(why))
                if why.ends_with("it is data") || why.ends_with("it is a mixin") => {}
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
    scenebake_compiler::syntax::parse(text, scenebake::Limits::default().nesting)
        .problems
        .is_empty()
}
