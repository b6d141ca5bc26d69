//! Every reflected component of Bevy is written, baked, spawned, saved and loaded.

use std::collections::BTreeSet;

use bevy::ecs::reflect::ReflectResource;
use bevy::prelude::*;
use bevy::reflect::TypeInfo;
use scenebake::Save;
use scenebake_bevy::WorldScenes;

use crate::sample::{Sample, Sampler};
use crate::support::{app_with, at, bake, scene_of, show, try_bake};

/// Enough for both values of each flag, and for several variants of each enum.
const ROUNDS: usize = 6;

struct Case {
    /// Its short path.
    name: &'static str,
    component: ReflectComponent,
    text: String,
    /// `None` if only its bare name can be written.
    sample: Option<Sample>,
}

fn cases(world: &World, round: usize) -> Vec<Case> {
    let registry = world.resource::<AppTypeRegistry>().read();
    let sampler = Sampler {
        world,
        registry: &registry,
        round,
        image: "textures/wood.png",
    };
    let mut cases = Vec::new();
    for (ty, component) in registry.iter_with_data::<ReflectComponent>() {
        let info = ty.type_info();
        if !info.type_path().starts_with("bevy_") || ty.contains::<ReflectResource>() {
            continue;
        }
        let ident = info.type_path_table().ident().unwrap();
        let sample = sampler.of(info);
        let text = match (&sample, info) {
            (None, _) => ident.to_owned(),
            (Some(sample), TypeInfo::Enum(_)) => format!("{ident}({})", sample.text),
            (Some(sample), TypeInfo::Struct(_)) => format!("{ident}{}", sample.text),
            (Some(sample), _) => sample.text.clone(),
        };
        let name = info.type_path_table().short_path();
        cases.push(Case {
            name,
            component: component.clone(),
            text,
            sample,
        });
    }
    // The other instantiations have a name only through a `type` item.
    let is_unusual = |name: &str| {
        name.starts_with("MeshMaterial")
            && !name.ends_with("d<StandardMaterial>")
            && !name.ends_with("d<ColorMaterial>")
    };
    for case in cases.iter_mut().filter(|case| is_unusual(case.name)) {
        let (_, alias) = ALIASES
            .iter()
            .find(|(part, _)| case.name.contains(part))
            .expect(case.name);
        case.text = format!("{alias}{}", &case.text["MeshMaterial3d".len()..]);
    }
    cases.sort_by_key(|case| case.name);
    cases
}

const ALIASES: [(&str, &str); 3] = [
    ("ForwardDecal", "DecalMaterial"),
    ("SpriteMesh", "SpriteMaterial"),
    ("TilemapChunk", "ChunkMaterial"),
];

/// The components in the guide's table of those that cannot be authored.
fn documented() -> BTreeSet<&'static str> {
    let guide = include_str!("../../../../docs/reflection.md");
    let (_, section) = guide.split_once("## What a document cannot state").unwrap();
    let rows = section
        .lines()
        .skip_while(|line| !line.starts_with("|-"))
        .skip(1)
        .take_while(|line| line.starts_with('|'));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2))
        .collect()
}

fn object(case: &Case) -> String {
    format!("(name: {:?}, components: [{}]),\n", case.name, case.text)
}

#[test]
fn the_guide_lists_just_those_that_cannot_be_authored() {
    let app = app_with(&scene_of(""));
    let cases = cases(app.world(), 0);
    let objects: String = cases.iter().map(object).collect();
    let scene = format!("Scene(objects: [(name: \"other\"),\n{objects}])");
    let error = try_bake(&[("main", &scene)]).err().unwrap();

    let lines = error
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.location.as_ref().unwrap().line);
    let refused: BTreeSet<_> = lines.map(|line| cases[line as usize - 2].name).collect();
    assert_eq!(refused, documented(), "{error}");
}

#[test]
fn all_others_are_baked_spawned_saved_and_loaded() {
    let refused = documented();
    for round in 0..ROUNDS {
        let mut app = app_with(&scene_of(""));
        let mut cases = cases(app.world(), round);
        cases.retain(|case| !refused.contains(case.name));
        assert!(cases.len() > 200);
        let objects: String = cases.iter().map(object).collect();
        let pack = bake(&[(
            "all",
            &format!("Scene(objects: [(name: \"other\"),\n{objects}])"),
        )]);
        let mut stage = app.world_mut().scenes_mut();
        stage.add_pack(&pack).unwrap();
        stage.spawn("all").unwrap();
        let save = Save::from_bytes(stage.save().unwrap().as_bytes()).unwrap();

        let mut later = app_with(&pack);
        let report = later.world_mut().scenes_mut().load(&save).unwrap();
        assert_eq!(report.losses, []);
        let wrong: Vec<_> = cases
            .iter()
            .filter_map(|case| difference(case, &app, &later))
            .collect();
        assert!(wrong.is_empty(), "round {round}:\n{}", wrong.join("\n"));
    }
}

fn difference(case: &Case, spawned: &App, loaded: &App) -> Option<String> {
    let mut shown = Vec::new();
    for app in [spawned, loaded] {
        let Some(value) = case
            .component
            .reflect(app.world().entity(at(app, case.name)))
        else {
            return Some(format!("{} is missing", case.name));
        };
        shown.push(show(app.world(), value.as_partial_reflect()));
        if case
            .sample
            .as_ref()
            .is_some_and(|sample| !sample.is(app.world(), value.as_partial_reflect()))
        {
            return Some(format!("{} came out as {shown:?}", case.text));
        }
    }
    (shown[0] != shown[1]).then(|| format!("{} was loaded as another: {shown:?}", case.text))
}
