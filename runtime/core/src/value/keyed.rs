//! Maps and sets, which merge key by key.
//!
//! One whose keys name objects changes as a whole, since the same key may be another handle on each
//! side of a merge.

use std::collections::BTreeMap;

use super::Value;
use crate::codec::{differ, encode};
use crate::format::Outside;
use crate::{SceneValue, Writer};

/// Whether any of some keys names an object.
pub fn names_objects<'a, K: SceneValue>(keys: impl Iterator<Item = &'a K>) -> bool {
    if !K::MAY_REFER {
        return false;
    }
    let (mut bytes, mut outside) = (Vec::new(), Outside::default());
    for key in keys {
        bytes.clear();
        key.write(&mut Writer::copying(&mut bytes, &mut outside));
    }
    !outside.objects.is_empty()
}

/// A map or a set after a merge.
pub struct Merged {
    /// The result.
    pub value: Value,
    /// Whether both sides had changed a key, and not alike.
    pub has_conflict: bool,
}

/// By each key's bytes: the key, and its item if it is a map's.
type Items<'a> = BTreeMap<Vec<u8>, (&'a Value, Option<&'a Value>)>;

fn items_of(value: &Value) -> Option<Items<'_>> {
    let items: Vec<_> = match value {
        Value::Map(pairs) => pairs.iter().map(|(key, item)| (key, Some(item))).collect(),
        Value::List(keys) => keys.iter().map(|key| (key, None)).collect(),
        _ => return None,
    };
    let is_keyed = !names_objects(items.iter().map(|&(key, _)| key));
    is_keyed.then(|| {
        items
            .into_iter()
            .map(|item| (encode(item.0), item))
            .collect()
    })
}

/// Does to `live` what turns `old` into `new`. They are maps, or lists that stand for sets. `None` if
/// they change as a whole.
pub fn merge_keyed(live: &Value, old: &Value, new: &Value) -> Option<Merged> {
    let (mut merged, old, new) = (items_of(live)?, items_of(old)?, items_of(new)?);
    let differs = |a: &Items<'_>, b: &Items<'_>, key| match (a.get(key), b.get(key)) {
        (Some((_, Some(a))), Some((_, Some(b)))) => differ(*a, *b),
        (a, b) => a.is_some() != b.is_some(),
    };
    let mut has_conflict = false;
    for key in old.keys().chain(new.keys()) {
        if !differs(&old, &new, key) || !differs(&merged, &new, key) {
            continue;
        }
        has_conflict |= differs(&merged, &old, key);
        match new.get(key) {
            Some(&item) => merged.insert(key.clone(), item),
            None => merged.remove(key),
        };
    }

    let items = merged.into_values();
    let value = match live {
        Value::Map(_) => {
            let pairs = items.filter_map(|(key, item)| Some((key.clone(), item?.clone())));
            Value::Map(pairs.collect())
        }
        _ => Value::List(items.map(|(key, _)| key.clone()).collect()),
    };
    Some(Merged {
        value,
        has_conflict,
    })
}
