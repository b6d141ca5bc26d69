//! The one type through which a game works on any world. The methods here only forward, to the
//! functions of `spawn`, `save`, `campaign` and `reload`. Those that read or change one object are in `query`
//! and `edit`.

mod reloading;
mod saving;
mod spawning;

use crate::query::Live;
use crate::state::Ledger;
use crate::{Host, View};

/// The objects of a game, and what can be done with them.
///
/// [`World`](crate::World) is a stage with its own storage. The adapters lend out a stage over
/// Bevy's world or hecs's, with the same methods. Asking about a dead object gives `None`, `false`
/// or an empty list, and changing one gives [`Error::StaleHandle`](crate::Error::StaleHandle).
///
/// # Packs and spawning
///
/// A spawn is complete on return, and one that fails changes nothing.
///
/// - Packs: [`add_pack`](Self::add_pack), [`packs`](Self::packs), [`prefab_ref`](Self::prefab_ref),
///   [`asset_name`](Self::asset_name).
/// - Spawning: [`spawn`](Self::spawn), [`spawn_at`](Self::spawn_at), [`labelled`](Self::labelled),
///   [`clone_subtree`](Self::clone_subtree).
///
/// ```no_run
/// use scenebake::glam::Vec3;
/// use scenebake::prelude::*;
///
/// let mut world = World::new();
/// world.add_pack(&Pack::open("game.pack")?)?;
/// let tower = world.spawn_at("prefabs/tower", Vec3::new(4.0, 0.0, 0.0))?;
/// let on_top = Placement::under(tower).at(Vec3::Y);
/// let turret = world.spawn_at("prefabs/turret".with("range", 35.0), on_top)?;
/// println!("its muzzle is {:?}", world.labelled(turret, "muzzle"));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Objects and hierarchy
///
/// An object has a few fields of its own, a parent, children in order, and components.
///
/// - Life: [`create`](Self::create), [`adopt`](Self::adopt), [`contains`](Self::contains),
///   [`despawn`](Self::despawn).
/// - Identity: [`guid`](Self::guid), [`by_guid`](Self::by_guid), [`name`](Self::name),
///   [`set_name`](Self::set_name), [`key`](Self::key), [`set_key`](Self::set_key),
///   [`by_key`](Self::by_key).
/// - Fields: [`tag`](Self::tag), [`set_tag`](Self::set_tag), [`layer`](Self::layer),
///   [`set_layer`](Self::set_layer), [`prefab_type`](Self::prefab_type),
///   [`set_prefab_type`](Self::set_prefab_type).
/// - Activity: [`is_active`](Self::is_active), [`set_active`](Self::set_active),
///   [`is_active_in_world`](Self::is_active_in_world),
///   [`set_active_in_world`](Self::set_active_in_world).
/// - Space: [`transform`](Self::transform), [`set_transform`](Self::set_transform),
///   [`world_transform`](Self::world_transform),
///   [`set_world_transform`](Self::set_world_transform).
/// - Hierarchy: [`parent`](Self::parent), [`children`](Self::children), [`subtree`](Self::subtree),
///   [`roots`](Self::roots), [`objects`](Self::objects), [`set_parent`](Self::set_parent),
///   [`detach`](Self::detach), [`set_parent_in_place`](Self::set_parent_in_place).
/// - Components: [`has`](Self::has), [`object_ref`](Self::object_ref),
///   [`component_values`](Self::component_values).
///
/// ```
/// use scenebake::glam::Vec3;
/// use scenebake::{Transform, World};
///
/// let mut world = World::new();
/// let cart = world.create("cart");
/// let wheel = world.create("wheel");
/// world.set_parent(wheel, cart)?;
/// world.set_transform(cart, Transform::at(Vec3::X))?;
/// assert_eq!(world.world_transform(wheel), Some(Transform::at(Vec3::X)));
///
/// world.despawn(cart)?;
/// assert!(!world.contains(wheel));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Paths and names
///
/// A path or a name means here what it means in a document.
///
/// - Lookups: [`search`](Self::search), [`search_with`](Self::search_with), [`named`](Self::named),
///   [`is_named`](Self::is_named).
/// - Parts: [`is_part`](Self::is_part), [`set_part`](Self::set_part), [`part_of`](Self::part_of),
///   [`current_part`](Self::current_part), [`set_current_part`](Self::set_current_part).
/// - Players: [`owner`](Self::owner), [`set_owner`](Self::set_owner),
///   [`local_player`](Self::local_player), [`set_local_player`](Self::set_local_player).
///
/// ```
/// use scenebake::World;
///
/// let mut world = World::new();
/// let door = world.create("door");
/// let hinge = world.create("hinge");
/// world.set_parent(hinge, door)?;
/// world.set_key(door, "front")?;
///
/// assert_eq!(world.search(None, "G:front/hinge")?, Some(hinge));
/// assert_eq!(world.search(hinge, "..")?, Some(door));
/// assert_eq!(world.named("hinge").from(door).find(), Some(hinge));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Instances
///
/// Each placing or spawn of a prefab is an [`Instance`](crate::Instance), and those of one prefab
/// form a [`Group`](crate::Group).
///
/// - Finding: [`instance`](Self::instance), [`instantiating`](Self::instantiating),
///   [`instance_by_id`](Self::instance_by_id), [`group`](Self::group).
/// - Changing: [`set_property`](Self::set_property),
///   [`set_group_property`](Self::set_group_property),
///   [`despawn_instance`](Self::despawn_instance).
///
/// ```no_run
/// use scenebake::prelude::*;
///
/// let mut world = World::new();
/// world.add_pack(&Pack::open("game.pack")?)?;
/// let turret = world.spawn("prefabs/turret".with("range", 35.0))?;
///
/// let instance = world.instantiating(turret).expect("it is a prefab's root");
/// assert_eq!(instance.property::<f32>("range")?, Some(35.0));
/// let id = instance.id();
/// world.set_property(id, "kills", 3)?;
/// world.despawn_instance(id)?;
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Scenes
///
/// Several scenes can be loaded at once. An object goes with the scene of its top-level ancestor,
/// unless that is persistent.
///
/// - Loading: [`load_scene`](Self::load_scene), [`load_layer`](Self::load_layer),
///   [`change_scene`](Self::change_scene), [`create_scene`](Self::create_scene),
///   [`unload_scene`](Self::unload_scene), [`unload_layer`](Self::unload_layer).
/// - Over several frames: [`stream_scene`](Self::stream_scene),
///   [`stream_scene_change`](Self::stream_scene_change), [`stream`](Self::stream),
///   [`is_streaming`](Self::is_streaming).
/// - Remembering: [`remember_scenes`](Self::remember_scenes), [`forget_scene`](Self::forget_scene),
///   [`is_remembered`](Self::is_remembered), [`remember_save`](Self::remember_save),
///   [`take_return_report`](Self::take_return_report).
/// - What is loaded: [`scenes`](Self::scenes), [`loaded`](Self::loaded),
///   [`scene_name`](Self::scene_name), [`active_scene`](Self::active_scene),
///   [`set_active_scene`](Self::set_active_scene).
/// - Their objects: [`scene_of`](Self::scene_of), [`move_to_scene`](Self::move_to_scene),
///   [`is_persistent`](Self::is_persistent), [`set_persistent`](Self::set_persistent).
///
/// ```no_run
/// use scenebake::prelude::*;
///
/// let mut world = World::new();
/// world.add_pack(&Pack::open("game.pack")?)?;
/// world.load_scene("scenes/yard")?;
/// let hero = world.spawn("prefabs/hero")?.root();
/// world.set_persistent(hero, true)?;
///
/// world.change_scene("scenes/cellar")?;
/// assert!(world.contains(hero));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Data and resources
///
/// - Data, which packs have beside prefabs and scenes: [`data`](Self::data).
/// - Resources, which scenes set: [`resource`](Self::resource), [`resource_mut`](Self::resource_mut),
///   [`insert_resource`](Self::insert_resource).
///
/// ```no_run
/// use scenebake::prelude::*;
///
/// #[derive(SceneValue)]
/// struct Item {
///     worth: u32,
/// }
///
/// let mut world = World::new();
/// world.add_pack(&Pack::open("game.pack")?)?;
/// let items = world.data::<Item>();
/// let total: u32 = items.in_folder("items").map(|item| items[item].worth).sum();
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Saves and wire
///
/// A [`Save`](crate::Save) outlives new versions of the game. The wire format holds one object, for
/// a peer with the same components. What cannot be carried over is in a [`Report`](crate::Report).
///
/// - Saving: [`save_changes`](Self::save_changes), [`save_scene_changes`](Self::save_scene_changes),
///   [`save`](Self::save), [`save_objects`](Self::save_objects),
///   [`save_settings`](Self::save_settings).
/// - Loading: [`load`](Self::load), [`apply_save`](Self::apply_save),
///   [`on_migrate`](Self::on_migrate), [`on_migrate_object`](Self::on_migrate_object),
///   [`is_restored`](Self::is_restored).
/// - Leaving out: [`set_saved`](Self::set_saved), [`is_saved`](Self::is_saved),
///   [`never_save`](Self::never_save), [`never_save_objects_with`](Self::never_save_objects_with),
///   [`unsaved`](Self::unsaved).
/// - Wire: [`serialize`](Self::serialize), [`deserialize`](Self::deserialize).
///
/// ```
/// use scenebake::{Save, World};
///
/// let mut world = World::new();
/// let chest = world.create("chest");
/// let bytes = world.save()?.as_bytes().to_vec();
///
/// let mut later = World::new();
/// let report = later.load(&Save::from_bytes(bytes)?)?;
/// assert!(report.is_empty(), "{report}");
/// let copy = later.named("chest").find().expect("it was saved");
///
/// world.set_tag(chest, "open")?;
/// let mut message = Vec::new();
/// world.serialize(chest, &mut message)?;
/// assert!(later.deserialize(copy, &message, &mut 0)?.is_empty());
/// assert_eq!(later.tag(copy), Some("open"));
/// # Ok::<(), scenebake::Error>(())
/// ```
///
/// # Hot reload
///
/// A new bake is carried into the running game. A [`PackWatcher`](crate::PackWatcher) does so
/// whenever `scenebake watch` writes the file.
///
/// - With a pack at hand: [`reload`](Self::reload).
///
/// ```no_run
/// use scenebake::{Pack, PackWatcher, World};
///
/// let pack = Pack::open("game.pack")?;
/// let mut world = World::new();
/// world.add_pack(&pack)?;
/// world.load_scene("scenes/yard")?;
/// let mut watcher = PackWatcher::new("game.pack", &pack);
///
/// // In each frame:
/// if let Some(reloaded) = watcher.poll(&mut world)? {
///     println!("{} added, {} removed", reloaded.added, reloaded.removed);
/// }
/// # Ok::<(), scenebake::Error>(())
/// ```
#[derive(Default)]
pub struct Stage<H> {
    /// The engine's world, for [adapters](crate::host). A game has no use for it.
    pub host: H,
}

impl<H: View> Stage<H> {
    #[inline]
    pub(crate) fn ledger(&self) -> &Ledger {
        self.host.ledger()
    }

    /// The objects, as the path and name rules see them.
    #[inline]
    pub(crate) fn live(&self) -> Live<'_, H> {
        Live::new(&self.host)
    }
}

impl<H: Host> Stage<H> {
    #[inline]
    pub(crate) fn ledger_mut(&mut self) -> &mut Ledger {
        self.host.ledger_mut()
    }
}
