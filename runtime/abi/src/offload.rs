//! Descriptors for target regions and mapped data. Strings in them end with a zero byte.

use std::ffi::c_char;

/// The `device` argument when there is no `device` clause.
pub const DEFAULT_DEVICE: i32 = i32::MIN;
/// The `device` argument for the host itself, as after a false `if`. It equals `omp_initial_device`.
pub const INITIAL_DEVICE: i32 = -1;

/// The object file section that holds each unit's [`DeviceImage`].
pub const DEVICE_SECTION: &str = "gantry_device";
pub const DEVICE_IMAGE_VERSION: u32 = 1;

/// The device code of one translation unit. `length` bytes of PTX and a zero byte follow this header.
#[repr(C)]
pub struct DeviceImage {
    pub version: u32,
    pub length: u32,
}

#[repr(C)]
pub struct TargetRegion {
    /// The directive's `FILE:LINE`.
    pub location: *const c_char,
    /// The region compiled for the host. It takes the array of arguments.
    pub host: unsafe extern "C" fn(*const u64),
    pub image: *const DeviceImage,
    /// The kernel's name in the image, or null if the region cannot run on a GPU. The kernel's parameters
    /// are the region's arguments, then a pointer to scratch space.
    pub kernel: *const c_char,
    /// Where there is no kernel, the reason, which starts with `FILE:LINE:COLUMN`.
    pub obstacle: *const c_char,
}

/// The shape that a kernel asks for. Zero in any field leaves it to the device.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    pub teams: u64,
    pub threads: u64,
    pub thread_limit: u64,
    /// The iterations that all threads share, as a guide to the number of teams.
    pub trip_count: u64,
    /// The scratch space has [`SCRATCH_HEADER`] bytes, then `scratch` bytes, then this many for each team.
    pub scratch_per_team: u64,
    pub scratch: u64,
    /// Not zero if the kernel recurses or calls through a pointer, so that no driver can tell what stack it needs.
    pub may_recurse: u64,
}

/// The first bytes of a kernel's scratch space are zero at launch, and the kernel leaves them so.
pub const SCRATCH_HEADER: u64 = 128;

/// One list item of a `map` clause or its kin.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MapEntry {
    /// The address that code uses to reach the data: the variable's own, or the value of a base pointer.
    pub base: usize,
    pub begin: usize,
    /// Zero maps nothing, and only looks `begin` up.
    pub size: usize,
    /// The address of the base pointer, which is attached if it is itself on the device. Zero for none.
    pub pointer: usize,
    /// The clause as the source has it.
    pub text: *const c_char,
    /// Written by the runtime: where `base` is on the device.
    pub device_base: usize,
    pub flags: MapFlags,
}

bitflags::bitflags! {
    /// Neither `TO` nor `FROM` means `alloc` on entry and `release` on exit.
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MapFlags: u32 {
        const TO = 1;
        const FROM = 1 << 1;
        const ALWAYS = 1 << 2;
        const DELETE = 1 << 3;
        /// It is an error if the data is not on the device already.
        const PRESENT = 1 << 4;
        /// No clause names it. If a part of it is on the device already, that part is used.
        const IMPLICIT = 1 << 5;
        /// A private variable: a copy for this region alone, even on the host. With `TO` it is `firstprivate`.
        const PRIVATE = 1 << 6;
        /// The host's data may be read-only, so only what has changed is copied back.
        const CONSTANT = 1 << 7;
    }
}
