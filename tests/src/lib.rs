//! What the end-to-end tests share, and the manual's examples as doctests.

pub mod components;
pub mod dumped;
pub mod levels;
mod snapshot;
pub mod untrusted;

use std::path::{Path, PathBuf};

use scenebake::{Host, ObjectHandle, Pack, Report, Stage, View, World};
use scenebake_compiler::{Config, Diagnostic};

pub use snapshot::{Snapshot, snapshot};

scenebake::include_assets!(pub assets);

#[cfg(doctest)]
#[doc = concat!(include_str!("../../docs/runtime.md"), include_str!("../../docs/saves.md"), include_str!("../../docs/derive.md"), include_str!("../../docs/build.md"))]
#[doc = concat!(include_str!("../../docs/bevy.md"), include_str!("../../docs/hecs.md"), include_str!("../../docs/streaming.md"))]
#[doc = concat!(include_str!("../../docs/data.md"), include_str!("../../docs/composition.md"), include_str!("../../docs/levels.md"))]
#[doc = include_str!("../../docs/guarantees.md")]
struct Manual;

/// The manual's examples that use a game's generated `assets`. A doctest can get that module only by
/// importing this package, which a reader does not have. So the pages mark those examples `ignore`,
/// and they run here. The first test checks that each is here word for word.
///
/// ```
/// let package = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
/// let source = std::fs::read_to_string(package.join("src/lib.rs")).unwrap();
/// let copies = source.replace("/// ", "").replace("///", "");
/// for file in std::fs::read_dir(package.join("../docs")).unwrap() {
///     let path = file.unwrap().path();
///     if path.extension().is_none_or(|extension| extension != "md") {
///         continue;
///     }
///     let page = std::fs::read_to_string(&path).unwrap();
///     for rest in page.split("```rust,ignore\n").skip(1) {
///         let (example, _) = rest.split_once("```").unwrap();
///         assert!(copies.contains(example), "copy from {path:?}:\n{example}");
///     }
/// }
/// ```
///
/// From `docs/runtime.md`:
///
/// ```
/// # use scenebake_tests::{assets, components::Aim};
/// use scenebake::{glam::Vec3, prelude::*};
///
/// let mut world = World::new();
/// world.add_pack(&assets::pack()?)?;
/// let yard = world.load_scene(assets::scenes::YARD)?;
///
/// // A generated constant has typed arguments. `args` takes the required ones, here the team.
/// let turret = world.spawn_at(assets::prefabs::TURRET.args(2).target(yard.hero), Vec3::X)?;
///
/// // The result of a spawn has a field for each label, such as `hero` and `muzzle`.
/// assert_eq!(world.get::<Aim>(turret.root()).map(|aim| aim.muzzle), Some(turret.muzzle));
///
/// // You can also spawn an asset name or a `PrefabRef`. The spawn then checks the arguments.
/// world.spawn_at("prefabs/turret".with("team", 1), Placement::under(yard.hero))?;
///
/// // Objects can be found by path and by name.
/// assert_eq!(world.search(turret.root(), "head/muzzle")?, Some(turret.muzzle));
/// assert_eq!(world.named("head").from(turret.muzzle).find(), world.parent(turret.muzzle));
///
/// // A member knows its instance, and the instance knows its arguments.
/// let instance = world.instance(turret.muzzle).expect("the muzzle is a member");
/// assert_eq!(instance.property::<i32>("team")?, Some(2));
/// assert_eq!(instance.group().property::<i32>("cost")?, Some(150));
/// world.despawn_instance(instance.id())?;
///
/// // The hero is persistent, so his handle outlives the scene.
/// world.change_scene(assets::scenes::CELLAR)?;
/// assert_eq!(world.by_key("player"), Some(yard.hero));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// From `docs/runtime.md`:
///
/// ```
/// # use scenebake_tests::components::{Aim, Health};
/// use scenebake::prelude::*;
///
/// fn shoot(world: &mut World) -> Result<(), scenebake::Error> {
///     world.try_update(|world, _turret, aim: &mut Aim| {
///         let Some(target) = aim.target else { return Ok(()) };
///         let Some(health) = world.get_mut::<Health>(target) else { return Ok(()) };
///         health.hp -= 1;
///         if health.hp <= 0 { world.mark_for_deletion(target) } else { Ok(()) }
///     })?;
///     world.end_update(); // despawns the objects that were marked
///     Ok(())
/// }
/// ```
///
/// From `docs/saves.md`:
///
/// ```
/// # use scenebake_tests::{assets, components::Health};
/// use scenebake::{Save, prelude::*};
///
/// let mut world = World::new();
/// world.add_pack(&assets::pack()?)?;
/// let yard = world.load_scene(assets::scenes::YARD)?;
/// world.get_mut::<Health>(yard.hero).expect("the hero has health").hp = 42;
/// let bytes = world.save_changes()?.as_bytes().to_vec();
///
/// let mut later = World::new();
/// later.add_pack(&assets::pack()?)?;
/// let report = later.load(&Save::from_bytes(bytes)?)?; // this loads the yard too
/// assert!(report.is_empty(), "{report}");
/// assert_eq!(later.iter::<Health>().next().map(|(_, health)| health.hp), Some(42));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// From `docs/saves.md`:
///
/// ```
/// # use scenebake_tests::assets;
/// use scenebake::prelude::*;
///
/// let mut world = World::new();
/// world.add_pack(&assets::pack()?)?;
/// world.remember_scenes();
/// world.load_scene(assets::scenes::YARD)?;
/// world.despawn(world.named("Crate").find().expect("the yard has a crate"))?;
///
/// world.change_scene(assets::scenes::CELLAR)?;
/// let campaign = world.save_changes()?; // this save includes the yard
/// world.change_scene(assets::scenes::YARD)?;
/// assert_eq!(world.named("Crate").find(), None); // the crate is still gone
///
/// // The save goes back to the cellar, and still remembers the yard.
/// assert!(world.load(&campaign)?.is_empty());
/// assert!(world.is_remembered(assets::scenes::YARD));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// From `docs/streaming.md`:
///
/// ```
/// # use scenebake_tests::assets;
/// use std::time::Duration;
///
/// use scenebake::prelude::*;
///
/// let mut world = World::new();
/// world.add_pack(&assets::pack()?)?;
/// let loading = world.stream_scene(assets::scenes::YARD)?;
/// let yard = loop {
///     // Do this once in each frame.
///     world.stream(Duration::from_millis(2));
///     match loading.outcome() {
///         Some(outcome) => break outcome?,
///         None => assert!(world.is_empty() && loading.progress() < 1.0),
///     }
/// };
/// assert_eq!(world.by_key("player"), Some(yard.hero));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// From `docs/bevy.md`:
///
/// ```
/// # use scenebake_tests::assets;
/// use bevy::prelude::*;
/// use scenebake::{ObjectHandle, SceneComponent}; // Import it by name, because Bevy's prelude has a `SceneComponent` too.
/// use scenebake_bevy::{CommandsScenes, ScenebakePlugin, WorldScenes};
///
/// #[derive(Component, SceneComponent)]
/// struct Follow {
///     #[entities] // This lets Bevy's own cloning map the handle.
///     leader: ObjectHandle,
///     camera: Entity,
/// }
///
/// let mut app = App::new();
/// app.add_plugins(ScenebakePlugin::default().with_pack(assets::pack()?));
/// app.add_systems(Startup, |mut commands: Commands| commands.spawn_baked(assets::scenes::YARD));
/// app.update();
///
/// let turret = app.world_mut().scenes_mut().spawn(assets::prefabs::TURRET.args(1))?;
/// let muzzle: Entity = turret.muzzle.into();
/// assert_eq!(app.world().get::<Name>(muzzle).map(Name::as_str), Some("muzzle"));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// From `docs/bevy.md`:
///
/// ```
/// # use scenebake_tests::{assets, components::Health};
/// use bevy::prelude::*;
/// use scenebake_bevy::{CommandsScenes, Scenes};
///
/// fn wave(mut commands: Commands, scenes: Scenes, mut health: Query<&mut Health>) -> Result {
///     let player = scenes.by_key("player").ok_or("there is no player")?;
///     health.get_mut(player)?.hp += 10;
///     let turret = assets::prefabs::TURRET.args(2).range(7.0);
///     let root: Entity = commands.spawn_prefab(turret).insert(Transform::from_xyz(1.0, 0.0, 0.0)).id();
///     Ok(())
/// }
///
/// App::new().add_systems(Update, wave);
/// ```
///
/// From `docs/hecs.md`:
///
/// ```
/// # use scenebake_tests::{assets, components::Aim};
/// use scenebake_hecs::{Name, Scenes};
///
/// let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
/// scenes.on(&mut world).add_pack(&assets::pack()?)?;
/// let turret = scenes.on(&mut world).spawn(assets::prefabs::TURRET.args(1).range(5.0))?;
///
/// for (name, aim) in world.query_mut::<(&Name, &Aim)>() {
///     assert_eq!((&*name.0, aim.muzzle), ("Turret", turret.muzzle));
/// }
/// assert_eq!(scenes.view(&world).named("muzzle").find(), Some(turret.muzzle));
/// # Ok::<(), scenebake::Error>(())
/// ```
#[cfg(doctest)]
struct ManualWithAssets;

/// An asset folder that is removed when it is dropped.
pub struct Project(tempfile::TempDir);

impl Project {
    /// Each pair is a file's name and text. A name without a dot gets the extension that its text
    /// asks for.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Adds or replaces a file.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let extension = if name.contains('.') {
            ""
        } else if text.contains("Scene(") {
            ".scene.ron"
        } else {
            ".prefab.ron"
        };
        let path = self.root().join(format!("{name}{extension}"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    /// Bakes it with the tests' components.
    pub fn config(&self) -> Config {
        Config::new(self.root())
            .components(concat!(env!("CARGO_MANIFEST_DIR"), "/src/components.rs"))
    }

    /// Its pack.
    pub fn pack(&self) -> Pack {
        Pack::from_bytes(self.config().bake().unwrap().pack).unwrap()
    }

    /// Its errors and warnings.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match self.config().bake() {
            Ok(baked) => baked.warnings,
            Err(error) => error.diagnostics,
        }
    }
}

/// The pack of some documents.
pub fn bake(files: &[(&str, &str)]) -> Pack {
    Project::new(files).pack()
}

/// A world with a pack, in which the entry `main` is spawned if there is one.
pub fn world_of(pack: &Pack) -> World {
    let mut world = World::new();
    start(&mut world, pack);
    world
}

/// Like [`world_of`], for any world.
pub fn start<H: Host>(stage: &mut Stage<H>, pack: &Pack) {
    stage.add_pack(pack).unwrap();
    if let Some(main) = pack.find("main") {
        stage.spawn(main).unwrap();
    }
}

/// The object at a path from the top.
pub fn at<H: View>(stage: &Stage<H>, path: &str) -> ObjectHandle {
    stage
        .search(None, path)
        .unwrap()
        .unwrap_or_else(|| panic!("nothing is at {path}"))
}

/// The hierarchy as text, such as `a(b c) d`.
pub fn outline<H: View>(stage: &Stage<H>) -> String {
    outline_of(stage, stage.roots())
}

fn outline_of<H: View>(stage: &Stage<H>, siblings: Vec<ObjectHandle>) -> String {
    let mut outlines = Vec::new();
    for object in siblings {
        let mut text = stage.name(object).unwrap().to_string();
        let children = outline_of(stage, stage.children(object));
        if !children.is_empty() {
            text += &format!("({children})");
        }
        outlines.push(text);
    }
    outlines.join(" ")
}

/// A pack whose one entry is the scene `main`, with these objects.
pub fn level(objects: &str) -> Pack {
    bake(&[("main", &format!("Scene(objects: [{objects}])"))])
}

/// Each loss of a report, as `object/component/field`.
pub fn losses(report: &Report) -> Vec<String> {
    let mut all = Vec::new();
    for loss in &report.losses {
        all.push(format!("{}/{}/{}", loss.object, loss.component, loss.field));
    }
    all
}
