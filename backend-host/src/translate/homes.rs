//! Keeps the source's variables where a debugger finds them. Only `-g -O0` marks any.
//!
//! A variable of this frame is described by its place. Any other, such as a shared variable or an array of variable
//! length, gets a cell in the frame that holds its address. So do the several copies that unrolling makes of one.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{InstBuilder, types};
use gantry_ir::debug::VariableId;
use gantry_ir::{Op, OpKind, Span, SymbolKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Binding;
use super::{Place, Translator};
use crate::Destination;
use crate::dwarf::Home;
use crate::x86_64::{FRAME_LINK_BYTES, STACK_ALIGN};

#[derive(Default)]
pub(crate) struct Homes {
    /// Their offsets are not known until the frame has been laid out.
    placed: Vec<(Home, Place)>,
    cells: FxHashMap<(VariableId, Span), Place>,
    /// What a jump writes to, so that it is not optimised away.
    scratch: Option<Place>,
}

impl Homes {
    pub(crate) fn resolve(&self, compiled: &CompiledCode) -> Vec<Home> {
        let resolve = |&(home, place): &(Home, Place)| {
            let layout = compiled.buffer.frame_layout().expect("a function has a frame");
            let from_bottom = i64::from(layout.stackslots[place.slot].offset) + i64::from(place.offset);
            Home { offset: from_bottom - i64::from(layout.frame_to_fp_offset) - i64::from(FRAME_LINK_BYTES), ..home }
        };
        self.placed.iter().map(resolve).collect()
    }
}

impl Translator<'_> {
    /// Runs in the prologue.
    pub(super) fn prepare_homes(&mut self) {
        let function = self.function;
        self.homes.scratch = Some(self.reserve(1, 1));
        let mut seen = FxHashSet::default();
        function.body.walk(&mut |op| match op.kind {
            OpKind::ThreadLocal { symbol } if self.destination == Destination::Memory => {
                let Some(variable) = function.values.variable(op.result()) else { return };
                if !self.homes.cells.contains_key(&(variable, function.span)) {
                    let (cell, address) = (self.cell(variable, function.span), self.thread_local(symbol));
                    self.ins().stack_store(types::I64, address, cell.slot, 0);
                }
            }
            _ => {
                let is_here = matches!(op.kind, OpKind::Variable { align, .. } if align <= STACK_ALIGN);
                for variable in op.results.iter().filter_map(|&it| self.variable_at(it)).collect::<Vec<_>>() {
                    if !seen.insert((variable, op.span)) || !is_here {
                        self.cell(variable, op.span);
                    }
                }
            }
        });
        for &parameter in &function.body.parameters {
            if let Some(variable) = self.variable_at(parameter) {
                self.cell(variable, function.span);
                self.note_home(parameter, function.span);
            }
        }
    }

    /// Runs before an op. A line that is only a jump gets an instruction to stop at.
    pub(super) fn mark_jump(&mut self, op: &Op) {
        if let (OpKind::Jump { .. }, Some(scratch)) = (&op.kind, self.homes.scratch) {
            self.set_span(op.span);
            let zero = self.constant(types::I8, 0);
            self.ins().stack_store(types::I64, zero, scratch.slot, 0);
        }
    }

    /// Runs once a value has been defined.
    pub(super) fn note_home(&mut self, address: Value, span: Span) {
        let Some(variable) = self.variable_at(address).filter(|_| self.reachable) else { return };
        if let Some(&cell) = self.homes.cells.get(&(variable, span)) {
            let address = self.value(address);
            self.ins().stack_store(types::I64, address, cell.slot, 0);
        } else if let Binding::Address(place) = self.bindings[address] {
            self.homes.placed.push((Home { variable, span, offset: 0, is_indirect: false }, place));
        }
    }

    /// An address of a thread-local variable is passed over, since it may be that of another thread's copy.
    fn variable_at(&self, address: Value) -> Option<VariableId> {
        let variable = self.function.values.variable(address)?;
        let symbol = self.module.debug.as_ref()?.variables.get(variable)?.symbol.as_deref();
        let symbol = symbol.and_then(|name| self.module.symbols.find(name));
        symbol.is_none_or(|symbol| self.module.symbols[symbol].kind != SymbolKind::ThreadLocal).then_some(variable)
    }

    /// A cell starts as null, so that a debugger shows no value before there is one.
    fn cell(&mut self, variable: VariableId, span: Span) -> Place {
        if let Some(&cell) = self.homes.cells.get(&(variable, span)) {
            return cell;
        }
        let null = self.constant(types::I64, 0);
        let cell = self.save(null);
        self.homes.cells.insert((variable, span), cell);
        self.homes.placed.push((Home { variable, span, offset: 0, is_indirect: true }, cell));
        cell
    }
}
