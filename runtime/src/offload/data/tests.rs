//! Runs random directives against the data environment and against a model that keeps one record for each word.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use gantry_abi::{MapEntry, MapFlags};

use super::DataEnvironment;
use crate::offload::device::{Device, Grid, Run, RunError};
use crate::offload::devices::Host;
use crate::offload::site::Site;

const WORDS: usize = 24;
const WORD: usize = size_of::<usize>();

/// The host device, with a record of what is allocated.
#[derive(Default)]
struct Audited(Mutex<BTreeSet<usize>>);

impl Device for Audited {
    fn name(&self) -> &str {
        Host.name()
    }

    fn allocate(&self, size: usize) -> Result<usize, String> {
        Host.allocate(size).inspect(|&address| assert!(self.0.lock().unwrap().insert(address)))
    }

    unsafe fn free(&self, address: usize) -> Result<(), String> {
        assert!(self.0.lock().unwrap().remove(&address), "each allocation is freed once");
        // SAFETY: passed on.
        unsafe { Host.free(address) }
    }

    unsafe fn write(&self, address: usize, bytes: &[u8]) -> Result<(), String> {
        // SAFETY: passed on.
        unsafe { Host.write(address, bytes) }
    }

    unsafe fn read(&self, address: usize, bytes: &mut [u8]) -> Result<(), String> {
        // SAFETY: passed on.
        unsafe { Host.read(address, bytes) }
    }

    unsafe fn run(&self, run: &Run, arguments: Vec<u64>) -> Result<Option<Grid>, RunError> {
        // SAFETY: passed on.
        unsafe { Host.run(run, arguments) }
    }
}

#[derive(Clone, Debug)]
struct Item {
    words: Range<usize>,
    base: usize,
    /// The word that holds its base pointer.
    pointer: Option<usize>,
    flags: MapFlags,
}

#[derive(Clone, Copy)]
struct Mapped {
    /// Words of one block have the same first word.
    block: usize,
    count: u32,
    /// `None` until something is written.
    value: Option<usize>,
    attached: bool,
}

struct Model {
    host: [usize; WORDS],
    device: [Option<Mapped>; WORDS],
}

impl Model {
    fn block(&self, word: usize) -> Option<usize> {
        self.device[word].map(|mapped| mapped.block)
    }

    fn refuses(&self, item: &Item, may_be_partial: bool) -> bool {
        let blocks: BTreeSet<_> = item.words.clone().map(|word| self.block(word)).collect();
        blocks.len() > 1 && !may_be_partial || item.flags.contains(MapFlags::PRESENT) && blocks == [None].into()
    }

    /// Calls `change` once for each word of each block that an item touches.
    fn for_blocks<'a>(&mut self, items: impl IntoIterator<Item = &'a Item>, change: impl Fn(&mut Mapped)) {
        let words = items.into_iter().flat_map(|item| item.words.clone());
        let blocks: BTreeSet<_> = words.filter_map(|word| self.block(word)).collect();
        self.device.iter_mut().flatten().filter(|mapped| blocks.contains(&mapped.block)).for_each(change);
    }

    fn copy(&mut self, items: &[Item], direction: MapFlags, is_due: impl Fn(&Mapped) -> bool) {
        for item in items.iter().filter(|item| item.flags.contains(direction)) {
            for word in item.words.clone() {
                let Some(mapped) = self.device[word].as_mut().filter(|mapped| !mapped.attached) else { continue };
                match item.flags.contains(MapFlags::ALWAYS) || is_due(mapped) {
                    true if direction == MapFlags::TO => mapped.value = Some(self.host[word]),
                    true => self.host[word] = mapped.value.expect("every mapped word is written after each step"),
                    false => {}
                }
            }
        }
    }

    fn enter(&mut self, items: &[Item], device_bases: &[usize]) {
        let absent: Vec<_> = items.iter().filter(|item| item.words.clone().all(|w| self.block(w).is_none())).collect();
        for word in (0..WORDS).filter(|word| absent.iter().any(|item| item.words.contains(word))) {
            let continues = absent.iter().any(|item| item.words.start < word && word < item.words.end);
            let block = if continues { self.block(word - 1).unwrap() } else { word };
            self.device[word] = Some(Mapped { block, count: 0, value: None, attached: false });
        }
        self.copy(items, MapFlags::TO, |mapped| mapped.count == 0);
        for (item, &device_base) in items.iter().zip(device_bases) {
            let target_is_new = item.words.clone().find_map(|word| self.device[word]).unwrap().count == 0;
            if let Some(pointer) = item.pointer.and_then(|word| self.device[word].as_mut())
                && (target_is_new || pointer.count == 0 || !pointer.attached)
            {
                (pointer.value, pointer.attached) = (Some(device_base), true);
            }
        }
        self.for_blocks(items, |mapped| mapped.count += 1);
    }

    fn exit(&mut self, items: &[Item]) {
        self.for_blocks(items, |mapped| mapped.count -= 1);
        self.for_blocks(items.iter().filter(|item| item.flags.contains(MapFlags::DELETE)), |mapped| mapped.count = 0);
        self.copy(items, MapFlags::FROM, |mapped| mapped.count == 0);
        self.device = self.device.map(|word| word.filter(|mapped| mapped.count > 0));
    }
}

fn random_item(rng: &mut Rng, likely: MapFlags) -> Item {
    let start = rng.usize(..WORDS);
    let is_chosen = |flag: &MapFlags| rng.u8(..if likely.contains(*flag) { 2 } else { 12 }) == 0;
    let flags = (MapFlags::all() - MapFlags::PRIVATE).iter().filter(is_chosen).collect();
    let words = start..(start + rng.usize(1..5)).min(WORDS);
    Item { words, base: start - start % 8, pointer: rng.bool().then(|| rng.usize(..WORDS)), flags }
}

/// Carries out one random directive on both, and checks that they agree on whether it is legal.
fn step(rng: &mut Rng, model: &mut Model, data: &mut DataEnvironment, site: Site, host: *mut usize) {
    let items: Vec<Item> = (0..rng.usize(1..4)).map(|_| random_item(rng, MapFlags::TO | MapFlags::FROM)).collect();
    let address = |word: usize| host.expose_provenance() + word * WORD;
    let entry = |item: &Item| MapEntry {
        base: address(item.base),
        begin: address(item.words.start),
        size: item.words.len() * WORD,
        pointer: item.pointer.map_or(0, address),
        text: c"item".as_ptr(),
        flags: item.flags,
        ..MapEntry::default()
    };
    let mut maps: Vec<MapEntry> = items.iter().map(entry).collect();
    let action = rng.u8(..3);
    // SAFETY: every entry lies inside the host array.
    let result = unsafe {
        match action {
            0 => data.enter(site, &mut maps),
            1 => data.exit(site, &maps),
            _ => data.update(site, &mut maps),
        }
    };
    let may_be_partial = |flags: MapFlags| {
        action < 2 && flags.contains(MapFlags::IMPLICIT) || action == 1 && !flags.contains(MapFlags::FROM)
    };
    assert_eq!(result.is_err(), items.iter().any(|item| model.refuses(item, may_be_partial(item.flags))), "{items:?}");
    match action {
        _ if result.is_err() => {}
        0 => model.enter(&items, &maps.iter().map(|map| map.device_base).collect::<Vec<_>>()),
        1 => model.exit(&items),
        _ => [MapFlags::TO, MapFlags::FROM].into_iter().for_each(|direction| model.copy(&items, direction, |_| true)),
    }
}

/// Compares every word on both sides, then gives it a new value, so that any wrong copy shows at the next step.
fn compare_and_scramble(rng: &mut Rng, model: &mut Model, data: &DataEnvironment, host: *mut usize) {
    for word in 0..WORDS {
        let on_host = host.wrapping_add(word);
        let on_device = data.translate(on_host.addr()).map(std::ptr::with_exposed_provenance_mut::<usize>);
        assert_eq!(on_device.is_some(), model.device[word].is_some(), "presence of word {word}");
        let fresh = rng.usize(..);
        // SAFETY: the word lies in the host array, and the host device's memory is ordinary memory.
        unsafe {
            assert_eq!(on_host.replace(fresh), std::mem::replace(&mut model.host[word], fresh), "host word {word}");
            if let (Some(on_device), Some(mapped)) = (on_device, &mut model.device[word]) {
                assert!(mapped.value.replace(!fresh).is_none_or(|value| value == *on_device), "device word {word}");
                on_device.write(!fresh);
            }
        }
    }
}

#[test]
fn random_directives_agree_with_the_model_and_leak_nothing() {
    for seed in 0..200 {
        let (mut rng, device, mut host) = (Rng::with_seed(seed), Audited::default(), [0; WORDS]);
        let (mut data, mut model) = (DataEnvironment::default(), Model { host, device: [None; WORDS] });
        let (site, host) = (Site { device: &device, location: "test", tracer: None }, host.as_mut_ptr());
        for _ in 0..100 {
            step(&mut rng, &mut model, &mut data, site, host);
            compare_and_scramble(&mut rng, &mut model, &data, host);
        }
        data.discard(&device);
        assert!(device.0.lock().unwrap().is_empty(), "seed {seed} leaks");
    }
}
