//! Parameters, calls and returns, all of which go through PTX's `.param` space.
//!
//! Every device function is ours, so an aggregate simply travels as its address.

use gantry_ir::{Attribute, Function, Signature, Type, Value};

use super::Emitter;
use crate::builder::{Class, List, Operand, instruction};
use crate::names;
use crate::space::Space;

const RESULT: &str = "$result";

/// A device function's result, name and parameters.
pub(crate) fn prototype(name: &str, signature: &Signature) -> String {
    spell_prototype(name, signature, RESULT, |index| format!("$parameter{index}"))
}

fn spell_prototype(name: &str, signature: &Signature, result: &str, parameter: impl Fn(usize) -> String) -> String {
    let result = signature.result_type().map(|ty| format!("({}) ", slot(ty, result))).unwrap_or_default();
    let parameters: Vec<_> = signature.argument_types().enumerate().map(|(n, ty)| slot(ty, &parameter(n))).collect();
    format!("{result}{name}({})", List(&parameters))
}

/// Declares the place of one argument or result. None is narrower than 32 bits.
fn slot(ty: Type, name: &str) -> String {
    format!(".param .b{} {name}", ty.bits().max(32))
}

impl Emitter<'_> {
    /// Loads the parameters into their registers, and returns the head of the definition.
    pub(super) fn receive_parameters(&mut self, function: &Function) -> String {
        let name = names::symbol(&self.module.symbols[function.symbol].name);
        let parameters = function.body.parameters.iter().enumerate();
        if !function.has(Attribute::Kernel) {
            parameters.for_each(|(index, &parameter)| self.receive(parameter, &format!("$parameter{index}")));
            return format!(".func {}", prototype(&name, &function.signature));
        }
        // The runtime passes each of a kernel's arguments in 64 bits, with zeros above a narrower one.
        let mut slots = String::new();
        for (index, &parameter) in parameters {
            let place = format!("${}_{index}", names::hint(self.values.name(parameter).unwrap_or("parameter")));
            slots += &format!("{}\n\t{}", if index > 0 { "," } else { "" }, slot(Type::I64, &place));
            self.receive(parameter, &place);
            if self.spaces.of(parameter) == Space::Global {
                let register = self.register(parameter);
                instruction!(self.ptx, "cvta.to.global.u64", register, register);
            }
        }
        format!(".visible .entry {name}({slots})")
    }

    /// A call declares its arguments in a scope of its own, fills them, and reads the result back.
    pub(super) fn call(&mut self, results: &[Value], callee: Value, arguments: &[Value], signature: &Signature) {
        self.ptx.statement(format_args!("{{"));
        let places: Vec<_> = (0..arguments.len()).map(|index| format!("$argument{index}")).collect();
        for (&argument, place) in arguments.iter().zip(&places) {
            self.ptx.statement(format_args!("{};", slot(self.values.ty(argument), place)));
            self.send(argument, place);
        }
        let mut returned = "";
        if let Some(ty) = signature.result_type() {
            self.ptx.statement(format_args!("{};", slot(ty, "$returned")));
            returned = "($returned), ";
        }
        let places = List(&places);
        if let Some(symbol) = self.values.as_symbol(callee) {
            let name = names::symbol(&self.module.symbols[symbol].name);
            self.ptx.statement(format_args!("call {returned}{name}, ({places});"));
        } else {
            let (pointer, label) = (self.in_register(callee), self.ptx.label("prototype"));
            let prototype = spell_prototype("_ ", signature, "_", |_| "_".to_owned());
            self.ptx.statement(format_args!("{label}: .callprototype {prototype};"));
            self.ptx.statement(format_args!("call {returned}{pointer}, ({places}), {label};"));
        }
        results.iter().for_each(|&result| self.receive(result, "$returned"));
        self.ptx.statement(format_args!("}}"));
    }

    pub(super) fn return_with(&mut self, value: Option<Value>) {
        if let Some(value) = value {
            self.send(value, RESULT);
        }
        instruction!(self.ptx, "ret");
    }

    fn send(&mut self, value: Value, place: &str) {
        let mut register = self.in_register(value);
        if register.class == Class::Predicate {
            let truth = std::mem::replace(&mut register, self.temporary(Class::B32));
            instruction!(self.ptx, "selp.b32", register, 1, 0, truth);
        }
        let class = register.class;
        instruction!(self.ptx, "st.param.{class}", Operand::at(Operand::Name(place.to_owned())), register);
    }

    fn receive(&mut self, value: Value, place: &str) {
        let (register, from) = (self.register(value), Operand::at(Operand::Name(place.to_owned())));
        let class = register.class;
        if class == Class::Predicate {
            let word = self.temporary(Class::B32);
            instruction!(self.ptx, "ld.param.b32", word, from);
            instruction!(self.ptx, "setp.ne.b32", register, word, 0);
        } else {
            instruction!(self.ptx, "ld.param.{class}", register, from);
        }
    }
}
