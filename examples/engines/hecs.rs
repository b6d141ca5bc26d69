//! Loads a scene into a hecs world, and queries it.

use scenebake_hecs::{Name, Scenes};
use scenebake_tests::assets;
use scenebake_tests::components::Aim;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = hecs::World::new();
    let mut scenes = Scenes::default();
    scenes.on(&mut world).add_pack(&assets::pack()?)?;
    scenes.on(&mut world).load_scene(assets::scenes::YARD)?;
    for (Name(turret), aim) in &mut world.query::<(&Name, &Aim)>() {
        if let Some(target) = aim.target {
            let target = world.get::<&Name>(target.into())?;
            println!("{turret} aims at {}", target.0);
        }
    }
    Ok(())
}
