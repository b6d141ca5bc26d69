//! The tile numbers of a layer, in any of their encodings.

use std::io::Read;

use base64::Engine;
use scenebake_core::glam::IVec2;
use serde_json::Value as Json;

use super::json::{Members, number};
use crate::import::levels::reading::Reading;

/// The cells that are not empty, each with its gid.
pub fn cells(layer: &Json, reading: &Reading<'_, '_>) -> Result<Vec<(IVec2, u32)>, String> {
    let is_chunked = layer.get("chunks").is_some();
    let mut cells = Vec::new();
    for chunk in if is_chunked {
        layer.list("chunks")
    } else {
        std::slice::from_ref(layer)
    } {
        let (columns, start) = (chunk.count("width"), chunk.vector("x", "y").as_ivec2());
        let count = reading.count_cells(columns, chunk.count("height"))?;
        let gids = decode(layer, &chunk["data"], count)
            .map_err(|cause| format!("its tiles cannot be read: {cause}"))?;
        // An infinite map's empty layer has no chunk, and no data either.
        if gids.len() != count && !gids.is_empty() {
            return Err(format!("it has {} tiles for {count} cells", gids.len()));
        }
        let place = |number: u32| {
            start.wrapping_add(IVec2::new(
                (number % columns) as i32,
                (number / columns) as i32,
            ))
        };
        cells.extend(
            (0..)
                .zip(gids)
                .filter(|&(_, gid)| gid != 0)
                .map(|(number, gid)| (place(number), gid)),
        );
        reading.count_cells(cells.len() as u32, 1)?;
    }
    Ok(cells)
}

fn decode(layer: &Json, data: &Json, count: usize) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    if let Some(items) = data.as_array() {
        return Ok(items
            .iter()
            .map(|gid| number(gid).unwrap_or_default() as u32)
            .collect());
    }
    let text = data.as_str().unwrap_or_default().trim();
    match layer.text("encoding") {
        _ if text.is_empty() => return Ok(Vec::new()),
        "csv" => {
            return Ok(text
                .split(',')
                .map(|gid| gid.trim().parse())
                .collect::<Result<_, _>>()?);
        }
        "base64" => {}
        other => return Err(format!("the encoding `{other}` is not known").into()),
    }
    let packed =
        base64::prelude::BASE64_STANDARD.decode(String::from_iter(text.split_whitespace()))?;
    let stream: Box<dyn Read> = match layer.text("compression") {
        "" => Box::new(&packed[..]),
        "gzip" => Box::new(flate2::read::GzDecoder::new(&packed[..])),
        "zlib" => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(&packed[..])?),
        other => return Err(format!("the compression `{other}` is not known").into()),
    };
    let mut bytes = Vec::new();
    // One tile more than fits shows that there are too many.
    stream
        .take(4 * (count as u64 + 1))
        .read_to_end(&mut bytes)?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect())
}
