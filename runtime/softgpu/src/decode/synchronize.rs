//! Barriers, and the instructions by which the lanes of a warp exchange values.

use super::instruction::Decoder;
use crate::error::Result;
use crate::program::{
    BARRIER_COUNT, Barrier, BarrierKind, Collective, CollectiveKind, Operation, Reduction, Special, WARP_SIZE,
};
use crate::syntax::{Literal, Operand};
use crate::types::Type;

/// `bar` and `barrier`
pub(super) fn barrier(d: &mut Decoder) -> Result<()> {
    if d.opcode() == "bar" && d.flag("warp") {
        d.require("sync")?;
        let [members] = d.operands()?;
        let collective = collective(d, CollectiveKind::Sync, members)?;
        d.emit(Operation::Collective(collective));
        return Ok(());
    }
    if d.builder.linker.version >= (7, 8) {
        d.flag("cta");
    }
    let aligned = d.opcode() == "bar" || d.flag("aligned");
    let (kind, operands) = match (d.require("sync arrive red")?, d.all_operands()) {
        ("sync", operands) => (BarrierKind::Sync, operands),
        ("arrive", operands @ [_, _]) => (BarrierKind::Arrive, operands),
        ("red", [destination, operands @ .., predicate]) => (reduction(d, destination, predicate)?, operands),
        _ => return d.error("has the wrong number of operands"),
    };
    let (number, threads) = match operands {
        [number] => (number, None),
        [number, threads] => (number, Some(threads)),
        _ => return d.error("has the wrong number of operands"),
    };
    if matches!(*number, Operand::Literal(Literal::Integer(number)) if number >= BARRIER_COUNT as u64) {
        return d.error(format!("there are only {BARRIER_COUNT} barriers"));
    }
    if matches!(threads, Some(Operand::Literal(Literal::Integer(threads))) if threads % WARP_SIZE as u64 != 0) {
        return d.error("the thread count must be a multiple of the warp size");
    }
    let number = d.source(number, Type::U32)?;
    let threads = threads.map(|operand| d.source(operand, Type::U32)).transpose()?;
    d.emit(Operation::Barrier(Barrier { kind, number, threads, aligned }));
    Ok(())
}

fn reduction<'a>(
    d: &mut Decoder<'a, '_, '_>,
    destination: &Operand<'a>,
    predicate: &Operand<'a>,
) -> Result<BarrierKind> {
    let (reduction, ty) = match d.require("popc and or")? {
        "popc" => (Reduction::Count, d.ty("u32")?),
        "and" => (Reduction::All, d.ty("pred")?),
        _ => (Reduction::Any, d.ty("pred")?),
    };
    let (predicate, destination) = (d.source(predicate, Type::PREDICATE)?, d.destination(destination, ty)?);
    Ok(BarrierKind::Reduce { reduction, predicate, destination })
}

/// A collective that so far offers nothing and has no results.
fn collective<'a>(d: &mut Decoder<'a, '_, '_>, kind: CollectiveKind, members: &Operand<'a>) -> Result<Collective> {
    let (members, zero) = (d.source(members, Type::U32)?, d.constant(0));
    Ok(Collective { kind, members, value: zero, selectors: [zero; 2], destination: None, predicate: None })
}

/// `shfl.sync.mode.b32 d[|p], value, lane, clamp, members`
pub(super) fn shuffle(d: &mut Decoder) -> Result<()> {
    d.require("sync")?;
    let kind = match d.require("up down bfly idx")? {
        "up" => CollectiveKind::ShuffleUp,
        "down" => CollectiveKind::ShuffleDown,
        "bfly" => CollectiveKind::ShuffleButterfly,
        _ => CollectiveKind::ShuffleIndex,
    };
    let ty = d.ty("b32")?;
    let [result, value, lane, clamp, members] = d.operands()?;
    let (destination, predicate) = d.destination_pair(result, ty)?;
    let (value, selectors) = (d.source(value, ty)?, [d.source(lane, ty)?, d.source(clamp, ty)?]);
    let shuffle =
        Collective { value, selectors, destination: Some(destination), predicate, ..collective(d, kind, members)? };
    d.emit(Operation::Collective(shuffle));
    Ok(())
}

/// `vote.sync.mode d, predicate, members`
pub(super) fn vote(d: &mut Decoder) -> Result<()> {
    d.require("sync")?;
    let (kind, ty) = match d.require("all any uni ballot")? {
        "all" => (CollectiveKind::VoteAll, d.ty("pred")?),
        "any" => (CollectiveKind::VoteAny, d.ty("pred")?),
        "uni" => (CollectiveKind::VoteUniform, d.ty("pred")?),
        _ => (CollectiveKind::Ballot, d.ty("b32")?),
    };
    let [destination, value, members] = d.operands()?;
    let (destination, value) = (Some(d.destination(destination, ty)?), d.source(value, Type::PREDICATE)?);
    let vote = Collective { value, destination, ..collective(d, kind, members)? };
    d.emit(Operation::Collective(vote));
    Ok(())
}

/// `match.mode.sync.type d[|p], value, members`
pub(super) fn match_values(d: &mut Decoder) -> Result<()> {
    d.require("sync")?;
    let kind = if d.require("any all")? == "any" { CollectiveKind::MatchAny } else { CollectiveKind::MatchAll };
    let ty = d.ty("b32 b64")?;
    let [result, value, members] = d.operands()?;
    let (destination, predicate) = match kind {
        CollectiveKind::MatchAll => d.destination_pair(result, Type::B32)?,
        _ => (d.destination(result, Type::B32)?, None),
    };
    let value = d.source(value, ty)?;
    let matching = Collective { value, destination: Some(destination), predicate, ..collective(d, kind, members)? };
    d.emit(Operation::Collective(matching));
    Ok(())
}

/// `activemask`
pub(super) fn active_mask(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("b32")?;
    let (destination, _) = d.signature(ty, &[])?;
    d.emit(Operation::ReadSpecial { special: Special::ActiveMask, destination });
    Ok(())
}
