//! Takes packs and saves apart and seals them again, as the manual describes the container.

/// The magic, the version, the checksum and the length.
pub const HEADER_SIZE: usize = 28;

/// The first bytes of a file, which say its kind and its version.
pub fn kind_of(file: &[u8]) -> &[u8] {
    &file[..12]
}

fn varint(bytes: &mut &[u8]) -> usize {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    bytes
        .split_off(..length)
        .unwrap()
        .iter()
        .rev()
        .fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
}

/// A file's blocks, decompressed.
pub fn blocks(file: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = &file[HEADER_SIZE..];
    let mut blocks = Vec::new();
    while !rest.is_empty() {
        let size = varint(&mut rest);
        let stored_size = varint(&mut rest);
        let stored = rest.split_off(..stored_size).unwrap();
        blocks.push(lz4_flex::block::decompress(stored, size).unwrap());
    }
    blocks
}

/// The inverse of [`blocks`], with a right checksum.
pub fn seal(kind: &[u8], blocks: &[Vec<u8>]) -> Vec<u8> {
    let body: Vec<u8> = blocks
        .iter()
        .flat_map(|block| scenebake_core::format::compress(block))
        .collect();
    with_header(kind, &body)
}

/// Puts a header with the right length and checksum before compressed blocks.
pub fn with_header(kind: &[u8], body: &[u8]) -> Vec<u8> {
    let checked = [&((HEADER_SIZE + body.len()) as u64).to_le_bytes(), body].concat();
    [
        kind,
        &twox_hash::XxHash3_64::oneshot_with_seed(u64::from(kind[8].saturating_sub(1)), &checked)
            .to_le_bytes(),
        &checked,
    ]
    .concat()
}

/// Parts the blocks of a file as a fuzzer sees it: decompressed, and with no checksum to get past.
const SEPARATOR: &[u8; 4] = b"\xfe\xed\xfa\xce";

/// A file in the form that a fuzzer changes.
pub fn unsealed(file: &[u8]) -> Vec<u8> {
    blocks(file).join(&SEPARATOR[..])
}

/// The inverse of [`unsealed`]. What starts like a file is taken as one, so that the container is
/// fuzzed too.
pub fn resealed(kind: &[u8], mut input: &[u8]) -> Vec<u8> {
    if let Some(body) = input.strip_prefix(&kind[..8]) {
        return with_header(kind, body);
    }
    let mut blocks = Vec::new();
    while let Some(end) = input
        .windows(SEPARATOR.len())
        .position(|window| window == SEPARATOR)
    {
        blocks.push(input[..end].to_vec());
        input = &input[end + SEPARATOR.len()..];
    }
    blocks.push(input.to_vec());
    seal(kind, &blocks)
}
