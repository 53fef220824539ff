//! Branches, calls and the ways to stop.

use smallvec::SmallVec;

use super::Symbol;
use super::function::Binding;
use super::instruction::Decoder;
use crate::Space;
use crate::error::Result;
use crate::program::{Call, Callee, Destination, Layout, Operation, Signature, Slot};
use crate::syntax::{Literal, Operand};
use crate::types::Type;

/// `bra label` and `brx.idx index, targets`
pub(super) fn branch(d: &mut Decoder) -> Result<()> {
    let uniform = d.flag("uni");
    let (index, labels) = match (d.opcode(), d.all_operands()) {
        ("bra", &[Operand::Name(label)]) => (None, vec![label]),
        ("brx", [index, Operand::Name(list)]) => {
            d.require("idx")?;
            let Binding::Targets(labels) = d.builder.lookup(list)? else {
                return d.error(format!("`{list}` is not a `.branchtargets` list"));
            };
            (Some(d.source(index, Type::U32)?), labels.to_vec())
        }
        _ => return d.error("expected a label"),
    };
    d.emit(Operation::Branch { targets: SmallVec::new(), index, uniform });
    d.builder.aim_branch(labels);
    Ok(())
}

/// `call [(results),] function [, (arguments)] [, prototype or targets]`
pub(super) fn call(d: &mut Decoder) -> Result<()> {
    let uniform = d.flag("uni");
    let (results, rest) = leading_list(d.all_operands());
    let [Operand::Name(name), rest @ ..] = rest else { return d.error("expected a function") };
    let (arguments, rest) = leading_list(rest);
    let (callee, signature) = match rest {
        [] => {
            let index = function(d, name)?;
            (Callee::Direct(index), d.builder.linker.program.functions[index].signature.clone())
        }
        [Operand::Name(description)] => {
            let address = d.register(name, Type::U64)?.source();
            let (signature, candidates) = possible_callees(d, description)?;
            (Callee::Indirect { address, signature: signature.clone(), candidates }, signature)
        }
        _ => return d.error("has the wrong operands"),
    };
    let (arguments, results) = (slots(d, arguments, &signature.parameters)?, slots(d, results, &signature.results)?);
    if results.iter().any(|slot| matches!(slot, Slot::Constant(_))) {
        return d.error("a result needs a register or a `.param` variable");
    }
    d.emit(Operation::Call(Box::new(Call { caller: d.builder.index, callee, arguments, results, uniform })));
    Ok(())
}

fn leading_list<'a>(operands: &'a [Operand<'a>]) -> (&'a [Operand<'a>], &'a [Operand<'a>]) {
    match operands {
        [Operand::List(list), rest @ ..] => (list, rest),
        _ => (&[], operands),
    }
}

fn function<'a>(d: &mut Decoder<'a, '_, '_>, name: &'a str) -> Result<usize> {
    match d.builder.lookup(name)? {
        Binding::Symbol(Symbol::Function(index)) if !d.builder.linker.program.functions[index].is_kernel => {
            d.builder.linker.usage[index].first_use.get_or_insert(d.builder.position.ptx_line);
            Ok(index)
        }
        Binding::Register { .. } => d.error("an indirect call needs a `.callprototype` or `.calltargets`"),
        _ => d.error(format!("`{name}` is not a device function")),
    }
}

fn possible_callees<'a>(d: &mut Decoder<'a, '_, '_>, description: &'a str) -> Result<(Signature, Option<Vec<usize>>)> {
    match d.builder.lookup(description)? {
        Binding::Prototype(signature) => Ok((signature, None)),
        Binding::Targets(names) => {
            let candidates = names.iter().map(|name| function(d, name)).collect::<Result<Vec<_>>>()?;
            Ok((d.builder.linker.program.functions[candidates[0]].signature.clone(), Some(candidates)))
        }
        _ => d.error(format!("`{description}` is not a `.callprototype` or `.calltargets`")),
    }
}

/// Resolves the arguments or results of a call, which must have the callee's `layouts`.
fn slots<'a>(d: &mut Decoder<'a, '_, '_>, operands: &[Operand<'a>], layouts: &[Layout]) -> Result<Vec<Slot>> {
    if operands.len() != layouts.len() {
        return d.error(format!("passes {} values where the callee has {}", operands.len(), layouts.len()));
    }
    operands.iter().zip(layouts).map(|(operand, &layout)| slot(d, operand, layout)).collect()
}

fn slot<'a>(d: &mut Decoder<'a, '_, '_>, operand: &Operand<'a>, formal: Layout) -> Result<Slot> {
    let wanted = formal.size;
    match (operand, wanted) {
        (&Operand::Literal(Literal::Integer(value)), ..=8) => Ok(Slot::Constant(value)),
        (&Operand::Literal(Literal::Single(bits)), 4) => Ok(Slot::Constant(bits.into())),
        (&Operand::Literal(Literal::Double(value)), 4) => Ok(Slot::Constant((value as f32).to_bits().into())),
        (&Operand::Literal(Literal::Double(value)), 8) => Ok(Slot::Constant(value.to_bits())),
        (&Operand::Name(name), _) => match d.builder.lookup(name)? {
            Binding::Register { row, ty } if u64::from(ty.size()) == wanted => {
                Ok(Slot::Register(Destination { row, mask: ty.mask() }))
            }
            Binding::Frame { space: Space::Parameter, offset, layout } if layout.size == wanted => {
                if layout != formal {
                    return d.error(format!("`{name}` differs from the callee's parameter in type or alignment"));
                }
                Ok(Slot::Frame { offset, size: wanted as u32 })
            }
            _ => d.error(format!("`{name}` is not a register or `.param` variable of {wanted} bytes")),
        },
        _ => d.error(format!("expected a value of {wanted} bytes")),
    }
}

/// `ret`, `exit` and `trap`
pub(super) fn leave(d: &mut Decoder) -> Result<()> {
    let [] = d.operands()?;
    let operation = match d.opcode() {
        "ret" => {
            d.flag("uni");
            d.builder.return_operation()
        }
        "exit" => Operation::Exit,
        _ => Operation::Trap,
    };
    d.emit(operation);
    Ok(())
}

/// `nanosleep` may sleep for no time at all, so here it only lets other threads run.
pub(super) fn sleep(d: &mut Decoder) -> Result<()> {
    let (ty, [duration]) = (d.ty("u32")?, d.operands()?);
    d.source(duration, ty)?;
    d.emit(Operation::Sleep);
    Ok(())
}
