//! Keeps the numbers on the screen current.

use bevy::prelude::*;
use scenebake::SceneComponent;
use scenebake_bevy::WorldScenes;

use crate::gates::Gate;
use crate::knight::Knight;
use crate::slimes::Slime;

#[derive(Component, SceneComponent)]
struct Hud {
    hearts: Vec<Entity>,
    status: Entity,
}

pub(crate) fn plugin(app: &mut App) {
    app.world_mut()
        .scenes_mut()
        .never_save_objects_with::<Hud>();
    app.add_systems(Update, (show_hearts, show_status));
}

fn show_hearts(
    hud: Single<&Hud>,
    knight: Single<&Knight>,
    mut colors: Query<&mut BackgroundColor>,
) -> Result {
    for (number, &heart) in (1..).zip(&hud.hearts) {
        let alpha = if number <= knight.hearts { 1.0 } else { 0.1 };
        colors.get_mut(heart)?.0.set_alpha(alpha);
    }
    Ok(())
}

fn show_status(
    hud: Single<&Hud>,
    gates: Query<&Gate>,
    slimes: Query<&Slime>,
    mut texts: Query<&mut Text>,
) -> Result {
    let open = gates.iter().filter(|gate| gate.is_open).count();
    let status = format!("Gates {open}/{}   Slimes {}", gates.count(), slimes.count());
    if texts.get_mut(hud.status)?.set_if_neq(Text(status.clone())) {
        debug!("{status}");
    }
    Ok(())
}
