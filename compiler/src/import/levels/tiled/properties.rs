//! Custom properties, with the defaults and the enums that a project's custom types give them.

use serde_json::{Value as Json, json};

use super::MapReader;
use super::json::{Members, flag, number};
use crate::import::levels::level::{Field, Value};
use crate::import::levels::reading::colour;

/// Classes that hold each other end here.
const MOST_DEPTH: u32 = 12;

/// Puts fields over others. One of a class replaces the whole.
pub fn lay_over(fields: &mut Vec<Field>, later: Vec<Field>) {
    for field in later {
        fields.retain(|other| other.name != field.name);
        fields.push(field);
    }
}

/// Tiled has no way to say that a member has none, other than an empty text.
fn has_default(member: &&Json) -> bool {
    member["value"] != ""
}

/// Before 1.2, JSON had a map of values and another of types.
fn listed(owner: &Json) -> Vec<Json> {
    match &owner["properties"] {
        Json::Object(map) => map.iter().map(|(name, value)| json!({"name": name, "value": value, "type": owner["propertytypes"][name]})).collect(),
        _ => owner.list("properties").to_vec(),
    }
}

impl MapReader<'_, '_, '_> {
    /// The properties of something in a file.
    pub fn fields(&mut self, owner: &Json, file: &str) -> Result<Vec<Field>, String> {
        listed(owner)
            .iter()
            .map(|property| self.field(property, file, 0))
            .collect()
    }

    /// The members of a class, as the project has them.
    pub fn defaults(&mut self, class: &str) -> Result<Vec<Field>, String> {
        let (file, members) = (
            self.project.file.clone(),
            self.custom_type(class).list("members").to_vec(),
        );
        members
            .iter()
            .filter(has_default)
            .map(|member| self.field(member, &file, 0))
            .collect()
    }

    fn custom_type(&self, name: &str) -> &Json {
        let mut types = self.project.json.list("propertyTypes").iter();
        types.find(|ty| ty["name"] == name).unwrap_or(&Json::Null)
    }

    fn field(&mut self, property: &Json, file: &str, depth: u32) -> Result<Field, String> {
        let (name, json) = (property.text("name"), &property["value"]);
        let custom = [property.text("propertytype"), property.text("propertyType")].concat();
        let text = json.as_str().unwrap_or_default();
        let misfit = || format!("the property `{name}` is no {}", property.text("type"));
        let value = match property.text("type") {
            _ if depth > MOST_DEPTH => {
                return Err(format!("the property `{name}` is nested too deeply"));
            }
            _ if self.custom_type(&custom)["type"] == "enum" => {
                variants(self.custom_type(&custom), json)
            }
            "class" => Value::Members(self.members(&custom, json, file, depth)?),
            "list" => Value::List(
                property
                    .list("value")
                    .iter()
                    .map(|item| Ok(self.field(item, file, depth + 1)?.value))
                    .collect::<Result<_, String>>()?,
            ),
            "bool" => Value::Bool(flag(json).ok_or_else(misfit)?),
            "int" | "float" => Value::Number(
                number(json)
                    .filter(|number| number.is_finite())
                    .ok_or_else(misfit)?
                    .to_string(),
            ),
            "color" | "file" if text.is_empty() => Value::Null,
            "color" => Value::Colour(colour(text).ok_or_else(misfit)?),
            "file" => Value::Text(self.reading.beside(file, text)?),
            "object" => match property.count("value") {
                0 => Value::Null,
                number => Value::Reference(self.guid("object", number)),
            },
            _ => match json {
                Json::Bool(flag) => Value::Bool(*flag),
                Json::Number(number) => Value::Number(number.to_string()),
                Json::Object(_) => Value::Members(self.members("", json, file, depth)?),
                _ => Value::Text(text.to_owned()),
            },
        };
        let class = if matches!(value, Value::Members(_)) {
            custom
        } else {
            String::new()
        };
        Ok(Field {
            name: name.to_owned(),
            class,
            value,
        })
    }

    /// XML lists the members that are set with their types. JSON has only their values.
    fn members(
        &mut self,
        class: &str,
        stated: &Json,
        file: &str,
        depth: u32,
    ) -> Result<Vec<Field>, String> {
        let (project, declared) = (
            self.project.file.clone(),
            self.custom_type(class).list("members").to_vec(),
        );
        let mut set = stated.as_array().cloned().unwrap_or_default();
        for (name, value) in stated.as_object().into_iter().flatten() {
            let mut member = declared
                .iter()
                .find(|member| member["name"] == **name)
                .cloned()
                .unwrap_or(json!({"name": name}));
            member["value"] = value.clone();
            set.push(member);
        }
        let mut members = Vec::new();
        for member in declared
            .iter()
            .filter(has_default)
            .filter(|member| set.iter().all(|other| other["name"] != member["name"]))
        {
            members.push(self.field(member, &project, depth + 1)?);
        }
        for member in &set {
            members.push(self.field(member, file, depth + 1)?);
        }
        Ok(members)
    }
}

/// The name of an enum's value, or the list of its flags.
fn variants(definition: &Json, json: &Json) -> Value {
    let (values, has_flags) = (
        definition.list("values"),
        definition.flag_or("valuesAsFlags", false),
    );
    let mut names: Vec<_> = json
        .as_str()
        .unwrap_or_default()
        .split(',')
        .filter(|name| !name.is_empty())
        .collect();
    if definition["storageType"] == "int" {
        let stored = number(json).unwrap_or_default() as u64;
        let is_set = |place: u64| {
            if has_flags {
                place < 64 && stored >> place & 1 == 1
            } else {
                stored == place
            }
        };
        names = (0..)
            .zip(values)
            .filter(|&(place, _)| is_set(place))
            .filter_map(|(_, name)| name.as_str())
            .collect();
    }
    let mut names = names.into_iter().map(|name| Value::Text(name.to_owned()));
    if has_flags {
        Value::List(names.collect())
    } else {
        names.next().unwrap_or(Value::Null)
    }
}
