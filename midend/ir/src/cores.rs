//! Shares out the work on a module's functions among the processor's cores.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::sync::Mutex;
use std::thread;

use crate::Function;

/// Work on a function recurses as deep as its regions nest. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 1 << 30;

/// How much of the work pays for starting a thread, counted in the functions' values.
#[derive(Clone, Copy)]
pub struct Grain(pub usize);

impl Grain {
    /// For work that glances at each op.
    pub const SEARCH: Grain = Grain(65536);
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
        let mut queue: Vec<_> = functions.into_iter().enumerate().collect();
        let useful = (queue.iter().map(size).sum::<usize>() / self.0).min(queue.len());
        let threads = if useful < 2 { 1 } else { thread::available_parallelism().map_or(1, usize::from).min(useful) };
        // The largest go first, so that no thread is left with one of them at the end.
        queue.sort_by_key(|entry| Reverse(size(entry)));
        let queue = Mutex::new(queue.into_iter());
        let drain = || {
            let mut state = start();
            let entries = std::iter::from_fn(|| queue.lock().expect("no work is done under the lock").next());
            entries.map(|(index, function)| (index, work(&mut state, function))).collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            // If a thread cannot be started, the others do its share.
            let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut done = drain();
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
