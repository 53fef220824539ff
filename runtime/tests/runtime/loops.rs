//! Loops whose chunks the runtime hands out.

use std::ops::Range;
use std::sync::Mutex;

use gantry_abi::level::THREAD;
use gantry_abi::schedule::{DYNAMIC, GUIDED, NONMONOTONIC, ORDERED, RUNTIME, STATIC};

use super::harness::*;

/// The caller's part in one loop.
fn chunks(schedule: i32, trip_count: u64, chunk: i64) -> impl Iterator<Item = Range<u64>> {
    unsafe { gantry_loop_start(schedule, trip_count as i64, chunk) };
    std::iter::from_fn(|| {
        let mut first = 0u64;
        let length = unsafe { gantry_loop_next(at(&raw mut first)) } as u64;
        (length > 0).then(|| first..first + length)
    })
}

#[test]
fn every_schedule_runs_each_iteration_once() {
    let schedules = [STATIC, DYNAMIC, DYNAMIC | NONMONOTONIC, GUIDED, GUIDED | NONMONOTONIC, RUNTIME];
    let shapes = [(0, 0), (1, 0), (5, 9), (1000, 0), (1001, 7), (u64::MAX, i64::MAX / 50)];
    let loops: Vec<_> = schedules.iter().flat_map(|&schedule| shapes.map(|shape| (schedule, shape))).collect();
    enter(|| {
        for size in [1, 2, 5, 5] {
            let claimed: Vec<Mutex<Vec<Range<u64>>>> = loops.iter().map(|_| Mutex::default()).collect();
            // There is no barrier, so the threads drift many loops apart.
            parallel(size, || {
                for (&(schedule, (trip_count, chunk)), claimed) in loops.iter().zip(&claimed) {
                    let own: Vec<_> = chunks(schedule, trip_count, chunk).collect();
                    assert!(schedule & NONMONOTONIC != 0 || own.is_sorted_by_key(|chunk| chunk.start));
                    assert!(own.iter().rev().skip(1).all(|chunk| chunk.end < trip_count), "the last chunk comes last");
                    claimed.lock().unwrap().extend(own);
                }
            });
            for (&(schedule, (trip_count, _)), claimed) in loops.iter().zip(claimed) {
                let mut claimed = claimed.into_inner().unwrap();
                claimed.sort_by_key(|chunk| chunk.start);
                let end = claimed.iter().try_fold(0, |end, chunk| (chunk.start == end).then_some(chunk.end));
                assert_eq!(end, Some(trip_count), "schedule {schedule:#x} on {size} threads");
            }
        }
    });
}

#[test]
fn a_thread_that_arrives_late_finds_its_share_stolen() {
    enter(|| {
        parallel(2, || unsafe {
            let late = omp_get_thread_num() == 1;
            late.then(|| gantry_barrier());
            assert_eq!(chunks(DYNAMIC | NONMONOTONIC, 100, 1).count(), if late { 0 } else { 100 });
            (!late).then(|| gantry_barrier());
        });
    });
}

#[test]
fn the_runtime_schedule_follows_the_control_variable() {
    enter(|| unsafe {
        omp_set_schedule(STATIC, 3);
        parallel(2, || {
            let starts: Vec<_> = chunks(RUNTIME, 10, 0).map(|chunk| chunk.start).collect();
            assert_eq!(starts, [[0, 6], [3, 9]][omp_get_thread_num() as usize]);
        });
    });
}

#[test]
fn ordered_regions_run_in_order_even_if_some_are_skipped() {
    enter(|| {
        for (schedule, chunk) in [(STATIC, 0), (STATIC, 1), (DYNAMIC, 2), (GUIDED, 0)] {
            let order = Mutex::new(Vec::new());
            parallel(4, || {
                for iteration in chunks(schedule | ORDERED, 60, chunk).flatten().filter(|index| index % 3 == 0) {
                    unsafe { gantry_ordered() };
                    order.lock().unwrap().push(iteration);
                }
            });
            assert!(order.into_inner().unwrap().into_iter().eq((0..60).step_by(3)));
        }
    });
}

#[test]
fn doacross_waits_for_the_iteration_before() {
    let order = Mutex::new(Vec::new());
    enter(|| {
        parallel(3, || unsafe {
            let bits = gantry_shared_acquire(THREAD, 5);
            for iteration in chunks(STATIC, 40, 1).flatten() {
                if iteration > 0 {
                    gantry_doacross_wait(bits, iteration as i64 - 1);
                }
                order.lock().unwrap().push(iteration);
                gantry_doacross_post(bits, iteration as i64);
            }
            gantry_shared_release(bits);
        });
    });
    assert!(order.into_inner().unwrap().into_iter().eq(0..40));
}
