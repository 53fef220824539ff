//! What an `omp_interop_t` points at: the handles with which a program makes CUDA calls of its own.

use std::ptr;

use gantry_abi::interop;

use super::device::{ForeignContext, Stream};
use super::site::Site;

/// Only a card has a foreign runtime. On another device the object knows just the device's number.
pub(crate) struct Interop {
    pub(crate) device_number: i32,
    pub(crate) context: Option<ForeignContext>,
    /// Present if `targetsync` was asked for.
    pub(crate) stream: Option<Stream>,
}

impl Interop {
    /// `kinds` has the bits of [`interop`]. The initial device gives null, which is `omp_interop_none`.
    pub(crate) fn create(site: Site, kinds: i32) -> *mut Interop {
        let Some(slot) = site.slot else { return ptr::null_mut() };
        let stream = if kinds & interop::TARGET_SYNC != 0 { slot.device.create_stream() } else { Ok(None) };
        match stream.and_then(|stream| Ok((slot.device.context()?, stream))) {
            Ok((context, stream)) => Box::into_raw(Box::new(Interop { device_number: slot.number, context, stream })),
            Err(message) => site.fail(message),
        }
    }

    /// Waits for what the program has put in the stream. The site's device must be the object's.
    pub(crate) fn synchronize(&self, site: Site) {
        if let Some(Err(message)) = self.stream.map(|stream| site.device().synchronize(stream)) {
            site.fail(message);
        }
    }

    pub(crate) fn destroy(self, site: Site) {
        self.synchronize(site);
        self.stream.into_iter().for_each(|stream| site.device().destroy_stream(stream));
    }
}
