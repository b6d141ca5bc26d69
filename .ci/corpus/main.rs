//! Spawns every entry of a corpus into each world. `corpus.sh` puts the two modules beside this
//! file.
#![deny(warnings)]

#[allow(dead_code)]
#[rustfmt::skip]
mod components;
#[rustfmt::skip]
mod dumped;

use scenebake::{Error, Pack, World};
use scenebake_bevy::WorldScenes;

scenebake::include_assets!();

fn main() -> Result<(), Error> {
    let pack = assets::pack()?;
    let mut held = 0;
    for name in pack.entries() {
        let mut world = World::new();
        dumped::spawn_and_compare(&mut world, &pack, name)?;
        check_save(&world, &pack, name)?;

        // An entity holds one component of a type.
        let fits_an_engine = !repeats_a_type(&world);
        for outcome in spawn_in_engines(&pack, name) {
            let is_expected = if fits_an_engine {
                outcome.is_ok()
            } else {
                matches!(outcome, Err(Error::Engine { .. }))
            };
            assert!(is_expected, "{name}: {outcome:?}");
        }
        held += usize::from(fits_an_engine);
    }
    println!(
        "{} entries spawn into World, and the {held} that an engine can hold into both engines",
        pack.entries().len()
    );
    Ok(())
}

fn repeats_a_type(world: &World) -> bool {
    for object in world.objects() {
        let mut seen = Vec::new();
        for component in world.components(object) {
            if seen.contains(&component.type_name()) {
                return true;
            }
            seen.push(component.type_name());
        }
    }
    false
}

fn spawn_in_engines(pack: &Pack, name: &str) -> [Result<(), Error>; 2] {
    let mut bevy = bevy_ecs::world::World::new();
    let mut hecs = hecs::World::new();
    let mut scenes = scenebake_hecs::Scenes::default();
    let in_bevy = dumped::spawn_and_compare(&mut bevy.scenes_mut(), pack, name);
    let in_hecs = dumped::spawn_and_compare(&mut scenes.on(&mut hecs), pack, name);
    [in_bevy, in_hecs]
}

fn check_save(world: &World, pack: &Pack, name: &str) -> Result<(), Error> {
    let mut loaded = World::new();
    loaded.add_pack(pack)?;
    assert!(loaded.load(&world.save()?)?.is_empty(), "{name}");
    assert_eq!(loaded.len(), world.len(), "{name}");
    Ok(())
}
