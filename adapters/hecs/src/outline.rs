//! Shows a save many entities at once, with the types of each archetype worked out only once.

use hecs::{Satisfies, World};
use scenebake::host::{Outline, Registration};
use scenebake::{ObjectHandle, Transform};

use crate::host::TYPES;
use crate::{Children, Inactive, Name, Parent};

/// An archetype, known by where its column of names starts: hecs does not say which one an entity is in.
struct Located {
    first_name: usize,
    types: Vec<&'static Registration>,
}

pub(crate) fn each(
    world: &World,
    objects: &[ObjectHandle],
    mut visit: impl FnMut(usize, Outline<'_>),
) {
    let mut archetypes = Vec::new();
    for archetype in world.archetypes().filter(|archetype| !archetype.is_empty()) {
        if let Some(names) = archetype.get::<&Name>() {
            archetypes.push(Located {
                first_name: names.as_ptr().addr(),
                types: TYPES.among(archetype.component_types()),
            });
        }
    }
    archetypes.sort_unstable_by_key(|archetype| archetype.first_name);

    let view = world.view::<(
        &Name,
        &Transform,
        Option<&Parent>,
        Option<&Children>,
        Satisfies<&Inactive>,
    )>();
    let mut children = Vec::new();
    for (place, &object) in objects.iter().enumerate() {
        let Some((name, &transform, parent, listed, is_inactive)) = view.get(object.into()) else {
            continue;
        };
        let later = archetypes
            .partition_point(|archetype| archetype.first_name <= std::ptr::from_ref(name).addr());
        children.clear();
        children.extend(
            listed
                .map_or(&[][..], |listed| listed)
                .iter()
                .map(|&child| ObjectHandle::from(child)),
        );
        let outline = Outline {
            name: &name.0,
            parent: parent.map(|parent| parent.get().into()),
            children: &children,
            transform,
            is_active: !is_inactive,
            types: &archetypes[later - 1].types,
        };
        visit(place, outline);
    }
}
