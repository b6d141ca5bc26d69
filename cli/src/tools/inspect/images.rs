//! Puts the images that the map draws into the page, as that may not load anything.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use scenebake_analysis::{InspectedEntry, Session};

/// With more bytes of images, a page would take long to open.
const MOST_BYTES: usize = 48 << 20;

/// A `data:` URL for each image that a browser can show, by its path under the asset root.
pub fn data_urls<'e>(
    session: &Session,
    entries: &'e [InspectedEntry],
) -> BTreeMap<&'e str, String> {
    let mut urls = BTreeMap::new();
    let mut room = MOST_BYTES;
    for image in BTreeSet::from_iter(entries.iter().flat_map(InspectedEntry::images)) {
        if let Some(media_type) = media_type(image)
            && let Some(bytes) = read(session, image)
            && let Some(left) = room.checked_sub(bytes.len())
        {
            room = left;
            let content = BASE64_STANDARD.encode(bytes);
            urls.insert(image, format!("data:{media_type};base64,{content}"));
        }
    }
    urls
}

/// Only a file that the bake has listed is read, so no path can lead out of the asset root.
fn read(session: &Session, image: &str) -> Option<Vec<u8>> {
    let listed = session.catalog().listing.file(image)?;
    let path = session.sources().roots.path_of(listed);
    session.files().read(&path, session.config().limits()).ok()
}

fn media_type(image: &str) -> Option<&'static str> {
    let (_, extension) = image.rsplit_once('.')?;
    match extension.to_ascii_lowercase().as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "bmp" => Some("image/bmp"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}
