//! A device as one directive uses it. Every transfer and launch passes through here, and is traced here.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::time::Instant;
use std::{ptr, slice};

use super::device::{Device, Grid, Run, RunError};
use crate::context::Context;
use crate::handler::Handler;

/// How many bytes are fetched at a time to be compared with the host's.
const COMPARED_BYTES: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) device: &'a dyn Device,
    /// The directive's `FILE:LINE`, or the routine's name.
    pub(super) location: &'a str,
    pub(super) tracer: Option<&'a dyn Handler>,
}

impl<'a> Site<'a> {
    pub(super) fn new(context: &'a Context, device: &'a dyn Device, location: &'a str) -> Site<'a> {
        let configuration = context.configuration();
        Site { device, location, tracer: configuration.trace.then_some(&*configuration.handler) }
    }

    /// # Safety
    /// `host` must be readable, and as many bytes at `address` must lie in a live allocation.
    pub(super) unsafe fn to_device(self, address: usize, host: Range<usize>, what: &str) -> Result<(), String> {
        if host.is_empty() {
            return Ok(());
        }
        // SAFETY: promised by the caller.
        let copy = || unsafe {
            self.device.write(address, slice::from_raw_parts(ptr::with_exposed_provenance(host.start), host.len()))
        };
        self.traced(copy, |()| format!("copied {} bytes of `{what}` to {}", host.len(), self.device.name()))
    }

    /// # Safety
    /// As for [`Site::to_device`], with `host` writable.
    pub(super) unsafe fn to_host(self, address: usize, host: Range<usize>, what: &str) -> Result<(), String> {
        if host.is_empty() {
            return Ok(());
        }
        // SAFETY: promised by the caller.
        let copy = || unsafe {
            let bytes = slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(host.start), host.len());
            self.device.read(address, bytes)
        };
        self.traced(copy, |()| format!("copied {} bytes of `{what}` from {}", host.len(), self.device.name()))
    }

    /// Data behind a pointer to `const` may be read-only, or may have changed under another name.
    ///
    /// # Safety
    /// As for [`Site::to_device`], with `host` writable if the device has changed it.
    pub(super) unsafe fn changes_to_host(self, address: usize, host: Range<usize>, what: &str) -> Result<(), String> {
        let mut staging = vec![0u8; host.len().min(COMPARED_BYTES)];
        for offset in (0..host.len()).step_by(COMPARED_BYTES) {
            let fetched = &mut staging[..COMPARED_BYTES.min(host.len() - offset)];
            let start = fetched.as_mut_ptr().expose_provenance();
            let original = ptr::with_exposed_provenance_mut::<u8>(host.start + offset);
            // SAFETY: promised by the caller, and `fetched` is ours.
            unsafe {
                self.to_host(address + offset, start..start + fetched.len(), what)?;
                if slice::from_raw_parts(original, fetched.len()) != fetched {
                    ptr::copy_nonoverlapping(fetched.as_ptr(), original, fetched.len());
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Device::run`].
    pub(super) unsafe fn run(self, run: &Run, arguments: Vec<u64>) -> Result<(), RunError> {
        let describe = |grid: &Option<Grid>| match grid {
            Some(Grid { teams, threads }) => {
                format!("ran {teams} teams of {threads} threads on {}", self.device.name())
            }
            None => format!("ran the region on {}", self.device.name()),
        };
        // SAFETY: promised by the caller.
        self.traced(|| unsafe { self.device.run(run, arguments) }, describe).map(drop)
    }

    fn traced<T, E>(self, action: impl FnOnce() -> Result<T, E>, describe: impl FnOnce(&T) -> String) -> Result<T, E> {
        let Some(tracer) = self.tracer else { return action() };
        let start = Instant::now();
        let result = action()?;
        tracer.note(&format!("{}: {} in {:.1?}", self.location, describe(&result), start.elapsed()));
        Ok(result)
    }
}

/// A descriptor's string, for display.
///
/// # Safety
/// `text` must be null, or a C string that lasts for `'a`.
pub(super) unsafe fn text_at<'a>(text: *const c_char) -> Cow<'a, str> {
    // SAFETY: promised by the caller.
    if text.is_null() { Cow::Borrowed("") } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}
