//! A small terminal game. It plays itself; `cargo run -- play` takes the commands from you.

mod components;
mod map;
mod systems;

use std::error::Error;

use components::{Exit, Health, Lever, Sign};
use scenebake::Save;
use scenebake::glam::Vec3;
use scenebake::prelude::*;

scenebake::include_assets!();

const HELP: &str = "left|right|up|down [N], wait [N], pull, hint, props, save, load, exit, quit";
const TOUR: &str = "right 4; pull; wait 2; right 9; pull; hint; save; props; right 11; hint; load; hint; exit; wait 3";

struct Game {
    world: World,
    player: ObjectHandle,
    save: Option<Save>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    world.add_pack(&assets::pack()?)?;
    // `player` is the label of an object in the scene: renaming it there breaks this line, not the game.
    let player = world.load_scene(assets::scenes::YARD)?.player;
    let mut game = Game {
        world,
        player,
        save: None,
    };
    println!(
        "@ you   T turret   o its muzzle   * bullet   / lever   # door   C car   r its rider   ? hint   > exit"
    );
    map::draw(&game.world);

    if std::env::args().nth(1).is_none_or(|mode| mode != "play") {
        return TOUR.split("; ").try_for_each(|command| {
            println!("\n> {command}");
            game.run(command)
        });
    }
    println!("{HELP}");
    std::io::stdin()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| line.trim() != "quit")
        .try_for_each(|line| game.run(&line))
}

impl Game {
    fn run(&mut self, command: &str) -> Result<(), Box<dyn Error>> {
        let (world, mut words) = (&mut self.world, command.split_whitespace());
        let (verb, turns) = (
            words.next().unwrap_or("wait"),
            words
                .next()
                .and_then(|count| count.parse().ok())
                .unwrap_or(1),
        );
        match verb {
            "left" => self.walk(Vec3::NEG_X, turns)?,
            "right" => self.walk(Vec3::X, turns)?,
            "up" => self.walk(Vec3::NEG_Y, turns)?,
            "down" => self.walk(Vec3::Y, turns)?,
            "wait" => self.walk(Vec3::ZERO, turns)?,
            "pull" => {
                if let Some(lever) = world
                    .named("lever")
                    .from(self.player)
                    .having::<Lever>()
                    .nearest()
                    .find()
                {
                    systems::pull(world, lever);
                }
            }
            "hint" => return self.hint(),
            "props" => match world.loaded(assets::scenes::YARD_PROPS) {
                Some(layer) => world.unload_layer(layer)?,
                None => _ = world.load_layer(assets::scenes::YARD_PROPS)?,
            },
            "save" => {
                let save = self.save.insert(world.save()?);
                println!(
                    "Saved {} objects in {} bytes.",
                    world.len(),
                    save.as_bytes().len()
                );
                return Ok(());
            }
            "load" if let Some(save) = &self.save => {
                // The report lists whatever did not fit this version of the game.
                print!("{}", world.load(save)?);
                println!(
                    "Loaded, with {} hp.",
                    world
                        .get::<Health>(self.player)
                        .map_or(0, |health| health.hp)
                );
            }
            "exit" => self.leave()?,
            _ => println!("{HELP}"),
        }
        map::draw(&self.world);
        Ok(())
    }

    fn walk(&mut self, step: Vec3, turns: u8) -> Result<(), scenebake::Error> {
        (0..turns).try_for_each(|_| {
            if let Some(transform) = self.world.transform_mut(self.player) {
                transform.position += step;
            }
            systems::turn(&mut self.world)
        })
    }

    /// Both minigames have a "Hint". With no holder, the name means that of the current part.
    fn hint(&mut self) -> Result<(), Box<dyn Error>> {
        let world = &mut self.world;
        world.set_current_part(world.named("booth").from(self.player).nearest().find())?;
        if let Some(sign) = world
            .named("Hint")
            .find()
            .and_then(|hint| world.get::<Sign>(hint))
        {
            println!(
                "{}: {}",
                world
                    .current_part()
                    .and_then(|part| world.name(part))
                    .unwrap_or("A sign"),
                sign.0
            );
        }
        Ok(())
    }

    /// The player is persistent, so its handle stays valid in the next level.
    fn leave(&mut self) -> Result<(), scenebake::Error> {
        let Some(next) = self.world.iter::<Exit>().map(|(_, exit)| exit.to).next() else {
            return Ok(());
        };
        let level = self.world.change_scene(next)?.scene();
        let hp = self
            .world
            .get::<Health>(self.player)
            .map_or(0, |health| health.hp);
        println!(
            "You enter {} with {hp} hp.",
            self.world.scene_name(level).unwrap_or_default()
        );
        Ok(())
    }
}
