//! Where variables live: in registers if only whole loads and stores touch them, else in the stack frame.
//!
//! The variables of all regions share one stack slot, which is used like a stack. A region takes room on entry
//! and gives it back at its end, so regions that are never active together overlap.

use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlot, StackSlotData, StackSlotKind, types};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilder;
use gantry_ir::{Access, Attribute, Function, OpKind, Region, Value};

use super::values::Binding;
use super::{Translator, clif_type};
use crate::x86_64::STACK_ALIGN;

/// Offsets within a frame must fit in an instruction.
const MOST_BYTES: u32 = 1 << 30;

pub(super) struct Frame {
    slot: StackSlot,
    /// How much of the slot the active regions use.
    top: u32,
    usage: SecondaryMap<Value, Usage>,
}

/// Storage in the frame.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    slot: StackSlot,
    offset: u32,
    /// Beyond [`STACK_ALIGN`], the storage has spare room and its address is rounded up at run time.
    align: u32,
}

/// What is done with a variable's address.
#[derive(Clone, Copy, Default, PartialEq)]
enum Usage {
    /// The value is no variable, or is one that must be in memory.
    #[default]
    Memory,
    Unused {
        size: u64,
    },
    Whole(clif::Type),
}

impl Frame {
    pub(super) fn new(function: &Function, builder: &mut FunctionBuilder) -> Frame {
        let mut usage = SecondaryMap::new();
        if !function.has(Attribute::CallsReturnsTwice) {
            find_usage(function, &function.body, &mut usage);
        }
        Frame { slot: builder.create_sized_stack_slot(slot_data(0, STACK_ALIGN)), top: 0, usage }
    }
}

fn find_usage(function: &Function, region: &Region, usage: &mut SecondaryMap<Value, Usage>) {
    let accessed = |before: Usage, value: Value, access: Access| {
        let ty = clif_type(function.values.ty(value));
        let whole = before == Usage::Unused { size: ty.bytes().into() } || before == Usage::Whole(ty);
        if whole && !access.volatile { Usage::Whole(ty) } else { Usage::Memory }
    };
    for op in &region.ops {
        match op.kind {
            OpKind::Variable { size, .. } => usage[op.result()] = Usage::Unused { size },
            OpKind::Load { address, access } => usage[address] = accessed(usage[address], op.result(), access),
            OpKind::Store { address, value, access } => {
                usage[address] = accessed(usage[address], value, access);
                usage[value] = Usage::Memory;
            }
            _ => op.operands(|&value| usage[value] = Usage::Memory),
        }
        op.regions().into_iter().for_each(|region| find_usage(function, region, usage));
    }
    region.yields.iter().for_each(|&value| usage[value] = Usage::Memory);
}

impl Translator<'_> {
    /// Gives the region's own variables their homes while `body` runs.
    pub(super) fn with_variables(&mut self, region: &Region, body: impl FnOnce(&mut Self)) {
        let top = self.frame.top;
        for op in &region.ops {
            if let OpKind::Variable { size, align, .. } = op.kind {
                self.span = op.span;
                self.bindings[op.result()] = match self.frame.usage[op.result()] {
                    Usage::Unused { .. } => Binding::Unreached,
                    Usage::Whole(ty) => Binding::Register(self.register_variable(ty)),
                    Usage::Memory => Binding::Address(self.push_variable(size, align)),
                };
            }
        }
        body(self);
        // `longjmp` may come back into a region that has ended.
        if !self.returns_twice {
            self.frame.top = top;
        }
    }

    fn register_variable(&mut self, ty: clif::Type) -> cranelift_frontend::Variable {
        // Without a first value, the variable would seem to be alive from the function's entry.
        let (variable, zero) = (self.builder.declare_var(ty), self.constant(ty, 0));
        self.builder.def_var(variable, zero);
        variable
    }

    fn push_variable(&mut self, size: u64, align: u32) -> Place {
        let offset = self.frame.top.next_multiple_of(align.min(STACK_ALIGN));
        self.frame.top = self.within_limit(padded(size, align).saturating_add(offset.into()));
        let slot = &mut self.builder.func.sized_stack_slots[self.frame.slot];
        slot.size = slot.size.max(self.frame.top);
        Place { slot: self.frame.slot, offset, align }
    }

    /// Storage that lasts as long as the function runs.
    pub(crate) fn reserve(&mut self, size: u64, align: u32) -> Place {
        let size = self.within_limit(padded(size, align));
        Place { slot: self.builder.create_sized_stack_slot(slot_data(size, align)), offset: 0, align }
    }

    fn within_limit(&mut self, size: u64) -> u32 {
        if size > MOST_BYTES.into() {
            self.fail_as_too_large();
        }
        size.min(MOST_BYTES.into()) as u32
    }

    pub(crate) fn address_of(&mut self, place: Place) -> clif::Value {
        let address = self.ins().stack_addr(types::I64, place.slot, place.offset as i32);
        if place.align > STACK_ALIGN { self.align_up(address, place.align) } else { address }
    }

    pub(crate) fn align_up(&mut self, address: clif::Value, align: u32) -> clif::Value {
        let beyond = self.ins().iadd_imm_s(address, i64::from(align) - 1);
        self.ins().band_imm_s(beyond, -i64::from(align))
    }

    /// Stores a value in a place of its own.
    pub(super) fn save(&mut self, value: clif::Value) -> Place {
        let size = self.type_of(value).bytes();
        let place = self.reserve(size.into(), size);
        self.ins().stack_store(types::I64, value, place.slot, 0);
        place
    }

    pub(super) fn reload(&mut self, ty: clif::Type, place: Place) -> clif::Value {
        self.ins().stack_load(types::I64, ty, place.slot, 0)
    }
}

/// Even an empty variable takes a byte, so that no two have the same address.
fn padded(size: u64, align: u32) -> u64 {
    size.max(1).saturating_add(align.saturating_sub(STACK_ALIGN).into())
}

fn slot_data(size: u32, align: u32) -> StackSlotData {
    StackSlotData::new(StackSlotKind::ExplicitSlot, size, align.min(STACK_ALIGN).ilog2() as u8)
}
