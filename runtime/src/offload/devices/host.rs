//! The `host` device: host threads with memory of their own.
//!
//! Mapped data is really copied, so a program with a wrong `map` clause gets the same wrong answer as on a GPU.
//! The initial device runs regions with this code too, and only skips the mapping.

use std::ptr;

use crate::context::{Controls, Scope};
use crate::link::Link;
use crate::offload::device::{ALLOCATION_ALIGNMENT, Device, Grid, Run, RunError};
use crate::team::{Exchange, run_as_initial_thread};

pub(in crate::offload) struct Host;

impl Device for Host {
    fn name(&self) -> &str {
        "host"
    }

    fn allocate(&self, size: usize) -> Result<usize, String> {
        let mut start = ptr::null_mut();
        // SAFETY: `start` is writable. C's allocator is used because `free` is given no size.
        match unsafe { libc::posix_memalign(&mut start, ALLOCATION_ALIGNMENT, size) } {
            0 => Ok(start.expose_provenance()),
            _ => Err(format!("the host has no room for {size} more bytes")),
        }
    }

    unsafe fn free(&self, address: usize) -> Result<(), String> {
        // SAFETY: promised by the caller.
        unsafe { libc::free(ptr::with_exposed_provenance_mut(address)) };
        Ok(())
    }

    unsafe fn write(&self, address: usize, bytes: &[u8]) -> Result<(), String> {
        // SAFETY: promised by the caller.
        unsafe { ptr::copy(bytes.as_ptr(), ptr::with_exposed_provenance_mut(address), bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, address: usize, bytes: &mut [u8]) -> Result<(), String> {
        // SAFETY: promised by the caller.
        unsafe { ptr::copy(ptr::with_exposed_provenance(address), bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    unsafe fn run(&self, run: &Run, arguments: Vec<u64>) -> Result<Option<Grid>, RunError> {
        let (context, league) = (run.context, Exchange::new(1));
        // SAFETY: the league outlives the region.
        let league = unsafe { Link::new(&league) };
        let scope = Scope { league, team_number: 0, device: run.device_number, ..context.scope };
        let thread_limit = match run.launch.thread_limit {
            0 => context.configuration().thread_limit,
            limit => limit.min(i32::MAX as u64) as u32,
        };
        // SAFETY: promised by the caller.
        let body = || unsafe { (run.region.host)(arguments.as_ptr()) };
        run_as_initial_thread(context, scope, Controls::initial(context.configuration()), thread_limit, body);
        Ok(None)
    }
}
