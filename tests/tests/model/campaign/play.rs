//! What the game does to its objects between its travels.

use fastrand::Rng;
use scenebake::glam::Vec3;
use scenebake::{
    Error, Host, ObjectHandle, Placement, SceneComponent, Spawnable, Stage, Transform,
};

use super::content::{Breeds, Friends, Life, Looks, StockOf, Watches};

fn all_named(stage: &Stage<impl Host>, is_wanted: impl Fn(&str) -> bool) -> Vec<ObjectHandle> {
    stage
        .objects()
        .into_iter()
        .filter(|&object| is_wanted(&stage.name(object).unwrap()))
        .collect()
}

/// The shop stays together, as Bevy ends a relationship whose target goes. The ground stays, as an
/// emptied scene could be loaded again.
pub fn any(stage: &Stage<impl Host>, random: &mut Rng) -> Option<ObjectHandle> {
    random.choice(all_named(stage, |name| {
        !["shop", "ware", "ground"].contains(&name)
    }))
}

pub fn set<H: Host, T: SceneComponent>(stage: &mut Stage<H>, object: ObjectHandle, component: T) {
    H::remove_component(stage, object, T::registration(), 0);
    H::add_component(stage, object, Box::new(component));
}

/// Returns what it did.
pub fn act<H: Host>(stage: &mut Stage<H>, random: &mut Rng, folder: &str) -> String {
    let (Some(object), Some(other)) = (any(stage, random), any(stage, random)) else {
        return "nothing".to_owned();
    };
    let (action, number) = (random.u8(..17), random.u8(..4));
    let show = |object| {
        format!(
            "{} {}",
            &*stage.name(object).unwrap(),
            stage.guid(object).unwrap()
        )
    };
    let deed = format!("action {action} on {} with {}", show(object), show(other));
    let scenes: Vec<_> = stage
        .scenes()
        .into_iter()
        .filter(|&scene| !stage.scene_name(scene).unwrap().ends_with("cabin"))
        .collect();
    let place = if random.bool() {
        Placement::under(other)
    } else {
        Placement::default()
    };
    // What is at the top of a scene that is under an object is in no save of that scene.
    let has_scene = stage
        .active_scene()
        .is_some_and(|active| scenes.contains(&active));
    let outcome = match action {
        0 if has_scene => stage
            .spawn_at(format!("{folder}wolf").with("life", number), place)
            .map(drop),
        1 if has_scene => stage.spawn_at(format!("{folder}coop"), place).map(drop),
        2 if has_scene => breed(stage, place),
        3 => stage.despawn(object),
        4 | 5 => stage.set_parent(object, other),
        6 => random
            .choice(scenes)
            .map_or(Ok(()), |scene| stage.move_to_scene(object, scene)),
        7 if has_scene => stage.set_persistent(object, !stage.is_persistent(object)),
        8 => stage.set_key(object, ["", "red", "green", "hero"][usize::from(number)]),
        9 => stage.set_transform(object, Transform::at(Vec3::Y * f32::from(number))),
        10 => stage.set_active(object, !stage.is_active(object)),
        _ => {
            change_component(stage, random, action, [object, other]);
            Ok(())
        }
    };
    assert!(
        matches!(
            outcome,
            Ok(()) | Err(Error::Cycle | Error::PersistentChild | Error::DuplicateKey(_))
        ),
        "{outcome:?}"
    );
    deed
}

fn change_component<H: Host>(
    stage: &mut Stage<H>,
    random: &mut Rng,
    action: u8,
    [object, other]: [ObjectHandle; 2],
) {
    let number = random.u8(..4);
    match action {
        11 => set(stage, object, Life(number)),
        12 => set(
            stage,
            object,
            Looks {
                size: 3,
                tint: number,
            },
        ),
        13 => set(stage, object, Watches(other)),
        14 => set(stage, object, Friends(vec![other, object])),
        15 => H::remove_component(stage, object, Life::registration(), 0),
        _ => {
            if let Some(ware) = random.choice(all_named(stage, |name| name == "ware")) {
                set(stage, ware, StockOf(stage.parent(ware).unwrap().into()));
            }
        }
    }
}

/// Spawns a `With`.
fn breed(stage: &mut Stage<impl Host>, place: Placement) -> Result<(), Error> {
    for den in all_named(stage, |name| name == "den") {
        let values = stage.component_values(den)?;
        let (_, value) = values.iter().find(|(name, _)| *name == "Breeds").unwrap();
        stage.spawn_at(value.to::<Breeds>()?.0, place)?;
    }
    Ok(())
}
