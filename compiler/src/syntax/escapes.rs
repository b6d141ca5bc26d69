//! What stands between quotes. RON allows more there than Rust does, such as any text in a byte string.

/// The content of a string, a byte string, a character or a byte, which the lexer has found to be closed.
/// A line end in it is `\n`, however the file was checked out.
pub(super) fn unquote(literal: &str) -> Result<Vec<u8>, &'static str> {
    let literal = literal.trim_start_matches('b').replace("\r\n", "\n");
    let quoted = literal.trim_matches(['r', '#']);
    let mut rest = &quoted[1..quoted.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while !literal.starts_with('r')
        && let Some((plain, escape)) = rest.split_once('\\')
    {
        bytes.extend_from_slice(plain.as_bytes());
        rest = add_escaped(escape, &mut bytes)?;
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(bytes)
}

/// Adds what the start of a text means after a backslash, and returns the rest.
fn add_escaped<'t>(text: &'t str, bytes: &mut Vec<u8>) -> Result<&'t str, &'static str> {
    const UNKNOWN: &str = "unknown escape character";
    let (letter, rest) = text.split_at_checked(1).ok_or(UNKNOWN)?;
    match letter {
        "'" | "\"" | "\\" => bytes.extend_from_slice(letter.as_bytes()),
        "n" => bytes.push(b'\n'),
        "r" => bytes.push(b'\r'),
        "t" => bytes.push(b'\t'),
        "0" => bytes.push(0),
        "\n" => return Ok(rest.trim_start_matches([' ', '\t', '\n', '\r'])),
        "x" => {
            let byte = rest.get(..2).and_then(hexadecimal);
            bytes.push(byte.ok_or("`\\x` takes two hexadecimal digits")? as u8);
            return Ok(&rest[2..]);
        }
        "u" => {
            const WRONG: &str = "`\\u` takes the number of a character, as in `\\u{e9}`";
            let (digits, rest) = rest
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'))
                .ok_or(WRONG)?;
            let character = hexadecimal(digits).and_then(char::from_u32).ok_or(WRONG)?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(rest);
        }
        _ => return Err(UNKNOWN),
    }
    Ok(rest)
}

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16)
        .ok()
        .filter(|_| digits.len() <= 6 && !digits.starts_with('+'))
}
