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
    /// How many of them follow the point, if it has one.
    decimals: Option<usize>,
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
    let mut decimals = None;
    while at < bytes.len() {
        match bytes[at] {
            digit @ b'0'..=b'9' => digits = digits * 10 + (digit - b'0') as u64,
            b'.' if decimals.is_none() => decimals = Some(bytes.len() - at - 1),
            _ => return None,
        }
        at += 1;
    }
    Some(PlainDecimal {
        negative,
        digits,
        decimals,
    })
}

static POWERS_OF_TEN: [f64; 17] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
];

fn number(text: &str) -> Option<Number> {
    let Some(plain) = plain_decimal(text) else {
        return unusual_number(text);
    };
    if let Some(decimals) = plain.decimals {
        // Both numbers are exact, so the division is the only rounding.
        let magnitude = plain.digits as f64 / POWERS_OF_TEN[decimals];
        // A second rounding can differ from a single one only halfway between two `f32`s.
        let is_halfway = magnitude.to_bits() & ((1 << 29) - 1) == 1 << 28;
        if plain.digits > 1 << f64::MANTISSA_DIGITS || is_halfway {
            return Some(Number::Float(text.parse().ok()?, text.parse().ok()?));
        }
        let double = if plain.negative {
            -magnitude
        } else {
            magnitude
        };
        return Some(Number::Float(double as f32, double));
    }
    Some(Number::Integer {
        negative: plain.negative,
        magnitude: plain.digits.into(),
    })
}

/// One that is long, or has a base, an exponent, a suffix or underscores.
fn unusual_number(text: &str) -> Option<Number> {
    if let Some(integer) = wide_integer(text) {
        return Some(integer);
    }
    let ron::Value::Number(number) = ron::from_str(text).ok()? else {
        return None;
    };
    if let Ok(integer) = ron::Value::Number(number)
        .into_rust::<i64>()
        .map(i128::from)
        .or_else(|_| {
            ron::Value::Number(number)
                .into_rust::<u64>()
                .map(i128::from)
        })
    {
        return Some(Number::Integer {
            negative: integer < 0,
            magnitude: integer.unsigned_abs(),
        });
    }
    // Each width is read from the text, unless a suffix names the other.
    let float = number.into_f64();
    let single = ron::from_str(text).unwrap_or(float as f32);
    let double = ron::from_str(text).unwrap_or(float);
    Some(Number::Float(single, double))
}

/// An integer without a suffix, or with one of 128 bits. `ron` reads those only with a feature, and
/// turning that on would have Cargo build Bevy again.
fn wide_integer(text: &str) -> Option<Number> {
    let negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, 10),
    };
    let bare = digits
        .strip_suffix("i128")
        .or(digits.strip_suffix("u128"))
        .unwrap_or(digits);
    if !bare.starts_with(|first: char| first.is_digit(radix)) {
        return None;
    }
    let magnitude = u128::from_str_radix(&bare.replace('_', ""), radix).ok()?;
    let most = if negative {
        i128::MIN.unsigned_abs()
    } else {
        u128::MAX
    };
    (magnitude <= most).then_some(Number::Integer {
        negative: negative && magnitude > 0,
        magnitude,
    })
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
        match self.kind() {
            Kind::PlainString => {
                let quoted = self.bytes_in_text();
                Some(Cow::Borrowed(
                    &self.syntax.text[quoted.start + 1..quoted.end - 1],
                ))
            }
            Kind::String => match decode(self.text()) {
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
