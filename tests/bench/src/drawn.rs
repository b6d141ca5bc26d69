//! Town with Bevy's own meshes and lights, which are known only by reflection, in place of derived
//! types. Bevy's materials take its renderer, so one of the same shape stands in.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{Asset, AssetApp, AssetPlugin, Assets, Handle};
use bevy_camera::visibility::{Visibility, VisibilityPlugin};
use bevy_ecs::prelude::*;
use bevy_light::PointLight;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_reflect::Reflect;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_shape::Sphere;
use scenebake_bevy::WorldScenes;
use scenebake_compiler::Engine;

use crate::components::{PARTS, position};
use crate::loads::load;
use crate::measure::{Target, minima, ratio, time};
use crate::{Size, bevy_peers, workloads};

#[derive(Asset, Reflect, Clone, Default)]
#[reflect(Default)]
struct Coat {
    gloss: f32,
}

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
struct Material(Handle<Coat>);

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin::default(),
        VisibilityPlugin,
    ))
    .init_asset::<Mesh>()
    .register_asset_reflect::<Mesh>()
    .init_asset::<Coat>()
    .register_asset_reflect::<Coat>()
    .register_type::<Visibility>()
    .register_type::<Mesh3d>()
    .register_type::<PointLight>()
    .register_type::<Material>();
    app
}

fn bake(instances: usize) -> &'static [u8] {
    let mesh = |part| format!("Mesh3d(Sphere(radius: {part})), Material(Coat(gloss: {part}))");
    let folder = workloads::town_of(instances, &mesh, "PointLight(intensity: 2.0)");
    let schema = folder.path().join(".schema");
    scenebake_bevy::export_schema(app().world(), &schema).unwrap();
    let config = workloads::config(folder.path()).engine(Engine::Bevy);
    config.schema(schema).bake().unwrap().pack.leak()
}

fn by_hand(world: &mut World, positions: &[scenebake::glam::Vec3]) {
    let looks: [_; PARTS.len()] = std::array::from_fn(|part| {
        let is_drawn = crate::components::has_mesh(part);
        is_drawn.then(|| {
            let mesh = world
                .resource_mut::<Assets<Mesh>>()
                .add(Sphere::new(part as f32));
            let coat = world
                .resource_mut::<Assets<Coat>>()
                .add(Coat { gloss: part as f32 });
            (Mesh3d(mesh), Material(coat))
        })
    });
    let light = PointLight {
        intensity: 2.0,
        ..PointLight::default()
    };
    let mesh = |part: usize| looks[part].clone().unwrap();
    bevy_peers::by_hand_with(world, positions, Visibility::default(), mesh, light);
}

pub fn run(size: &Size) {
    let pack = bake(size.town);
    let positions: Vec<_> = (0..size.town).map(position).collect();
    let check = |app: &mut App, ()| {
        let world = app.world_mut();
        assert_eq!(
            world.query::<(&Mesh3d, &Material)>().iter(world).count(),
            size.town * 6
        );
        assert_eq!(
            world.query::<&PointLight>().iter(world).count(),
            size.town * 2
        );
        assert_eq!(
            world.query::<&Visibility>().iter(world).count(),
            size.town * 10
        );
    };
    let [ours, by_hand] = minima(
        size.rounds * 2,
        [
            &mut || {
                time(
                    app(),
                    |app| load(&mut app.world_mut().scenes_mut(), pack),
                    check,
                )
            },
            &mut || time(app(), |app| by_hand(app.world_mut(), &positions), check),
        ],
    );
    let what = "Town with Bevy's meshes and lights / by hand";
    ratio(what, ours, by_hand, Target::AtMost(0.8));
}
