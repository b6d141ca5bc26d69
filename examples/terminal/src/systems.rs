//! What happens in one turn.

use scenebake::Error;
use scenebake::glam::{Quat, Vec3};
use scenebake::prelude::*;

use crate::assets;
use crate::components::{Aim, Bag, Bullet, Door, Drive, Glyph, Health, Lever, Pickup};

pub fn position(world: &World, object: impl Into<ObjectHandle>) -> Option<Vec3> {
    Some(world.world_transform(object)?.position)
}

pub fn turn(world: &mut World) -> Result<(), Error> {
    world.update::<Drive>(|world, car, drive| {
        if let Some(transform) = world.transform_mut(car) {
            transform.position += drive.velocity;
        }
    });
    world.try_update(fly)?;
    world.try_update(aim)?;
    world.end_update();
    Ok(())
}

fn aim(world: &mut World, turret: ObjectHandle, aim: &mut Aim) -> Result<(), Error> {
    aim.cooldown = aim.cooldown.saturating_sub(1);
    let Some(target) = aim.target else {
        return Ok(());
    };
    let (Some(from), Some(to)) = (position(world, turret), position(world, target)) else {
        return Ok(());
    };
    if let Some(head) = world.transform_mut(aim.head) {
        head.rotation = Quat::from_rotation_z((to - from).truncate().to_angle());
    }
    if aim.cooldown == 0 && from.distance(to) <= aim.range {
        aim.cooldown = 5;
        // `target` is a required argument, so leaving it out would not compile.
        let bullet = assets::prefabs::BULLET.args(target).speed(3.0);
        world.spawn_at(bullet, position(world, aim.muzzle).unwrap_or(from))?;
        println!("The {} fires.", world.name(turret).unwrap_or_default());
    }
    Ok(())
}

fn fly(world: &mut World, object: ObjectHandle, bullet: &mut Bullet) -> Result<(), Error> {
    let (Some(from), Some(to)) = (position(world, object), position(world, bullet.target)) else {
        return world.mark_for_deletion(object);
    };
    if from.distance(to) > bullet.speed {
        return world.set_transform(
            object,
            scenebake::Transform::at(from.move_towards(to, bullet.speed)),
        );
    }
    if let Some(health) = world.get_mut::<Health>(bullet.target) {
        health.hp -= bullet.damage;
        println!("A bullet hits: {} hp left.", health.hp);
    }
    world.mark_for_deletion(object)
}

/// Each lever was bound to the door of its own gate when the scene was baked.
pub fn pull(world: &mut World, lever: ObjectHandle) {
    let Some(door) = world.get::<Lever>(lever).map(|lever| lever.door) else {
        return;
    };
    if let Some((state, Glyph(glyph))) = world.get_pair_mut::<Door, Glyph>(door, door) {
        state.open = !state.open;
        *glyph = if state.open { '\'' } else { '#' };
        let change = if state.open { "opens" } else { "shuts" };
        let gate = world
            .instance(door)
            .and_then(|gate| world.name(gate.instantiator()?));
        println!("The door of the {} {change}.", gate.unwrap_or_default());
    }
}

pub fn pick_up(world: &mut World, player: ObjectHandle) -> Result<(), Error> {
    let here = position(world, player);
    let found = world
        .iter::<Pickup>()
        .find(|&(object, _)| position(world, object) == here);
    let Some((object, &Pickup(item))) = found else {
        return Ok(());
    };
    println!("You find {}.", world.data()[item].name);
    if let Some(Bag(items)) = world.get_mut(player) {
        items.push(item);
    }
    world.despawn(object)
}

/// Eats what was picked up last.
pub fn eat(world: &mut World, player: ObjectHandle) {
    let Some(item) = world.get_mut::<Bag>(player).and_then(|bag| bag.0.pop()) else {
        return println!("Your bag is empty.");
    };
    let item = &world.data()[item];
    let heals = item.heals;
    println!("You eat {}, and gain {heals} hp.", item.name);
    if let Some(health) = world.get_mut::<Health>(player) {
        health.hp += heals;
    }
}
