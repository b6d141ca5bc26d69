//! The memory of this process.

/// The most that it has had so far. It is NaN except on Linux.
pub fn bytes() -> f64 {
    let kilobytes = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let (_, rest) = status.split_once("VmHWM:")?;
        rest.split_whitespace().next()?.parse().ok()
    };
    kilobytes().unwrap_or(f64::NAN) * 1024.0
}
