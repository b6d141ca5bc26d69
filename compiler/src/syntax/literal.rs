//! What literals mean.

use std::borrow::Cow;

use super::escapes::unquote;
use super::{Kind, Node};
use crate::diagnostics::DocumentId;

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

/// One that is long or a byte, or has a base, an exponent, a suffix or underscores.
fn unusual_number(text: &str) -> Option<Number> {
    if text.starts_with("b'") {
        let [byte] = unquote(text).ok()?[..] else {
            return None;
        };
        return Some(Number::Integer {
            negative: false,
            magnitude: byte.into(),
        });
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    integer(text.starts_with('-'), unsigned).or_else(|| float(text, unsigned))
}

fn integer(negative: bool, unsigned: &str) -> Option<Number> {
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, 10),
    };
    let (digits, suffix) = digits.split_at(digits.find(['i', 'u']).unwrap_or(digits.len()));
    if !digits.starts_with(|first: char| first.is_digit(radix)) {
        return None;
    }
    let magnitude = u128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    let most = match (suffix, negative) {
        ("" | "i128" | "u128", true) => i128::MIN.unsigned_abs(),
        ("" | "i128" | "u128", false) => u128::MAX,
        ("u8" | "u16" | "u32" | "u64", true) => 0,
        ("u8" | "u16" | "u32" | "u64", false) => (1 << suffix[1..].parse::<u8>().ok()?) - 1,
        ("i8" | "i16" | "i32" | "i64", _) => {
            (1 << (suffix[1..].parse::<u8>().ok()? - 1)) - u128::from(!negative)
        }
        _ => return None,
    };
    (magnitude <= most).then_some(Number::Integer {
        negative: negative && magnitude > 0,
        magnitude,
    })
}

/// Each width is read from the text, unless a suffix names the other.
fn float(text: &str, unsigned: &str) -> Option<Number> {
    let suffix = ["f32", "f64"]
        .into_iter()
        .find(|suffix| text.ends_with(suffix))
        .unwrap_or("");
    let bare = unsigned.strip_suffix(suffix)?;
    // Rust would also take `infinity` and `nan`.
    let is_word = matches!(bare, "inf" | "NaN");
    if !(is_word || bare.starts_with(|first: char| first.is_ascii_digit() || first == '.'))
        || bare.contains("._")
    {
        return None;
    }
    let plain = text.strip_suffix(suffix)?.replace('_', "");
    let (single, double): (f32, f64) = (plain.parse().ok()?, plain.parse().ok()?);
    Some(match suffix {
        "f32" => Number::Float(single, single.into()),
        "f64" => Number::Float(double as f32, double),
        _ => Number::Float(single, double),
    })
}

fn string(text: &str) -> Result<String, &'static str> {
    String::from_utf8(unquote(text)?).map_err(|_| "its bytes are not UTF-8")
}

fn character(text: &str) -> Option<char> {
    string(text).ok()?.parse().ok()
}

/// The value of a text that is one string and nothing else.
pub fn string_in(text: &str) -> Option<String> {
    let tree = super::parse(text, 0);
    let syntax = tree.faultless(text, DocumentId::FIRST)?;
    syntax.node(0).string().map(String::from)
}

/// As `str::trim`, but quick for a text that starts and ends with a visible character of ASCII.
pub fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// Says what is wrong with a literal.
pub(super) fn check(kind: Kind, text: &str) -> Result<(), String> {
    let wrong_escape =
        |why| format!("a wrong backslash escape ({why}); in an asset name or a path, write `/`");
    match kind {
        Kind::Number if number(text).is_none() => Err("this is not a number".to_owned()),
        Kind::Range if range(text).is_none() => {
            Err("this is not a number, nor a range such as `1..3`".to_owned())
        }
        Kind::Char if character(text).is_none() => {
            Err("single quotes hold one character; a string takes double quotes".to_owned())
        }
        Kind::String => string(text).map(drop).map_err(wrong_escape),
        Kind::Bytes => unquote(text).map(drop).map_err(wrong_escape),
        _ => Ok(()),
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
            Kind::String => string(self.text()).ok().map(Cow::Owned),
            _ => None,
        }
    }

    /// Its value, if it is a byte string.
    pub fn bytes(self) -> Option<Vec<u8>> {
        if self.kind() != Kind::Bytes {
            return None;
        }
        unquote(self.text()).ok()
    }

    /// Its value, if it is a character.
    pub fn char(self) -> Option<char> {
        match self.kind() {
            Kind::Char => character(self.text()),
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
