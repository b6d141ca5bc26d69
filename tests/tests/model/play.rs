//! What a game does to its objects, in the world and in the model.

use scenebake::glam::Vec3;
use scenebake::host::Registration;
use scenebake::{Guid, Host, ObjectHandle, Placement, SceneComponent, Transform};

use crate::components::{Grudges, Stats};
use crate::game::Game;
use crate::state::{Component, Object};

impl<H: Host> Game<'_, H> {
    pub fn handle(&self, guid: Guid) -> ObjectHandle {
        self.stage.by_guid(guid).unwrap()
    }

    pub fn any(&mut self) -> Option<Guid> {
        self.random
            .choice(&self.model.state.objects)
            .map(|object| object.guid)
    }

    pub fn play(&mut self) {
        let (Some(guid), Some(other)) = (self.any(), self.any()) else {
            return self.spawn(None);
        };
        let object = self.handle(guid);
        let number = self.random.u8(100..120);
        let action = self.random.u8(..16);
        self.log
            .push(format!("action {action} on {guid} with {other}"));
        match action {
            0 => self.spawn(None),
            1 => self.spawn(Some(other)),
            2 => self.create(other),
            3 => {
                self.stage.despawn(object).unwrap();
                let gone = self.model.state.subtree(guid);
                self.model
                    .state
                    .objects
                    .retain(|object| !gone.contains(&object.guid));
            }
            4..7 if !self.model.state.subtree(guid).contains(&other) => {
                self.stage.set_parent(object, self.handle(other)).unwrap();
                self.model.state.move_to(guid, Some(other), false);
            }
            7 => self.move_to_scene(guid),
            8 => {
                self.stage
                    .set_transform(object, Transform::at(Vec3::X * f32::from(number)))
                    .unwrap();
                self.model.state.get_mut(guid).x = number.into();
            }
            9 => {
                let played = self.model.state.get_mut(guid);
                played.name = format!("renamed{number}");
                self.stage.set_name(object, &played.name).unwrap();
            }
            10 => {
                let played = self.model.state.get_mut(guid);
                (played.tag, played.active) = (format!("tag{number}"), !played.active);
                self.stage.set_tag(object, &played.tag).unwrap();
                self.stage.set_active(object, played.active).unwrap();
            }
            11 => self.remove_numbers(guid),
            12 => self.bear_grudge(guid, other, number),
            _ => self.set_number(guid, number),
        }
    }

    fn spawn(&mut self, parent: Option<Guid>) {
        let placement = parent.map_or(Placement::default(), |parent| {
            Placement::under(self.handle(parent))
        });
        let root = self.stage.spawn_at("thing", placement).unwrap().root();
        let root = self.stage.guid(root).unwrap();
        self.model.spawns.push(root);
        let spawned = self.history.versions[self.version].spawn(root);
        self.model.state.objects.extend(spawned.state.objects);
        self.model.state.get_mut(root).parent = parent;
    }

    fn create(&mut self, parent: Guid) {
        let made = self.stage.create("made");
        self.stage.set_parent(made, self.handle(parent)).unwrap();
        let guid = self.stage.guid(made).unwrap();
        self.model.state.objects.push(Object {
            guid,
            parent: Some(parent),
            name: "made".to_owned(),
            active: true,
            ..Object::default()
        });
    }

    fn move_to_scene(&mut self, guid: Guid) {
        let is_away = self.random.bool();
        self.stage
            .move_to_scene(self.handle(guid), self.scene(is_away))
            .unwrap();
        if self.model.state.get_mut(guid).parent.is_some() {
            self.model.state.move_to(guid, None, is_away);
        }
        self.model.state.get_mut(guid).is_away = is_away;
    }

    fn any_type(&mut self) -> &'static Registration {
        let name = self.random.choice(self.history.types).unwrap();
        self.stage
            .host
            .reflected(name)
            .unwrap_or(Stats::registration())
    }

    fn remove_numbers(&mut self, guid: Guid) {
        let ty = self.any_type();
        let object = self.handle(guid);
        if self
            .model
            .state
            .get_mut(guid)
            .components
            .remove(ty.name)
            .is_some()
        {
            H::remove_component(self.stage, object, ty, 0);
        }
    }

    /// The wire is the one way to change a derived or a reflected component in any world.
    fn set_number(&mut self, guid: Guid, number: u8) {
        let ty = self.any_type();
        let object = self.handle(guid);
        let played = self.model.state.get_mut(guid);
        let Component::Numbers(numbers) = played
            .components
            .entry(ty.name)
            .or_insert(Component::Numbers([127; 2]))
        else {
            unreachable!("it is no `Grudges`");
        };
        numbers[self.random.usize(..2)] = number;
        let payload = [0b11, numbers[0], numbers[1]];

        let text = |text: &str| [&(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
        let header = [played.active.into(), 0, 0, 0, 0, 1, 0];
        let bytes = [
            &text(&played.name)[..],
            &text(&played.tag),
            &header,
            &text(ty.name),
            &3u32.to_le_bytes(),
            &payload,
        ]
        .concat();
        assert!(
            self.stage
                .deserialize(object, &bytes, &mut 0)
                .unwrap()
                .is_empty()
        );
    }

    fn bear_grudge(&mut self, guid: Guid, other: Guid, number: u8) {
        let object = self.handle(guid);
        let grudges = Grudges([(self.handle(other), number)].into());
        let components = &mut self.model.state.get_mut(guid).components;
        if components
            .insert("Grudges", Component::Grudges([(other, number)].into()))
            .is_some()
        {
            H::remove_component(self.stage, object, Grudges::registration(), 0);
        }
        H::add_component(self.stage, object, Box::new(grudges));
    }
}
