//! What literals mean. The common forms are read here, and the rest by `ron`.

use std::borrow::Cow;

use super::{Kind, Node};

/// A number as it is written, before it has a type.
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
    /// The nearest float of each width.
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

/// A range as it is written.
pub struct Range {
    pub start: Number,
    pub end: Number,
    pub is_inclusive: bool,
}

fn range(text: &str) -> Option<Range> {
    let (start, rest) = text.split_once("..")?;
    let end = rest.strip_prefix('=').unwrap_or(rest);
    if start.is_empty() || end.is_empty() || rest.starts_with('.') {
        return None;
    }
    Some(Range {
        start: number(start)?,
        end: number(end)?,
        is_inclusive: end.len() < rest.len(),
    })
}

/// A number as plain as `-12.5`.
struct PlainDecimal {
    negative: bool,
    /// Its digits as one integer, without the point.
    digits: u64,
    has_point: bool,
}

fn plain_decimal(text: &str) -> Option<PlainDecimal> {
    let bytes = text.as_bytes();
    let negative = bytes[0] == b'-';
    let mut at = negative as usize;
    // With 18 digits at most, `digits` cannot overflow.
    if bytes.len() > 18 || at == bytes.len() || bytes[at] == b'.' {
        return None;
    }
    let mut digits = 0;
    let mut has_point = false;
    while at < bytes.len() {
        match bytes[at] {
            digit @ b'0'..=b'9' => digits = digits * 10 + (digit - b'0') as u64,
            b'.' if !has_point => has_point = true,
            _ => return None,
        }
        at += 1;
    }
    Some(PlainDecimal {
        negative,
        digits,
        has_point,
    })
}

fn number(text: &str) -> Option<Number> {
    let Some(plain) = plain_decimal(text) else {
        return unusual_number(text);
    };
    if plain.has_point {
        return Some(Number::Float(text.parse().ok()?, text.parse().ok()?));
    }
    Some(Number::Integer {
        negative: plain.negative,
        magnitude: plain.digits.into(),
    })
}

/// One that is long, or has a base, an exponent, a suffix or underscores.
fn unusual_number(text: &str) -> Option<Number> {
    let value: ron::Value = ron::from_str(text).ok()?;
    let ron::Value::Number(number) = value else {
        return None;
    };
    if let Ok(integer) = value.clone().into_rust::<i128>() {
        return Some(Number::Integer {
            negative: integer < 0,
            magnitude: integer.unsigned_abs(),
        });
    }
    if let Ok(magnitude) = value.into_rust::<u128>() {
        return Some(Number::Integer {
            negative: false,
            magnitude,
        });
    }
    // Each width is read from the text, unless a suffix names the other.
    let float = number.into_f64();
    let single = ron::from_str(text).unwrap_or(float as f32);
    let double = ron::from_str(text).unwrap_or(float);
    Some(Number::Float(single, double))
}

/// Decodes a quoted literal. A line end in it is `\n`, however the file was checked out.
fn decode(text: &str) -> Result<ron::Value, String> {
    ron::from_str(&text.replace("\r\n", "\n")).map_err(|error| error.code.to_string())
}

/// Says what is wrong with a literal.
pub(super) fn check(kind: Kind, text: &str) -> Result<(), String> {
    match kind {
        Kind::Number if plain_decimal(text).is_some() || number(text).is_some() => Ok(()),
        Kind::Number => Err("this is not a number".to_owned()),
        Kind::Range => range(text)
            .map(drop)
            .ok_or_else(|| "this is not a number, nor a range such as `1..3`".to_owned()),
        Kind::Char => decode(text).map(drop).map_err(|_| {
            "single quotes hold one character; a string takes double quotes".to_owned()
        }),
        _ => decode(text).map(drop).map_err(|why| {
            format!("a wrong backslash escape ({why}); in an asset name or a path, write `/`")
        }),
    }
}

impl<'a> Node<'a> {
    /// Its bounds, if it is a range.
    pub fn range(self) -> Option<Range> {
        if self.kind() == Kind::Range {
            range(self.text())
        } else {
            None
        }
    }

    /// Its value, if it is a string.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let text = self.text();
        match self.kind() {
            Kind::PlainString => Some(Cow::Borrowed(&text[1..text.len() - 1])),
            Kind::String => match decode(text) {
                Ok(ron::Value::String(string)) => Some(Cow::Owned(string)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Its value, if it is a byte string.
    pub fn bytes(self) -> Option<Vec<u8>> {
        if self.kind() != Kind::Bytes {
            return None;
        }
        match decode(self.text()) {
            Ok(ron::Value::Bytes(bytes)) => Some(bytes),
            _ => None,
        }
    }

    /// Its value, if it is a character.
    pub fn char(self) -> Option<char> {
        match self.kind() {
            Kind::Char => ron::from_str(self.text()).ok(),
            _ => None,
        }
    }

    /// Its value, if it is `true` or `false`.
    pub fn bool(self) -> Option<bool> {
        match self.kind() {
            Kind::Word => self.text().parse().ok(),
            _ => None,
        }
    }

    /// Its value, if it is a number. The words `inf` and `NaN` count, also with a suffix.
    pub fn number(self) -> Option<Number> {
        match self.kind() {
            Kind::Number => number(self.text()),
            Kind::Word if self.text().starts_with("inf") || self.text().starts_with("NaN") => {
                number(self.text())
            }
            _ => None,
        }
    }
}
