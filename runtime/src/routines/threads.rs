//! Routines for threads, nesting, leagues, time and the runtime as a whole.

use std::sync::atomic::Ordering::Relaxed;

use crate::configuration::{SUPPORTED_ACTIVE_LEVELS, Schedule, ScheduleKind};
use crate::context::Context;
use crate::platform;

/// `omp_sched_monotonic`.
const MONOTONIC: i32 = i32::MIN;
/// `omp_pause_soft` and `omp_pause_hard`.
const SOFT_PAUSE: i32 = 1;
const HARD_PAUSE: i32 = 2;

pub(crate) fn omp_set_num_threads(context: &Context, count: i32) {
    if let Some(count) = at_least(context, 1, "omp_set_num_threads", count) {
        context.change_controls(|controls| controls.threads = count);
    }
}

pub(crate) fn omp_get_num_threads(context: &Context) -> u32 {
    context.team.size()
}

pub(crate) fn omp_get_max_threads(context: &Context) -> u32 {
    context.default_threads()
}

pub(crate) fn omp_get_thread_num(context: &Context) -> u32 {
    context.number
}

pub(crate) fn omp_get_num_procs(context: &Context) -> u32 {
    context.runtime().processors()
}

pub(crate) fn omp_in_parallel(context: &Context) -> bool {
    context.scope.active_level > 0
}

pub(crate) fn omp_set_dynamic(context: &Context, enabled: bool) {
    context.change_controls(|controls| controls.dynamic = enabled);
}

pub(crate) fn omp_get_dynamic(context: &Context) -> bool {
    context.controls.get().dynamic
}

pub(crate) fn omp_get_cancellation(context: &Context) -> bool {
    context.configuration().cancellation
}

pub(crate) fn omp_set_schedule(context: &Context, number: i32, chunk: i32) {
    let Some(kind) = ScheduleKind::from_number(number & !MONOTONIC) else {
        return context.warn(format_args!("ignoring `omp_set_schedule`: {number} is not a kind of schedule"));
    };
    let chunk = if kind == ScheduleKind::Auto { 0 } else { chunk.max(0) as u32 };
    let schedule = Schedule { kind, chunk, monotonic: number & MONOTONIC != 0 };
    context.change_controls(|controls| controls.schedule = schedule);
}

pub(crate) unsafe fn omp_get_schedule(context: &Context, kind: *mut i32, chunk: *mut u32) {
    let schedule = context.controls.get().schedule;
    let smallest_chunk = u32::from(matches!(schedule.kind, ScheduleKind::Dynamic | ScheduleKind::Guided));
    // SAFETY: both are variables of the caller's.
    unsafe {
        kind.write(schedule.kind as i32 | if schedule.monotonic { MONOTONIC } else { 0 });
        chunk.write(schedule.chunk.max(smallest_chunk));
    }
}

pub(crate) fn omp_get_thread_limit(context: &Context) -> i32 {
    match context.scope.group.limit {
        0 => i32::MAX,
        limit => limit as i32,
    }
}

pub(crate) fn omp_set_nested(context: &Context, enabled: bool) {
    context.change_controls(|controls| {
        controls.max_active_levels = if enabled { SUPPORTED_ACTIVE_LEVELS } else { controls.max_active_levels.min(1) }
    });
}

pub(crate) fn omp_get_nested(context: &Context) -> bool {
    context.controls.get().max_active_levels > context.scope.active_level.max(1)
}

pub(crate) fn omp_get_supported_active_levels(_: &Context) -> u32 {
    SUPPORTED_ACTIVE_LEVELS
}

pub(crate) fn omp_set_max_active_levels(context: &Context, levels: i32) {
    if let Some(levels) = at_least(context, 0, "omp_set_max_active_levels", levels) {
        context.change_controls(|controls| controls.max_active_levels = levels.min(SUPPORTED_ACTIVE_LEVELS));
    }
}

pub(crate) fn omp_get_max_active_levels(context: &Context) -> u32 {
    context.controls.get().max_active_levels
}

pub(crate) fn omp_get_level(context: &Context) -> u32 {
    context.scope.level
}

pub(crate) fn omp_get_active_level(context: &Context) -> u32 {
    context.scope.active_level
}

pub(crate) fn omp_get_ancestor_thread_num(context: &Context, level: u32) -> i32 {
    context.ancestor(level).map_or(-1, |ancestor| ancestor.number as i32)
}

pub(crate) fn omp_get_team_size(context: &Context, level: u32) -> i32 {
    context.ancestor(level).map_or(-1, |ancestor| ancestor.team.size() as i32)
}

pub(crate) fn omp_get_num_teams(context: &Context) -> u32 {
    context.scope.league.size()
}

pub(crate) fn omp_get_team_num(context: &Context) -> u32 {
    context.scope.team_number
}

pub(crate) fn omp_set_num_teams(context: &Context, count: i32) {
    if let Some(count) = at_least(context, 1, "omp_set_num_teams", count) {
        context.runtime().teams.store(count, Relaxed);
    }
}

pub(crate) fn omp_get_max_teams(context: &Context) -> u32 {
    context.runtime().teams.load(Relaxed)
}

pub(crate) fn omp_set_teams_thread_limit(context: &Context, limit: i32) {
    if let Some(limit) = at_least(context, 1, "omp_set_teams_thread_limit", limit) {
        context.runtime().teams_thread_limit.store(limit, Relaxed);
    }
}

pub(crate) fn omp_get_teams_thread_limit(context: &Context) -> u32 {
    context.runtime().teams_thread_limit.load(Relaxed)
}

pub(crate) fn omp_get_wtime(_: &Context) -> f64 {
    platform::clock()
}

pub(crate) fn omp_get_wtick(_: &Context) -> f64 {
    platform::clock_resolution()
}

pub(crate) fn omp_display_env(context: &Context, verbose: bool) {
    context.runtime().display_environment(verbose);
}

/// A device keeps its data, so there is nothing for it to give up.
pub(crate) fn omp_pause_resource(context: &Context, kind: i32, device: i32) -> i32 {
    let host = super::omp_get_initial_device(context) as i64;
    match i64::from(device) {
        _ if !matches!(kind, SOFT_PAUSE | HARD_PAUSE) => -1,
        number if number == host || device == gantry_abi::INITIAL_DEVICE => omp_pause_resource_all(context, kind),
        number if (0..host).contains(&number) => 0,
        _ => -1,
    }
}

/// Idle threads sleep anyway. A soft pause must keep their `threadprivate` variables, so only a hard one ends them.
pub(crate) fn omp_pause_resource_all(context: &Context, kind: i32) -> i32 {
    match kind {
        _ if context.scope.level > 0 => return -1,
        SOFT_PAUSE => {}
        HARD_PAUSE => {
            context.spare_teams.clear();
            context.configuration().executor.dismiss();
        }
        _ => return -1,
    }
    0
}

fn at_least(context: &Context, least: i32, routine: &str, value: i32) -> Option<u32> {
    if value < least {
        context.warn(format_args!("ignoring `{routine}({value})`: the value must be at least {least}"));
    }
    (value >= least).then_some(value as u32)
}
