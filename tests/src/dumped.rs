//! Compares a spawned entry with what `scenebake dump` shows of it.

use scenebake::internal::inspect;
use scenebake::{Error, Host, ObjectHandle, Pack, Stage, Value};

/// Spawns an entry into an empty world, and asserts that it has the dump's hierarchy, fields and references.
pub fn spawn_and_compare<H: Host>(
    stage: &mut Stage<H>,
    pack: &Pack,
    name: &str,
) -> Result<(), Error> {
    let entry = pack.find(name).unwrap();
    stage.add_pack(pack)?;
    stage.spawn(entry)?;
    let (dumped, objects) = (inspect::entry(pack, entry)?, stage.objects());
    assert!(
        objects.len() == dumped.objects.len() || !dumped.layers.is_empty(),
        "{name}"
    );
    for (want, &object) in dumped.objects.iter().zip(&objects) {
        let handle = |row: Option<u32>| row.map(|row| objects[row as usize]);
        assert_eq!(
            (&*stage.name(object).unwrap(), stage.parent(object)),
            (&*want.name, handle(want.parent)),
            "{name}"
        );
        assert_eq!(
            (stage.transform(object), stage.is_active(object)),
            (Some(want.transform), want.active),
            "{name}"
        );
        assert_eq!(
            stage.instance(object).and_then(|it| it.instantiator()),
            handle(want.instantiator),
            "{name}"
        );
        let (mut wanted, mut found): (Vec<_>, _) = (
            want.components.iter().collect(),
            stage.component_values(object)?,
        );
        wanted.sort_by_key(|it| &it.0);
        found.sort_by_key(|it| it.0);
        let agree = wanted.len() == found.len()
            && wanted
                .iter()
                .zip(&found)
                .all(|(a, b)| a.0 == b.0 && shows(&a.1, &b.1, &objects));
        assert!(agree, "{name}: {wanted:?} were spawned as {found:?}");
    }
    Ok(())
}

/// A dump leaves out the fields that were omitted, and has no order in a map.
fn shows(dumped: &Value, live: &Value, objects: &[ObjectHandle]) -> bool {
    match (dumped, live) {
        _ if dumped.field("late").is_some() => true,
        (_, Value::Object(handle)) => {
            matches!(dumped.field("object"), Some(&Value::Int(row)) if objects[row as usize] == *handle)
        }
        (_, Value::Prefab(_)) => dumped.field("prefab").is_some(),
        (Value::Struct(fields), _) => fields.iter().all(|(name, it)| {
            live.field(name)
                .is_some_and(|live| shows(it, live, objects))
        }),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| shows(a, b, objects))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter().all(|a| {
                    b.iter()
                        .any(|b| shows(&a.0, &b.0, objects) && shows(&a.1, &b.1, objects))
                })
        }
        (Value::Some(a), Value::Some(b)) => shows(a, b, objects),
        (Value::Variant(a, x), Value::Variant(b, y)) => a == b && shows(x, y, objects),
        _ => dumped == live,
    }
}
