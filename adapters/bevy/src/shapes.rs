//! Meshes from primitive shapes, as in `Mesh3d(Cuboid(…))`.

use std::any::TypeId;

use bevy_reflect::Reflect;
use scenebake_core::engines::bevy::ReflectedType;

/// A shape that a mesh can be made from.
pub(crate) struct Shape {
    pub ty: &'static ReflectedType,
    mesh_type: TypeId,
    mesh: fn(Box<dyn Reflect>) -> Box<dyn Reflect>,
}

#[cfg(feature = "shapes")]
pub(crate) fn all() -> &'static [Shape] {
    use std::sync::LazyLock;

    use bevy_mesh::Mesh;
    use bevy_reflect::GetTypeRegistration;
    use bevy_shape::*;

    fn shape<S: Reflect + GetTypeRegistration + Into<Mesh>>() -> Shape {
        Shape {
            ty: ReflectedType::of::<S>(),
            mesh_type: TypeId::of::<Mesh>(),
            mesh: |shape| {
                let shape: S = shape.take().expect("it was found by its type");
                Box::<Mesh>::new(shape.into())
            },
        }
    }
    macro_rules! shapes {
        ($($shape:ty),*) => { vec![$(shape::<$shape>()),*] };
    }
    static ALL: LazyLock<Vec<Shape>> = LazyLock::new(|| {
        shapes!(
            Annulus,
            Capsule2d,
            Capsule3d,
            Circle,
            CircularSector,
            CircularSegment,
            Cone,
            ConicalFrustum,
            ConvexPolygon,
            Cuboid,
            Cylinder,
            Ellipse,
            Plane3d,
            Polyline2d,
            Polyline3d,
            Rectangle,
            RegularPolygon,
            Rhombus,
            Segment2d,
            Segment3d,
            Sphere,
            Tetrahedron,
            Torus,
            Triangle2d,
            Triangle3d
        )
    });
    &ALL
}

#[cfg(not(feature = "shapes"))]
pub(crate) fn all() -> &'static [Shape] {
    &[]
}

fn with_path(type_path: &str) -> Option<&'static Shape> {
    all()
        .iter()
        .find(|shape| shape.ty.info().type_path() == type_path)
}

/// The shape with a path, and the type of asset that it becomes.
pub(crate) fn find(type_path: &str) -> Option<(&'static ReflectedType, TypeId)> {
    with_path(type_path).map(|shape| (shape.ty, shape.mesh_type))
}

/// The mesh of a shape. Any other value is an asset as it is.
pub(crate) fn to_asset(value: Box<dyn Reflect>) -> Result<Box<dyn Reflect>, String> {
    let path = value.reflect_type_info().type_path();
    let Some(shape) = with_path(path) else {
        return Ok(value);
    };
    // Bevy asserts what it needs of a shape, such as three sides for a polygon.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (shape.mesh)(value)))
        .map_err(|_| format!("Bevy cannot make a mesh of this `{path}`"))
}
