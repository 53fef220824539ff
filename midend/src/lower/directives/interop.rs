//! Lowers `interop` to calls of the runtime, which makes and keeps the objects.

use gantry_abi::{DEFAULT_DEVICE, Entry, interop};
use gantry_frontend::directives::{Interop, InteropAction};
use gantry_ir::Type;

use crate::lower::function::FunctionLowering;
use crate::runtime;

impl FunctionLowering<'_, '_> {
    pub(super) fn interop(&mut self, directive: &Interop) {
        let (location, device) = (self.location(), self.int_or(directive.device, DEFAULT_DEVICE));
        for &(action, object) in &directive.actions {
            let place = self.address(object);
            let (b, symbols) = (&mut self.b, &mut self.module.module.symbols);
            match action {
                InteropAction::Init { target, targetsync } => {
                    let kinds =
                        b.i32(i32::from(target) * interop::TARGET + i32::from(targetsync) * interop::TARGET_SYNC);
                    let object = runtime::ask(b, symbols, Entry::InteropInit, &[location, device, kinds]);
                    b.store(place, object);
                }
                InteropAction::Use => {
                    let object = b.load(Type::PTR, place);
                    runtime::call(b, symbols, Entry::InteropUse, &[location, object]);
                }
                InteropAction::Destroy => {
                    let (object, none) = (b.load(Type::PTR, place), b.constant(Type::PTR, 0));
                    runtime::call(b, symbols, Entry::InteropDestroy, &[location, object]);
                    b.store(place, none);
                }
            }
        }
    }
}
