//! Environment variables, control variables, and the list of routines.

use std::sync::{Arc, mpsc};

use gantry_runtime::{Configuration, DeviceChoice, OffloadPolicy, Runtime, Schedule, ScheduleKind};

use super::harness::*;

fn read(variables: &[(&str, &str)]) -> (Configuration, Vec<String>) {
    let (sender, messages) = mpsc::channel();
    let lookup = |name: &str| variables.iter().find(|variable| variable.0 == name).map(|found| found.1.to_owned());
    (Configuration::from_variables(Arc::new(Recorder(sender)), lookup), messages.try_iter().collect())
}

#[test]
fn variables_ignore_case_and_spaces() {
    let (settings, warnings) = read(&[
        ("OMP_NUM_THREADS", " 4, 2 "),
        ("OMP_SCHEDULE", "Monotonic: DYNAMIC , 8"),
        ("OMP_STACKSIZE", "3 M"),
        ("OMP_TARGET_OFFLOAD", "MANDATORY"),
        ("GANTRY_DEVICE", "sim"),
    ]);
    assert!(warnings.is_empty(), "{warnings:?}");
    assert_eq!((settings.threads, settings.max_active_levels, settings.stack_size), (vec![4, 2], 255, 3 << 20));
    assert_eq!(settings.schedule, Schedule { kind: ScheduleKind::Dynamic, chunk: 8, monotonic: true });
    assert_eq!((settings.offload, settings.device), (OffloadPolicy::Mandatory, DeviceChoice::Sim));
}

#[test]
fn a_bad_value_gets_one_warning_and_changes_nothing() {
    for (name, value) in [
        ("OMP_NUM_THREADS", "0"),
        ("OMP_NUM_THREADS", "4,x"),
        ("OMP_NUM_THREADS", "99999999999"),
        ("OMP_SCHEDULE", "dynamic,-1"),
        ("OMP_STACKSIZE", "99999999999999999G"),
        ("OMP_STACKSIZE", "1B"),
        ("OMP_PLACES", "{0"),
        ("OMP_PROC_BIND", "close,true"),
        ("OMP_ALLOCATOR", "mine"),
        ("GANTRY_DEVICE", "gpu"),
    ] {
        let (settings, warnings) = read(&[(name, value)]);
        assert_eq!(warnings.len(), 1);
        assert!(warnings[0].starts_with(&format!("warning: ignoring {name}=\"{value}\": expected ")));
        assert!(settings.threads.is_empty() && settings.schedule.chunk == 0 && settings.stack_size == 64 << 20);
    }
}

#[test]
fn the_environment_is_displayed_when_the_runtime_starts() {
    for (verbosity, is_verbose) in [("true", false), ("verbose", true)] {
        let (sender, messages) = mpsc::channel();
        let variables = [("OMP_DISPLAY_ENV", verbosity), ("OMP_SCHEDULE", "guided,4"), ("OMP_NUM_THREADS", "4,2")];
        let lookup = |name: &str| variables.iter().find(|variable| variable.0 == name).map(|found| found.1.to_owned());
        Runtime::new(Configuration::from_variables(Arc::new(Recorder(sender)), lookup));
        let text = messages.try_recv().unwrap();
        assert!(
            text.contains("  OMP_SCHEDULE = 'GUIDED,4'\n") && text.contains("  OMP_NUM_THREADS = '4,2'\n"),
            "{text}"
        );
        assert_eq!(text.contains("GANTRY_DEVICE"), is_verbose);
    }
}

#[test]
fn a_thread_displays_its_affinity_only_when_it_changes() {
    let (runtime, messages) = runtime(|settings| {
        (settings.display_affinity, settings.affinity_format) = (true, "%n of %N".to_owned());
    });
    runtime.enter(|| [2, 2, 1].map(|size| parallel(size, || {})));
    let mut lines: Vec<_> = messages.try_iter().collect();
    lines.sort();
    assert_eq!(lines, ["note: 0 of 1", "note: 0 of 2", "note: 1 of 2"]);
}

#[test]
fn control_variables_are_inherited_and_do_not_leak_out() {
    let (runtime, messages) = runtime(|settings| settings.threads = vec![2, 3]);
    runtime.enter(|| unsafe {
        omp_set_num_threads(0);
        omp_set_default_device(7);
        parallel(0, || {
            assert_eq!((omp_get_num_threads(), omp_get_max_threads(), omp_get_default_device()), (2, 3, 7));
            omp_set_num_threads(9);
        });
        assert_eq!(omp_get_max_threads(), 2);
    });
    assert!(messages.try_iter().eq(["warning: ignoring `omp_set_num_threads(0)`: the value must be at least 1"]));
}

#[test]
fn every_symbol_is_defined_and_no_other() {
    let runtime = runtime(|_| {}).0;
    assert!(ENTRY_POINTS.iter().chain(ROUTINES).all(|(name, _)| runtime.symbol(name).is_some()));
    assert_eq!([runtime.symbol("omp_get_thread_num"), runtime.symbol("gantry_gantry_barrier")], [None, None]);
}

#[test]
fn the_header_declares_exactly_the_routines() {
    let header =
        concat!(include_str!("../../../frontend/include/omp.h"), include_str!("../../../frontend/include/openacc.h"));
    let before_parentheses =
        header.lines().filter(|line| !line.starts_with('#')).filter_map(|line| Some(line.split_once('(')?.0));
    let declared: Vec<_> = before_parentheses.filter_map(|start| start.rsplit([' ', '*']).next()).collect();
    assert_eq!(declared, gantry_abi::ROUTINES);
}

#[test]
fn the_manual_names_every_routine() {
    let manual = include_str!("../../../docs/openmp.md");
    for routine in gantry_abi::ROUTINES.iter().filter(|routine| routine.starts_with("omp_")) {
        assert!(manual.contains(&format!("`{routine}`")), "docs/openmp.md does not list {routine}");
    }
}
