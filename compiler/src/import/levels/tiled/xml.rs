//! Turns Tiled's XML into the shape of its JSON, so that there is one reader. Attributes stay strings.

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use serde_json::{Map, Value as Json, json};

/// As for JSON. The readers walk groups and classes by recursion.
const MOST_DEPTH: usize = 128;

#[derive(Default)]
struct Element {
    tag: String,
    members: Map<String, Json>,
    text: String,
}

pub fn parse(text: &str) -> Result<Json, String> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open = Vec::new();
    let mut read = || -> Result<Json, Box<dyn std::error::Error>> {
        loop {
            let text = match reader.read_event()? {
                Event::Start(_) if open.len() == MOST_DEPTH => {
                    return Err("it is nested too deeply".into());
                }
                Event::Start(start) => {
                    open.push(Element::of(&start)?);
                    continue;
                }
                Event::End(_) => {
                    let mut element = open.pop().ok_or("a tag is closed twice")?;
                    let Some(parent) = open.last_mut() else {
                        element
                            .members
                            .insert("type".to_owned(), element.tag.into());
                        return Ok(element.members.into());
                    };
                    parent.adopt(element);
                    continue;
                }
                Event::Text(text) => text.xml10_content()?.into_owned(),
                Event::CData(text) => text.xml10_content()?.into_owned(),
                Event::GeneralRef(name) => {
                    quick_xml::escape::unescape(&format!("&{};", name.decode()?))?.into_owned()
                }
                Event::Eof => return Err("it ends too early".into()),
                _ => continue,
            };
            if let Some(element) = open.last_mut() {
                element.text += &text;
            }
        }
    };
    read().map_err(|cause| {
        let before = &text.as_bytes()[..text.len().min(reader.buffer_position() as usize)];
        format!(
            "{cause}, at line {}",
            before.split(|&byte| byte == b'\n').count()
        )
    })
}

impl Element {
    fn of(start: &BytesStart<'_>) -> Result<Self, Box<dyn std::error::Error>> {
        let mut element = Self {
            tag: str::from_utf8(start.name().as_ref())?.to_owned(),
            ..Self::default()
        };
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            element.members.insert(
                str::from_utf8(attribute.key.as_ref())?.to_owned(),
                value.into(),
            );
        }
        Ok(element)
    }

    fn set(&mut self, name: &str, value: impl Into<Json>) {
        self.members.insert(name.to_owned(), value.into());
    }

    fn push(&mut self, list: &str, item: impl Into<Json>) {
        if let Json::Array(items) = self.members.entry(list).or_insert(json!([])) {
            items.push(item.into());
        }
    }

    fn take(&mut self, name: &str) -> Json {
        self.members.remove(name).unwrap_or_default()
    }

    fn adopt(&mut self, mut child: Self) {
        let tag = std::mem::take(&mut child.tag);
        match (&*self.tag, &*tag) {
            ("template", _) | ("tile", "objectgroup") | (_, "tileoffset") => {
                self.set(&tag, child.members);
            }
            (_, "layer" | "objectgroup" | "imagelayer" | "group") => {
                child.set("type", if tag == "layer" { "tilelayer" } else { &tag });
                self.push("layers", child.members);
            }
            ("data" | "chunk", "tile") => self.push("data", child.take("gid")),
            (_, "tileset" | "tile" | "object") => self.push(&format!("{tag}s"), child.members),
            (_, "data" | "chunk") => {
                child.members.entry("data").or_insert(child.text.into());
                if tag == "data" {
                    self.members.extend(child.members);
                } else {
                    self.push("chunks", child.members);
                }
            }
            (_, "properties" | "animation") => self.set(&tag, child.take("items")),
            (_, "frame") => self.push("items", child.members),
            (_, "property" | "item") => {
                let inner = [child.take("properties"), child.take("items")]
                    .into_iter()
                    .find(|it| !it.is_null());
                child
                    .members
                    .entry("value")
                    .or_insert(inner.unwrap_or(child.text.into()));
                self.push("items", child.members);
            }
            (_, "image") => {
                for (from, to) in [
                    ("source", "image"),
                    ("width", "imagewidth"),
                    ("height", "imageheight"),
                    ("trans", "transparentcolor"),
                ] {
                    self.set(to, child.take(from));
                }
                self.set("embedded", child.members.contains_key("data"));
            }
            (_, "polygon" | "polyline") => {
                let points = child.take("points");
                let pairs = points
                    .as_str()
                    .unwrap_or_default()
                    .split_whitespace()
                    .filter_map(|pair| pair.split_once(','));
                self.set(
                    &tag,
                    Json::from_iter(pairs.map(|(x, y)| json!({"x": x, "y": y}))),
                );
            }
            (_, "text") => self.set("text", json!({"text": child.text})),
            (_, "ellipse" | "point" | "capsule") => self.set(&tag, true),
            // The rest is the editor's own, such as its brushes.
            _ => {}
        }
    }
}
