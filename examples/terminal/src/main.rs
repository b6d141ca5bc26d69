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

const HELP: &str =
    "left|right|up|down [N], wait [N], pull, eat, hint, props, save, load, exit, quit";
const TOUR: &str = "right 4; pull; wait 2; right 9; eat; pull; hint; save; props; right 11; hint; load; hint; exit; wait 3";

struct Game {
    world: World,
    player: ObjectHandle,
    save: Option<Save>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    world.add_pack(&assets::pack()?)?;
    // `player` is the label of an object in the scene: renaming it there breaks this line, not the
    // game.
    let player = world.load_scene(assets::scenes::YARD)?.player;
    let mut game = Game {
        world,
        player,
        save: None,
    };
    println!(
        "@ you   T turret   o its muzzle   * bullet   / lever   # door   C car   r its rider   ? hint   ! item   > exit"
    );
    map::draw(&game.world);

    if std::env::args().nth(1).is_none_or(|mode| mode != "play") {
        for command in TOUR.split("; ") {
            println!("\n> {command}");
            game.run(command)?;
        }
        return Ok(());
    }
    println!("{HELP}");
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if line.trim() == "quit" {
            break;
        }
        game.run(&line)?;
    }
    Ok(())
}

impl Game {
    fn run(&mut self, command: &str) -> Result<(), Box<dyn Error>> {
        let mut words = command.split_whitespace();
        let verb = words.next().unwrap_or("wait");
        let count = words.next().and_then(|count| count.parse().ok());
        let turns = count.unwrap_or(1);
        match verb {
            "left" => self.walk(Vec3::NEG_X, turns)?,
            "right" => self.walk(Vec3::X, turns)?,
            "up" => self.walk(Vec3::NEG_Y, turns)?,
            "down" => self.walk(Vec3::Y, turns)?,
            "wait" => self.walk(Vec3::ZERO, turns)?,
            "pull" => self.pull(),
            "eat" => systems::eat(&mut self.world, self.player),
            "hint" => return self.hint(),
            "props" => self.toggle_props()?,
            "save" => return self.save(),
            "load" if let Some(save) = &self.save => {
                // The report lists whatever did not fit this version of the game.
                print!("{}", self.world.load(save)?);
                println!("Loaded, with {} hp.", self.hp());
            }
            "exit" => self.leave()?,
            _ => println!("{HELP}"),
        }
        map::draw(&self.world);
        Ok(())
    }

    fn hp(&self) -> i32 {
        let health = self.world.get::<Health>(self.player);
        health.map_or(0, |health| health.hp)
    }

    fn walk(&mut self, step: Vec3, turns: u8) -> Result<(), scenebake::Error> {
        for _ in 0..turns {
            if let Some(transform) = self.world.transform_mut(self.player) {
                transform.position += step;
            }
            systems::pick_up(&mut self.world, self.player)?;
            systems::turn(&mut self.world)?;
        }
        Ok(())
    }

    fn pull(&mut self) {
        let levers = self.world.named("lever").having::<Lever>();
        if let Some(lever) = levers.from(self.player).nearest().find() {
            systems::pull(&mut self.world, lever);
        }
    }

    fn toggle_props(&mut self) -> Result<(), scenebake::Error> {
        if let Some(layer) = self.world.loaded(assets::scenes::YARD_PROPS) {
            self.world.unload_layer(layer)?;
        } else {
            self.world.load_layer(assets::scenes::YARD_PROPS)?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<(), Box<dyn Error>> {
        let save = self.save.insert(self.world.save()?);
        let bytes = save.as_bytes().len();
        println!("Saved {} objects in {bytes} bytes.", self.world.len());
        Ok(())
    }

    /// Both minigames have a "Hint". With no holder, the name means that of the current part.
    fn hint(&mut self) -> Result<(), Box<dyn Error>> {
        let world = &mut self.world;
        world.set_current_part(world.named("booth").from(self.player).nearest().find())?;
        if let Some(hint) = world.named("Hint").find()
            && let Some(Sign(text)) = world.get(hint)
        {
            let part = world.current_part().and_then(|part| world.name(part));
            println!("{}: {text}", part.unwrap_or("A sign"));
        }
        Ok(())
    }

    /// The player is persistent, so its handle stays valid in the next level.
    fn leave(&mut self) -> Result<(), scenebake::Error> {
        let Some(next) = self.world.iter::<Exit>().map(|(_, exit)| exit.to).next() else {
            return Ok(());
        };
        let level = self.world.change_scene(next)?.scene();
        let hp = self.hp();
        println!(
            "You enter {} with {hp} hp.",
            self.world.scene_name(level).unwrap_or_default()
        );
        Ok(())
    }
}
