//! Spawns every entry of a corpus into each world. `corpus.sh` puts the two modules beside this file.
#![deny(warnings)]

#[allow(dead_code)]
#[rustfmt::skip]
mod components;
#[rustfmt::skip]
mod dumped;

use scenebake::Error;
use scenebake_bevy::WorldScenes;

scenebake::include_assets!();

fn main() -> Result<(), Error> {
    let (pack, mut held) = (assets::pack()?, 0);
    for name in pack.entries() {
        let mut world = scenebake::World::new();
        dumped::spawn_and_compare(&mut world, &pack, name)?;
        let repeats_a_type = world.objects().into_iter().any(|object| {
            let types: Vec<_> = world.components(object).map(|it| it.type_name()).collect();
            (1..types.len()).any(|index| types[..index].contains(&types[index]))
        });
        let bevy =
            dumped::spawn_and_compare(&mut bevy_ecs::world::World::new().scenes_mut(), &pack, name);
        let hecs = dumped::spawn_and_compare(
            &mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()),
            &pack,
            name,
        );
        for outcome in [bevy, hecs] {
            assert!(
                if repeats_a_type {
                    matches!(outcome, Err(Error::Engine { .. }))
                } else {
                    outcome.is_ok()
                },
                "{name}: {outcome:?}"
            );
        }
        held += usize::from(!repeats_a_type);
        let (save, mut loaded) = (world.save()?, scenebake::World::new());
        loaded.add_pack(&pack)?;
        assert!(
            loaded.load(&save)?.is_empty() && loaded.len() == world.len(),
            "{name}"
        );
    }
    println!(
        "{} entries spawn into World, and the {held} that an engine can hold into both engines",
        pack.entries().len()
    );
    Ok(())
}
