//! Compares a spawned entry with what `scenebake dump` shows of it.
//!
//! `.ci/corpus.sh` copies this file alone into another crate, so it may use only `scenebake`.

use scenebake::internal::inspect::{self, Contents, Object};
use scenebake::{Error, Host, ObjectHandle, Pack, Stage, Value};

/// Spawns an entry into an empty world, and asserts that it and its layers have the dump's
/// hierarchy, fields and references.
///
/// A late reference must be what its text finds from the object that has it. A dump shows neither
/// a field's name-rule attributes nor the tree before `attach`, so no late one may hinge on those.
pub fn spawn_and_compare<H: Host>(
    stage: &mut Stage<H>,
    pack: &Pack,
    name: &str,
) -> Result<(), Error> {
    stage.add_pack(pack)?;
    stage.spawn(pack.find(name).unwrap())?;

    let dumps = dump_with_layers(pack, name)?;
    let objects = stage.objects();
    let dumped_count: usize = dumps.iter().map(|(_, dump)| dump.objects.len()).sum();
    assert_eq!(objects.len(), dumped_count, "{name}");

    let mut rest = &objects[..];
    for (entry, dump) in &dumps {
        let rows = rest.split_off(..dump.objects.len()).unwrap();
        for (dumped, &handle) in dump.objects.iter().zip(rows) {
            let live = LiveObject {
                stage,
                entry,
                rows,
                handle,
            };
            live.assert_header(dumped);
            live.assert_components(dumped)?;
        }
    }
    Ok(())
}

/// The names and dumps of an entry and its layers, in the order in which they load.
fn dump_with_layers(pack: &Pack, name: &str) -> Result<Vec<(String, Contents)>, Error> {
    let mut dumps: Vec<(String, Contents)> = Vec::new();
    let mut pending = vec![name.to_owned()];
    while let Some(next) = pending.pop() {
        if dumps.iter().any(|(seen, _)| *seen == next) {
            continue;
        }
        let dump = inspect::entry(pack, pack.find(&next).unwrap())?;
        pending.extend(dump.layers.iter().rev().cloned());
        dumps.push((next, dump));
    }
    Ok(dumps)
}

/// A spawned object, with what it takes to read a dump's references.
struct LiveObject<'a, H> {
    stage: &'a Stage<H>,
    entry: &'a str,
    /// The objects of its entry.
    rows: &'a [ObjectHandle],
    handle: ObjectHandle,
}

impl<H: Host> LiveObject<'_, H> {
    fn assert_header(&self, dumped: &Object) {
        let Self {
            stage,
            entry,
            rows,
            handle,
        } = *self;
        let at_row = |row: Option<u32>| row.map(|row| rows[row as usize]);
        let instance = stage.instance(handle);
        let instantiator = instance.and_then(|instance| instance.instantiator());
        assert_eq!(&*stage.name(handle).unwrap(), dumped.name, "{entry}");
        assert_eq!(stage.parent(handle), at_row(dumped.parent), "{entry}");
        assert_eq!(stage.transform(handle), Some(dumped.transform), "{entry}");
        assert_eq!(stage.is_active(handle), dumped.active, "{entry}");
        assert_eq!(instantiator, at_row(dumped.instantiator), "{entry}");
    }

    fn assert_components(&self, dumped: &Object) -> Result<(), Error> {
        // An engine keeps no order among an entity's components.
        let mut wanted: Vec<_> = dumped.components.iter().collect();
        wanted.sort_by_key(|(name, _)| name);
        let mut found = self.stage.component_values(self.handle)?;
        found.sort_by_key(|&(name, _)| name);

        let entry = self.entry;
        let mismatch = || format!("{entry}: {wanted:?} were spawned as {found:?}");
        assert_eq!(wanted.len(), found.len(), "{}", mismatch());
        for ((name, value), (live_name, live_value)) in wanted.iter().zip(&found) {
            assert_eq!(name, live_name, "{}", mismatch());
            assert!(self.shows(value, live_value), "{}", mismatch());
        }
        Ok(())
    }

    /// A dump leaves out the fields that were omitted, and has no order in a map.
    fn shows(&self, dumped: &Value, live: &Value) -> bool {
        if let Some(Value::String(text)) = dumped.field("late") {
            return targets(live) == Some(self.find(text));
        }
        match (dumped, live) {
            (_, Value::Object(handle)) => match dumped.field("object") {
                Some(&Value::Int(row)) => self.rows[row as usize] == *handle,
                _ => false,
            },
            (_, Value::Prefab(_)) => dumped.field("prefab").is_some(),
            (Value::Struct(fields), _) => fields
                .iter()
                .all(|(name, field)| live.field(name).is_some_and(|live| self.shows(field, live))),
            (Value::List(dumped), Value::List(live)) => {
                let mut pairs = dumped.iter().zip(live);
                dumped.len() == live.len() && pairs.all(|(dumped, live)| self.shows(dumped, live))
            }
            (Value::Map(dumped), Value::Map(live)) => {
                let is_live = |(key, value): &(Value, Value)| {
                    live.iter().any(|(live_key, live_value)| {
                        self.shows(key, live_key) && self.shows(value, live_value)
                    })
                };
                dumped.len() == live.len() && dumped.iter().all(is_live)
            }
            (Value::Some(dumped), Value::Some(live)) => self.shows(dumped, live),
            (Value::Variant(name, dumped), Value::Variant(live_name, live)) => {
                name == live_name && self.shows(dumped, live)
            }
            _ => dumped == live,
        }
    }

    /// What a reference, as a dump spells it, finds from this object now.
    fn find(&self, text: &str) -> Vec<ObjectHandle> {
        let call = text
            .strip_suffix("\")")
            .and_then(|call| call.split_once("(\""));
        let Some((form, quoted)) = call else {
            return Vec::from_iter(self.stage.search(self.handle, text).unwrap());
        };
        let name = quoted.replace("\\\"", "\"").replace("\\\\", "\\");
        let search = self.stage.named(&name).from(self.handle);
        match form {
            "Name" => Vec::from_iter(search.resolve()),
            "First" => Vec::from_iter(search.find()),
            "Nearest" => Vec::from_iter(search.nearest().find()),
            "All" => search.all(),
            "Every" => search.every(),
            _ => panic!("{text} is no form of reference"),
        }
    }
}

/// The targets in a reference field, or `None` if the value is something else.
fn targets(live: &Value) -> Option<Vec<ObjectHandle>> {
    match live {
        Value::None => Some(Vec::new()),
        Value::Some(inner) => Some(vec![target(inner)?]),
        Value::List(items) => items.iter().map(target).collect(),
        _ => Some(vec![target(live)?]),
    }
}

fn target(live: &Value) -> Option<ObjectHandle> {
    match live {
        Value::Object(handle) => Some(*handle),
        _ => None,
    }
}
