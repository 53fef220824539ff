//! Parameters, calls and returns, all of which go through PTX's `.param` space.
//!
//! Every device function is ours, so an aggregate simply travels as its address.

use gantry_image::{Hole, Prototype, Usage};
use gantry_ir::{Attribute, Function, Signature, Type, Value};

use super::Emitter;
use crate::builder::{Class, List, Operand, Register, hint, instruction};
use crate::space::Space;

const RESULT: &str = "$result";

pub(super) fn prototype(signature: &Signature) -> Prototype {
    spell_prototype(signature, RESULT, |index| format!("$parameter{index}"))
}

fn spell_prototype(signature: &Signature, result: &str, parameter: impl Fn(usize) -> String) -> Prototype {
    let result = signature.result_type().map(|ty| format!("({}) ", slot(ty, result))).unwrap_or_default();
    let parameters: Vec<_> = signature.argument_types().enumerate().map(|(n, ty)| slot(ty, &parameter(n))).collect();
    Prototype { result, parameters: format!("({})", List(&parameters)) }
}

/// Declares the place of one argument or result. None is narrower than 32 bits.
fn slot(ty: Type, name: &str) -> String {
    format!(".param .b{} {name}", ty.bits().max(32))
}

impl Emitter<'_> {
    /// Loads the parameters into their registers, and returns the head of the definition.
    pub(super) fn receive_parameters(&mut self, function: &Function) -> String {
        let name = Hole::Symbol(function.symbol.as_u32());
        let parameters = function.body.parameters.iter().enumerate();
        if !function.has(Attribute::Kernel) {
            parameters.for_each(|(index, &parameter)| self.receive(parameter, &format!("$parameter{index}")));
            let Prototype { result, parameters } = prototype(&function.signature);
            return format!(".func {result}{name}{parameters}");
        }
        // The runtime passes each of a kernel's arguments in 64 bits, with zeros above a narrower one.
        let mut slots = String::new();
        for (index, &parameter) in parameters {
            let place = format!("${}_{index}", hint(self.values.name(parameter).unwrap_or("parameter")));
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
        let target = match self.values.as_symbol(callee) {
            Some(symbol) => self.refer_to(symbol, Usage::Call(prototype(signature))),
            None => self.find_function(callee, signature).into(),
        };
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
        if let Operand::Name(name) = target {
            self.ptx.statement(format_args!("call {returned}{name}, ({places});"));
        } else {
            let label = self.ptx.label("prototype");
            let Prototype { result, parameters } = spell_prototype(signature, "_", |_| "_".to_owned());
            self.ptx.statement(format_args!("{label}: .callprototype {result}_ {parameters};"));
            self.ptx.statement(format_args!("call {returned}{target}, ({places}), {label};"));
        }
        results.iter().for_each(|&result| self.receive(result, "$returned"));
        self.ptx.statement(format_args!("}}"));
    }

    /// A pointer to a function holds the host's address for it, so the linker's function must find the code.
    fn find_function(&mut self, pointer: Value, signature: &Signature) -> Register {
        if !self.summary.pointer_calls.contains(&prototype(signature)) {
            self.summary.pointer_calls.push(prototype(signature));
        }
        let code = self.temporary(Class::B64);
        self.ptx.statement(format_args!("{{ {}; {};", slot(Type::PTR, "$pointer"), slot(Type::PTR, "$code")));
        self.send(pointer, "$pointer");
        self.ptx.statement(format_args!("call ($code), {}, ($pointer);", Hole::FindFunction));
        self.ptx.statement(format_args!("ld.param.b64 {code}, [$code]; }}"));
        code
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
