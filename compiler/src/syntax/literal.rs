//! What literals mean. The common forms are read here, and the rest by `ron`.

use std::borrow::Cow;

use super::{Kind, Node};

#[derive(Clone, Copy)]
pub enum Number {
    Integer {
        negative: bool,
        magnitude: u128,
    },
    /// Each is rounded once, from the text.
    Float(f32, f64),
}

impl Number {
    pub fn to_floats(self) -> (f32, f64) {
        match self {
            Number::Integer {
                negative: true,
                magnitude,
            } => (-(magnitude as f32), -(magnitude as f64)),
            Number::Integer { magnitude, .. } => (magnitude as f32, magnitude as f64),
            Number::Float(single, double) => (single, double),
        }
    }
}

/// The sign, the digits, and whether there is a point, if the text is as plain as `-12.5`.
fn plain_decimal(text: &str) -> Option<(bool, u64, bool)> {
    let bytes = text.as_bytes();
    let negative = bytes[0] == b'-';
    let (mut at, mut digits, mut has_point) = (negative as usize, 0, false);
    if bytes.len() > 18 || at == bytes.len() || bytes[at] == b'.' {
        return None;
    }
    while at < bytes.len() {
        match bytes[at] {
            digit @ b'0'..=b'9' => digits = digits * 10 + (digit - b'0') as u64,
            b'.' if !has_point => has_point = true,
            _ => return None,
        }
        at += 1;
    }
    Some((negative, digits, has_point))
}

fn number(text: &str) -> Option<Number> {
    match plain_decimal(text) {
        Some((negative, digits, false)) => {
            return Some(Number::Integer {
                negative,
                magnitude: digits.into(),
            });
        }
        Some(_) => return Some(Number::Float(text.parse().ok()?, text.parse().ok()?)),
        None => {}
    }
    let value @ ron::Value::Number(number) = ron::from_str(text).ok()? else {
        return None;
    };
    Some(
        match (
            value.clone().into_rust::<i128>(),
            value.into_rust::<u128>(),
            number.into_f64(),
        ) {
            (Ok(integer), ..) => Number::Integer {
                negative: integer < 0,
                magnitude: integer.unsigned_abs(),
            },
            (_, Ok(magnitude), _) => Number::Integer {
                negative: false,
                magnitude,
            },
            (.., float) => Number::Float(
                ron::from_str(text).unwrap_or(float as f32),
                ron::from_str(text).unwrap_or(float),
            ),
        },
    )
}

fn decode(text: &str) -> Result<ron::Value, String> {
    ron::from_str(&text.replace("\r\n", "\n")).map_err(|error| error.code.to_string())
}

/// Says what is wrong with a literal.
pub(super) fn check(kind: Kind, text: &str) -> Result<(), String> {
    match kind {
        Kind::Number if plain_decimal(text).is_some() || number(text).is_some() => Ok(()),
        Kind::Number => Err("this is not a number".to_owned()),
        Kind::Char => decode(text).map(drop).map_err(|_| {
            "single quotes hold one character; a string takes double quotes".to_owned()
        }),
        _ => decode(text).map(drop).map_err(|why| {
            format!("a wrong backslash escape ({why}); in an asset name or a path, write `/`")
        }),
    }
}

impl<'a> Node<'a> {
    pub fn string(self) -> Option<Cow<'a, str>> {
        let text = self.text();
        match self.kind() {
            Kind::PlainString => Some(Cow::Borrowed(&text[1..text.len() - 1])),
            Kind::String => decode(text)
                .ok()?
                .into_rust::<String>()
                .ok()
                .map(Cow::Owned),
            _ => None,
        }
    }

    pub fn bytes(self) -> Option<Vec<u8>> {
        if let Some(Ok(ron::Value::Bytes(bytes))) =
            (self.kind() == Kind::Bytes).then(|| decode(self.text()))
        {
            Some(bytes)
        } else {
            None
        }
    }

    pub fn char(self) -> Option<char> {
        (self.kind() == Kind::Char).then(|| ron::from_str(self.text()).ok())?
    }

    pub fn bool(self) -> Option<bool> {
        (self.kind() == Kind::Word).then(|| self.text().parse().ok())?
    }

    pub fn number(self) -> Option<Number> {
        let is_special = || self.text().starts_with("inf") || self.text().starts_with("NaN");
        (self.kind() == Kind::Number || self.kind() == Kind::Word && is_special())
            .then(|| number(self.text()))?
    }
}
