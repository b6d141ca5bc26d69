//! Meshes from primitive shapes, as in `Mesh3d(Cuboid(…))`.

use bevy_asset::{Assets, UntypedHandle};
use bevy_ecs::world::World;
use bevy_mesh::Mesh;
use bevy_shape::*;

use super::Forms;

pub(super) fn add(forms: &mut Forms) {
    macro_rules! shapes {
        ($($shape:ty),*) => { $(forms.asset::<$shape, Mesh>(Mesh::from);)* };
    }
    shapes!(
        Annulus,
        Capsule2d,
        Circle,
        CircularSector,
        CircularSegment,
        ConvexPolygon,
        Ellipse
    );
    shapes!(
        Polyline2d,
        Rectangle,
        RegularPolygon,
        Rhombus,
        Segment2d,
        Triangle2d
    );
    shapes!(
        Capsule3d,
        Cone,
        ConicalFrustum,
        Cuboid,
        Cylinder,
        Plane3d,
        Polyline3d,
        Segment3d
    );
    shapes!(Sphere, Tetrahedron, Torus, Triangle3d);
}

/// Gives a mesh the tangents that a normal map needs. Any other asset is left alone.
pub(crate) fn add_tangents(world: &mut World, handle: &UntypedHandle) -> Option<()> {
    let id = handle.id().try_typed::<Mesh>().ok()?;
    let mut meshes = world.get_resource_mut::<Assets<Mesh>>()?;
    let has_surface = |mesh: &&Mesh| {
        mesh.try_contains_attribute(Mesh::ATTRIBUTE_UV_0)
            .is_ok_and(|has_uvs| has_uvs)
    };
    meshes.get(id).filter(has_surface)?;
    meshes.get_mut(id)?.generate_tangents().ok()
}
