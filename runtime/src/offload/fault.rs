//! Explains a kernel's fault in the program's own terms: the line, the clause, and the fix.

use gantry_abi::MapEntry;

use super::data::DataEnvironment;
use super::site::text_at;

/// Why a kernel stopped, as far as its device knows.
pub(super) struct KernelFault {
    /// The source's `FILE:LINE:COLUMN`.
    pub(super) position: Option<String>,
    /// What happened, such as "the kernel reads 8 bytes".
    pub(super) action: String,
    pub(super) cause: Cause,
    /// Which thread it happened to.
    pub(super) thread: String,
}

pub(super) enum Cause {
    HostAddress(usize),
    /// The address lies in no allocation, and the nearest one starts at `nearest`.
    Overrun {
        address: usize,
        nearest: usize,
        nearest_size: usize,
    },
    StackOverflow,
    /// A call through a pointer found no code.
    UnknownFunction,
    /// The action says it all.
    Other,
}

impl KernelFault {
    /// # Safety
    /// The entries' texts must be valid.
    pub(super) unsafe fn explain(&self, region: &str, data: &DataEnvironment, maps: &[MapEntry]) -> String {
        let (problem, advice) = match self.cause {
            // SAFETY: promised by the caller.
            Cause::HostAddress(address) => unsafe { host_address(address, data, maps) },
            Cause::Overrun { address, nearest, nearest_size } => overrun(address, nearest, nearest_size, data),
            Cause::StackOverflow => {
                (String::new(), "if the recursion does end, set GANTRY_DEVICE_STACK to more bytes".into())
            }
            Cause::UnknownFunction => {
                let advice = "a pointer must stand for a function that is `declare target`, can run on a GPU, and has the \
                              pointer's type";
                (String::new(), advice.into())
            }
            Cause::Other => Default::default(),
        };
        let (position, action, thread) = (self.position.as_deref().unwrap_or(region), &self.action, &self.thread);
        let help = if advice.is_empty() { "" } else { "\n  help: " };
        format!("{position}: {action}{problem}\n  note: in {thread} of the target region at {region}{help}{advice}")
    }
}

unsafe fn host_address(address: usize, data: &DataEnvironment, maps: &[MapEntry]) -> (String, String) {
    const ATTACH: &str = "a pointer stored in mapped data keeps its host address until you attach it, by naming its \
                          section: `map(s.p[0:n])`, or `copy(s.p[0:n])` in OpenACC";
    if let Some(origin) = data.origin_of(address) {
        return (format!(" at a host address, not in the copy mapped by {origin}"), ATTACH.into());
    }
    let problem = format!(" at host address {address:#x}, which was never mapped");
    // The likeliest culprit is the closest pointer below the address that found nothing when the region began.
    let unmatched = maps.iter().filter(|map| map.size == 0 && map.device_base == map.base);
    match unmatched.filter(|map| (1..=address).contains(&map.base)).max_by_key(|map| map.base) {
        Some(map) => {
            // SAFETY: promised by the caller.
            let (text, offset) = (unsafe { text_at(map.text) }, address - map.base);
            let advice = "using a pointer does not map what it points at; add a section such as `map(p[0:n])`";
            (format!("{problem}\n  note: that is at offset {offset} from the pointer in `{text}`"), advice.into())
        }
        None => (problem, ATTACH.into()),
    }
}

fn overrun(address: usize, nearest: usize, nearest_size: usize, data: &DataEnvironment) -> (String, String) {
    let neighbours =
        data.mappings().filter(|mapping| (nearest..nearest + nearest_size).contains(&mapping.device.start));
    let Some(mapping) = neighbours.min_by_key(|mapping| mapping.device.start.abs_diff(address)) else {
        let offset = address.wrapping_sub(nearest).cast_signed();
        return (format!(" out of bounds, at offset {offset} in an allocation of {nearest_size} bytes"), String::new());
    };
    let (offset, size) = (address.wrapping_sub(mapping.device.start).cast_signed(), mapping.device.len());
    let side = if offset < 0 { "before the start" } else { "past the end" };
    (
        format!(" {side} of {}, at offset {offset} in its {size} bytes", mapping.origin),
        "correct the index, or map a section that covers it; a section is `[start:length]`".into(),
    )
}
