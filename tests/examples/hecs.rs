//! Loads a scene into a hecs world, and queries it.

use scenebake_hecs::{Name, Scenes};
use scenebake_tests::assets;
use scenebake_tests::components::Aim;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
    scenes.on(&mut world).add_pack(&assets::pack()?)?;
    scenes.on(&mut world).load_scene(assets::scenes::YARD)?;
    for (turret, aim) in &mut world.query::<(&Name, &Aim)>() {
        if let Some(target) = aim.target {
            println!(
                "{} aims at {}",
                turret.0,
                world.get::<&Name>(target.into())?.0
            );
        }
    }
    Ok(())
}
