//! Works on several files, so that an error in one does not hide those of the others.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::{Failure, output};

/// Works on every item, and then fails if any did.
pub(super) fn each<T, R>(
    items: impl IntoIterator<Item = T>,
    work: impl FnMut(T) -> Result<R, Failure>,
) -> Result<Vec<R>, Failure> {
    let mut results = Vec::new();
    for result in items.into_iter().map(work) {
        match result {
            Ok(_) | Err(Failure::Reported) => results.push(result),
            Err(failure) => return Err(failure),
        }
    }
    results.into_iter().collect()
}

/// The same on every core. Messages still appear in the order of the items.
pub(super) fn each_in_parallel<T: Copy + Sync, R: Send>(
    items: &[T],
    work: impl Fn(T) -> Result<R, Failure> + Sync,
) -> Result<Vec<R>, Failure> {
    if items.len() < 2 {
        return each(items.iter().copied(), work);
    }
    let next = AtomicUsize::new(0);
    let work_through = || {
        // The counter only hands out numbers. Joining a thread is what publishes its results.
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = numbers.map_while(|number| items.get(number).map(|&item| (number, output::held(|| work(item)))));
        done.collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut done = thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        let helpers: Vec<_> = (1..threads).filter_map(|_| gantry::stack::start_large(scope, &work_through)).collect();
        let mut done = work_through();
        done.extend(helpers.into_iter().flat_map(|helper| helper.join().expect("a panic ends the process")));
        done
    });
    done.sort_unstable_by_key(|&(number, _)| number);
    each(done, |(_, (result, messages))| {
        output::tell(&messages);
        result
    })
}
