//! Shares out the work on a module's functions among the processor's cores.
//!
//! Each thread has a queue of its own, and helps with the others' when that is empty. A function thus stays with one
//! thread from pass to pass. Threads that free each other's memory would wait for the allocator's locks.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::iter::from_fn;
use std::sync::Mutex;
use std::thread;

use crate::Function;

/// Work on a function recurses as deep as its regions nest. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 1 << 30;

/// How much of the work pays for starting a thread, counted in the functions' values.
#[derive(Clone, Copy)]
pub struct Grain(pub usize);

impl Grain {
    /// For work that visits each op a few times.
    pub const PASS: Grain = Grain(4096);

    /// Gives what `work` makes of each function, in their order. Nothing depends on how many threads took part.
    pub fn map<F: Borrow<Function> + Send, T: Send>(
        self,
        functions: impl IntoIterator<Item = F>,
        work: impl Fn(F) -> T + Sync,
    ) -> Vec<T> {
        self.map_with(functions, || (), |(), function| work(function))
    }

    /// Each thread also has a state of its own, which `start` makes.
    pub fn map_with<F: Borrow<Function> + Send, S, T: Send>(
        self,
        functions: impl IntoIterator<Item = F>,
        start: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, F) -> T + Sync,
    ) -> Vec<T> {
        let size = |(_, function): &(usize, F)| function.borrow().values.count();
        let mut entries: Vec<_> = functions.into_iter().enumerate().collect();
        let useful = (entries.iter().map(size).sum::<usize>() / self.0).min(entries.len());
        let threads = if useful < 2 { 1 } else { thread::available_parallelism().map_or(1, usize::from).min(useful) };
        // The largest go first, so that no thread is left with one of them at the end.
        entries.sort_by_key(|entry| Reverse(size(entry).checked_ilog2()));
        let mut queues: Vec<_> = (0..threads).map(|_| Vec::new()).collect();
        entries.into_iter().for_each(|entry| queues[entry.0 % threads].push(entry));
        let queues: Vec<_> = queues.into_iter().map(|queue| Mutex::new(queue.into_iter())).collect();
        let drain = |own: usize| {
            let mut state = start();
            let queues = queues[own..].iter().chain(&queues[..own]);
            let entries = queues.flat_map(|queue| from_fn(|| queue.lock().expect("nothing panics under it").next()));
            entries.map(|(index, function)| (index, work(&mut state, function))).collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            // If a thread cannot be started, the others do its share.
            let spawn =
                |own| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || drain(own)).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut done = drain(0);
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
