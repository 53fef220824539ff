//! Target regions and mapped data, on the `host` and `sim` devices.

use std::ffi::CStr;
use std::mem::offset_of;
use std::ptr::{null, null_mut};

use gantry_abi::{DEFAULT_DEVICE, DeviceUnit, INITIAL_DEVICE, Launch, MapEntry, MapFlags, NO_QUEUE, TargetRegion};
use gantry_image::{Definition, Function, Image, Linkage, Symbol};
use gantry_runtime::{Configuration, DeviceChoice, OffloadPolicy, list_devices};

use super::harness::*;

const TO: MapFlags = MapFlags::TO;
const FROM: MapFlags = MapFlags::FROM;
const TOFROM: MapFlags = TO.union(FROM);
const ALLOC: MapFlags = MapFlags::empty();

/// Adds one to each of `count` integers. The arguments are their address and the count.
const INCREMENT: &str = r#"
.visible .entry increment(.param .u64 cells, .param .u64 count, .param .u64 scratch) {
    .reg .u64 %cell, %count, %index;
    .reg .u32 %team, %size, %thread, %value;
    .reg .pred %done;
    ld.param.u64 %cell, [cells];
    ld.param.u64 %count, [count];
    mov.u32 %team, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %thread, %team, %size, %thread;
    cvt.u64.u32 %index, %thread;
    setp.ge.u64 %done, %index, %count;
    @%done ret;
    mad.lo.u64 %cell, %index, 4, %cell;
    .loc 1 9 5
    ld.u32 %value, [%cell];
    add.u32 %value, %value, 1;
    st.u32 [%cell], %value;
    ret;
}
"#;

unsafe extern "C" fn increment(arguments: *const u64) {
    unsafe { (0..*arguments.add(1) as usize).for_each(|index| *(*arguments as *mut i32).add(index) += 1) }
}

fn region(host: unsafe extern "C" fn(*const u64)) -> TargetRegion {
    let function = Function { is_kernel: true, forks: true, text: INCREMENT.into(), ..Function::default() };
    let (name, definition) = ("increment".into(), Definition::Function(function));
    let symbols = vec![Symbol { name, linkage: Linkage::Internal, definition }];
    let bytes = Image { files: vec!["main.c".into()], symbols }.encode().leak();
    let (image, image_size, on_host_device) = (bytes.as_ptr(), bytes.len(), Default::default());
    let unit = DeviceUnit { image, image_size, addresses: &0, address_count: 1, on_host_device };
    let unit: *const DeviceUnit = Box::leak(Box::new(unit));
    unsafe { gantry_register_unit(at(unit)) };
    TargetRegion { location: c"main.c:7".as_ptr(), host, unit, kernel: c"increment".as_ptr(), obstacle: null() }
}

fn launch(region: &TargetRegion, device: i32, maps: &mut [MapEntry], count: u64) {
    let launch = Launch { trip_count: count, ..Launch::default() };
    unsafe {
        gantry_target(
            at(region),
            device,
            NO_QUEUE,
            at(&raw mut *maps),
            maps.len() as i64,
            at(&count),
            1,
            at(&launch),
            0,
        )
    }
}

fn run_increment(map: MapEntry, count: u64) {
    launch(&region(increment), DEFAULT_DEVICE, &mut [map], count);
}

fn section<T: ?Sized>(base: *mut T, offset: usize, size: usize, flags: MapFlags, text: &'static CStr) -> MapEntry {
    let base = base.expose_provenance();
    MapEntry { base, begin: base + offset, size, text: text.as_ptr(), flags, ..MapEntry::default() }
}

fn whole<T>(variable: *mut T, flags: MapFlags) -> MapEntry {
    section(variable, 0, size_of::<T>(), flags, c"map(v)")
}

/// Returns each entry's device base.
fn directive<const N: usize>(entry_point: unsafe fn(Ptr, i32, i32, Ptr, i64), mut maps: [MapEntry; N]) -> [usize; N] {
    unsafe { entry_point(at(c"main.c:3"), DEFAULT_DEVICE, NO_QUEUE, at(&raw mut maps), N as i64) };
    maps.map(|map| map.device_base)
}

fn word_on_device(address: usize) -> usize {
    let mut word = 0usize;
    assert_eq!(unsafe { omp_target_memcpy(at(&raw mut word), address as Ptr, 8, 0, 0, INITIAL_DEVICE, 0) }, 0);
    word
}

fn on_sim(settings: &mut Configuration) {
    settings.device = DeviceChoice::Sim;
}

fn on_each_device(test: fn()) {
    enter(test);
    runtime(on_sim).0.enter(test);
    runtime(|settings| (settings.device, settings.sim_seed) = (DeviceChoice::Sim, Some(1))).0.enter(test);
}

#[test]
fn only_the_map_type_brings_data_back() {
    on_each_device(|| {
        let mut cells = [5; 300];
        run_increment(whole(&raw mut cells, TO), 300);
        run_increment(whole(&raw mut cells, TO | MapFlags::PRIVATE), 300);
        assert_eq!(cells, [5; 300]);
        run_increment(whole(&raw mut cells, TOFROM), 300);
        assert_eq!(cells, [6; 300]);
    });
}

#[test]
fn the_initial_device_copies_only_private_data() {
    let mut cell = 0;
    enter(|| {
        launch(&region(increment), INITIAL_DEVICE, &mut [whole(&raw mut cell, TO)], 1);
        launch(&region(increment), 1, &mut [whole(&raw mut cell, TO | MapFlags::PRIVATE)], 1);
    });
    runtime(|settings| settings.offload = OffloadPolicy::Disabled)
        .0
        .enter(|| run_increment(whole(&raw mut cell, TO), 1));
    assert_eq!(cell, 2);
}

#[test]
fn a_region_on_the_host_device_starts_at_level_zero() {
    unsafe extern "C" fn describe(arguments: *const u64) {
        unsafe { *(*arguments as *mut [i32; 3]) = [omp_is_initial_device(), omp_get_level(), omp_get_num_threads()] }
    }
    enter(|| {
        parallel(2, || {
            for (device, expected) in [(0, [0, 0, 1]), (INITIAL_DEVICE, [1, 0, 1])] {
                let mut facts = [-1; 3];
                launch(&region(describe), device, &mut [whole(&raw mut facts, FROM)], 0);
                assert_eq!(facts, expected);
            }
        });
    });
}

#[test]
fn a_pointer_finds_its_section_or_keeps_its_value() {
    on_each_device(|| {
        let mut cells = [0i32; 100];
        let (start, lookup) = (cells.as_mut_ptr(), |pointer: *mut i32| section(pointer, 0, 0, ALLOC, c"p"));
        let [base] = directive(gantry_data_enter, [section(start, 40, 80, TO, c"p[10:20]")]);
        let found = directive(gantry_data_enter, [0, 15, 30, 31].map(|index| lookup(start.wrapping_add(index))));
        assert_eq!(found, [base, base + 60, base + 120, start.addr() + 124]);
        assert_eq!(directive(gantry_data_enter, [section(null_mut::<i32>(), 0, 8, TO, c"p[0:2]")]), [0]);
    });
}

#[repr(C)]
struct Mesh {
    tag: u8,
    gap: [u8; 6],
    last: u8,
    weight: f64,
    heights: *mut [i32; 4],
}

fn mesh(heights: *mut [i32; 4]) -> Mesh {
    Mesh { tag: 1, gap: [0; 6], last: 2, weight: 0.5, heights }
}

#[test]
fn members_keep_their_distances_and_their_own_counts() {
    on_each_device(|| {
        let mut mesh = mesh(null_mut());
        let base = &raw mut mesh;
        let (last, heights) = (section(base, 7, 1, TO, c"m.last"), section(base, 16, 8, TO, c"m.heights"));
        let present = |offset: usize| unsafe { omp_target_is_present(at(base).byte_add(offset), 0) } != 0;
        let [first, second] = directive(gantry_data_enter, [heights, last]);
        assert_eq!((first, first % 8), (second, 0));
        assert_eq!([0, 7, 8, 16].map(present), [false, true, false, true]);

        directive(gantry_data_exit, [last]);
        assert_eq!([7, 16].map(present), [false, true]);
        assert_eq!(directive(gantry_data_enter, [last]), [first]);
        assert_eq!(directive(gantry_data_enter, [whole(base, TOFROM | MapFlags::IMPLICIT)]), [first]);
    });
}

#[test]
fn a_pointer_is_attached_in_any_order_and_each_side_keeps_its_own() {
    on_each_device(|| {
        for order in [[0, 1], [1, 0]] {
            let mut heights = [1, 2, 3, 4];
            let mut mesh = mesh(&raw mut heights);
            let pointer = (&raw mut mesh.heights).expose_provenance();
            let maps =
                [whole(&raw mut mesh, TOFROM), MapEntry { pointer, ..section(mesh.heights, 4, 8, TO, c"m.h[1:2]") }];
            let bases = directive(gantry_data_enter, order.map(|index| maps[index]));
            let (mesh_base, heights_base) = (bases[order[0]], bases[order[1]]);
            directive(gantry_data_update, [whole(&raw mut mesh, TO)]);
            assert_eq!(word_on_device(mesh_base + offset_of!(Mesh, heights)), heights_base);
            directive(gantry_data_exit, maps);
            assert_eq!((mesh.heights, mesh.weight), (&raw mut heights, 0.5));
        }
    });
}

#[test]
fn a_long_list_is_mapped_attached_and_found_again() {
    enter(|| unsafe {
        let nodes = vec![[0usize; 2]; 100_000].leak().as_mut_ptr_range();
        let each = || (0..100_000).map(|index| nodes.start.add(index));
        let copies: Vec<_> = each().map(|node| acc_copyin(at(node), 16)).collect();
        for node in each().skip(1) {
            (*node)[0] = node.sub(1).expose_provenance();
            acc_attach(at(node));
        }
        assert!(copies.array_windows().all(|[before, copy]| word_on_device(copy.addr()) == before.addr()));
        assert!(each().zip(copies).all(|(node, copy)| acc_hostptr(copy) == at(node)));
        each().for_each(|node| acc_delete(at(node), 16));
        assert!(each().all(|node| acc_is_present(at(node), 1) == 0));
    });
}

#[test]
fn threads_share_a_mapping_and_each_uses_its_own_queue() {
    on_each_device(|| {
        let cells = vec![0i32; 4].leak().as_mut_ptr().expose_provenance();
        unsafe { acc_copyin(cells as Ptr, 16) };
        let region = at(Box::leak(Box::new(region(increment)))).expose_provenance();
        parallel(4, || unsafe {
            let (queue, launch) = (omp_get_thread_num(), Launch { teams: 1, threads: 1, ..Launch::default() });
            for _ in 0..50 {
                let mut map = whole((cells as *mut i32).add(queue as usize), TOFROM);
                gantry_target(region as Ptr, 0, queue, at(&raw mut map), 1, at(&1u64), 1, at(&launch), 0);
            }
            acc_wait_async(queue, 9);
        });
        unsafe {
            acc_copyout_async(cells as Ptr, 16, 9);
            acc_wait(9);
            assert_eq!((*(cells as *const [i32; 4]), acc_is_present(cells as Ptr, 4)), ([50; 4], 0));
        }
    });
}

#[test]
fn device_memory_routines() {
    on_each_device(|| unsafe {
        let (mut host, mut block) = ([[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[0; 2]; 2]);
        let (one, other) = (omp_target_alloc(36, 0), omp_target_alloc(36, 0));
        assert_eq!(omp_target_memcpy(one, at(&host), 36, 0, 0, 0, omp_get_initial_device()), 0);
        assert_eq!(omp_target_memcpy(other, one, 36, 0, 0, 0, 0), 0);
        assert_ne!(omp_target_memcpy(other, one, 36, 0, 0, 5, 0), 0);

        assert_eq!(omp_target_associate_ptr(at(&raw mut host), other, 36, 0, 0), 0);
        assert_ne!(omp_target_associate_ptr(at(&raw mut host), one, 36, 0, 0), 0);
        run_increment(whole(&raw mut host, TOFROM), 9);
        assert_eq!((host[0], omp_get_mapped_ptr(at(&host), 0)), ([1, 2, 3], other));
        assert_eq!(omp_target_disassociate_ptr(at(&host), 0), 0);

        let [zero, corner, small, large] = [0usize, 1, 2, 3].map(|number| [number; 2]);
        let (target, volume) = (at(&raw mut block), at(&small));
        omp_target_memcpy_rect(
            target,
            other,
            4,
            2,
            volume,
            at(&zero),
            at(&corner),
            volume,
            at(&large),
            INITIAL_DEVICE,
            0,
        );
        assert_eq!(block, [[6, 7], [9, 10]]);
        [one, other].into_iter().for_each(|address| omp_target_free(address, 0));
    });
}

fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn mapping_mistakes_name_the_clause() {
    let partly = fatal_error(|| {
        let cells = vec![0; 10].leak();
        directive(gantry_data_enter, [section(cells, 0, 20, TO, c"map(to: a[0:5])")]);
        run_increment(section(cells, 0, 40, TO, c"map(a[0:10])"), 1);
    });
    assert_mentions(&partly, &["main.c:7: `map(a[0:10])` is only partly present", "`map(to: a[0:5])` at main.c:3"]);
    let apart = fatal_error(|| {
        let cells = vec![0; 10].leak();
        directive(gantry_data_enter, [section(cells, 0, 4, TO, c"a[0]")]);
        directive(gantry_data_enter, [section(cells, 8, 4, TO, c"a[2]")]);
        run_increment(section(cells, 0, 40, MapFlags::IMPLICIT, c"a"), 1);
    });
    assert_mentions(&apart, &["lie apart", "`a[0]`", "`a[2]`"]);
    assert_mentions(&fatal_error(|| run_increment(whole(&mut 0, MapFlags::PRESENT), 1)), &["`map(v)` must be present"]);
    assert_mentions(&fatal_error(|| run_increment(section(&mut 0, 0, !3, TO, c"a[0:n]"), 1)), &["negative length"]);
    let negative = fatal_error(|| unsafe {
        let launch = Launch { teams: (-3i32).cast_unsigned().into(), ..Launch::default() };
        gantry_target(at(&region(increment)), 0, NO_QUEUE, null_mut(), 0, null_mut(), 0, at(&launch), 0);
    });
    assert_mentions(&negative, &["main.c:7: the value of `num_teams` must be positive, but it is -3"]);
    assert_mentions(&fatal_error(|| launch(&region(increment), 9, &mut [], 0)), &["main.c:7: there is no device 9"]);
}

#[test]
fn a_fault_on_the_software_gpu_names_its_line_and_cause() {
    let error = |test| failing(on_sim, test).recv().unwrap();
    let short = error(|| run_increment(section(&mut [0; 100], 0, 396, TO, c"map(cells[0:99])"), 100));
    assert_mentions(&short, &["main.c:9:5: the kernel reads 4 bytes past the end of `map(cells[0:99])`", "offset 396"]);
    let forgotten = error(|| run_increment(section(&mut [0; 8], 0, 0, ALLOC, c"weights"), 8));
    assert_mentions(&forgotten, &["main.c:9:5", "never mapped", "`weights`", "help: "]);
    let obstacle = error(|| {
        let region =
            TargetRegion { kernel: null(), obstacle: c"main.c:8:1: it calls `fopen`".as_ptr(), ..region(increment) };
        launch(&region, DEFAULT_DEVICE, &mut [], 0);
    });
    assert_mentions(&obstacle, &["main.c:7: this target region cannot run on a GPU: main.c:8:1: it calls `fopen`"]);
}

#[test]
fn the_trace_lists_transfers_and_launches() {
    let (runtime, messages) = runtime(|settings| (settings.device, settings.trace) = (DeviceChoice::Sim, true));
    runtime.enter(|| run_increment(whole(&mut [0; 300], TOFROM), 300));
    let events: Vec<_> = messages.try_iter().map(|line| line.rsplit_once(" in ").unwrap().0.to_owned()).collect();
    let expected = [
        "copied 1200 bytes of `map(v)` to sim",
        "ran 2 teams of 256 threads on sim",
        "copied 1200 bytes of `map(v)` from sim",
    ];
    assert_eq!(events, expected.map(|event| format!("note: main.c:7: {event}")));
}

#[test]
fn the_choice_of_device_follows_what_is_installed() {
    let has_card = list_devices().iter().any(|device| device.kind == DeviceChoice::Cuda && device.obstacle.is_none());
    let (runtime, messages) = runtime(|settings| settings.device = DeviceChoice::Auto);
    let mut cell = 0;
    runtime.enter(|| (0..2).for_each(|_| run_increment(whole(&raw mut cell, TOFROM), 1)));
    assert_eq!((cell, messages.try_iter().count()), (2, usize::from(!has_card)));

    let count_devices = || _ = unsafe { omp_get_num_devices() };
    assert_eq!(failing(|settings| settings.device = DeviceChoice::Cuda, count_devices).recv().is_ok(), !has_card);
    let mandatory = |s: &mut Configuration| (s.device, s.offload) = (DeviceChoice::Auto, OffloadPolicy::Mandatory);
    assert_eq!(failing(mandatory, count_devices).recv().is_ok_and(|error| error.contains("mandatory")), !has_card);
}
