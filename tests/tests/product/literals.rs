//! Numbers, quoted texts and attributes, against the `ron` crate.

use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::syntax::{Node, Number, parse};

/// Every text of one to `most` of the pieces.
fn texts_of(pieces: &[&str], most: usize) -> Vec<String> {
    let (mut all, mut longest) = (Vec::new(), vec![String::new()]);
    for _ in 0..most {
        longest = longest
            .iter()
            .flat_map(|start| pieces.iter().map(move |piece| format!("{start}{piece}")))
            .collect();
        all.extend_from_slice(&longest);
    }
    all
}

fn read<T>(text: &str, get: impl Fn(Node<'_>) -> Option<T>) -> Option<T> {
    let tree = parse(text, 8);
    let syntax = tree.faultless(text, DocumentId::FIRST)?;
    get(syntax.node(0))
}

#[test]
fn numbers() {
    let pieces = [
        "-", "+", "0", "1", "128", "256", "_", ".", "e", "0x", "0b", "f", "i8", "u8", "u64", "f32",
        "f64", "inf", "NaN", "inity",
    ];
    let mut accepted = 0;
    for text in texts_of(&pieces, 4)
        .iter()
        .filter(|text| !text.contains(".."))
    {
        let ours = read(text, |node| node.number());
        let theirs = match ron::from_str(text) {
            Ok(ron::Value::Number(number)) => Some(number),
            _ => None,
        };
        assert_eq!(ours.is_some(), theirs.is_some(), "{text}");
        let (Some(ours), Some(theirs)) = (ours, theirs) else {
            continue;
        };
        accepted += 1;
        let is_float = matches!(theirs, ron::Number::F32(_) | ron::Number::F64(_));
        assert_eq!(matches!(ours, Number::Float(..)), is_float, "{text}");
        // An integer has no sign of zero.
        let spell = |number: f64| {
            if is_float {
                format!("{number:?}")
            } else {
                format!("{:?}", number + 0.0)
            }
        };
        assert_eq!(
            spell(ours.to_floats().1),
            spell(theirs.into_f64()),
            "{text}"
        );
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn quoted_texts() {
    let pieces = [
        "a",
        "é",
        "\\",
        "\\\\",
        "\\n",
        "\\\"",
        "'",
        "\\\n ",
        "\\x41",
        "\\xc3\\xa9",
        "\\xff",
        "\\x+1",
        "\\u{e9}",
        "\\u{}",
        "\\u{d800}",
        "\\u{0000041}",
        "#",
        "r",
    ];
    for content in texts_of(&pieces, 3) {
        for (open, close) in [("\"", "\""), ("r#\"", "\"#"), ("b\"", "\""), ("br\"", "\"")] {
            let text = format!("{open}{content}{close}");
            let ours = read(&text, |node| match node.string() {
                Some(string) => Some(ron::Value::String(string.into())),
                None => node.bytes().map(ron::Value::Bytes),
            });
            assert_eq!(ours, ron::from_str(&text).ok(), "{text}");
        }
    }
}

#[test]
fn characters_and_bytes() {
    for content in [
        "a", "é", "'", "\\'", "\"", "\\n", "\\x41", "\\xff", "\\u{e9}", "\\q", "ab", "",
    ] {
        let text = format!("'{content}'");
        assert_eq!(
            read(&text, |node| node.char()),
            ron::from_str(&text).ok(),
            "{text}"
        );
        let text = format!("b'{content}'");
        let ours = read(&text, |node| Some(node.number()?.to_floats().1 as u8));
        assert_eq!(ours, ron::from_str(&text).ok(), "{text}");
    }
}

#[test]
fn attributes() {
    for (attribute, unwraps_variants) in [
        ("#![enable(implicit_some)]", Some(false)),
        (
            "# ! [ /* a */ enable (unwrap_newtypes, unwrap_variant_newtypes,) ]",
            Some(true),
        ),
        (
            "#![enable(unwrap_variant_newtypes)] #![enable(explicit_struct_names)]",
            Some(true),
        ),
        ("#![type = \"a::B]\"] #![schema = r\"b.ron\"]", Some(false)),
        ("#![enable(implicit_none)]", None),
        ("#![enable(implicit_some implicit_some)]", None),
        ("#![disable(implicit_some)]", None),
        ("#![type = 1]", None),
        ("#![enable(implicit_some)", None),
        ("#![]", None),
    ] {
        let text = format!("{attribute} 1");
        assert_eq!(
            read(&text, |node| Some(node.syntax.unwraps_variants)),
            unwraps_variants,
            "{text}"
        );
        assert_eq!(
            ron::from_str::<u8>(&text).is_ok(),
            unwraps_variants.is_some(),
            "{text}"
        );
    }
}
