//! The text of branches, loops and jumps: printing first, then parsing, in the same order.

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::printer::{Printer, stem};
use crate::results::TypeList;
use crate::{Arm, Carried, For, Label, OpKind, Region, Simd, SourceLoop, Type, Value, ValueList};

impl Printer<'_> {
    /// `if %c { ... } else { ... }`
    pub(super) fn if_op(&mut self, condition: Value, then: &Region, otherwise: &Region, results: &[Type]) {
        self.put(format!("if {}", self.operand(condition, Type::BOOL)));
        self.region(then, results);
        self.otherwise(otherwise, results);
    }

    fn otherwise(&mut self, region: &Region, results: &[Type]) {
        if !region.ops.is_empty() || !region.yields.is_empty() {
            self.put("else");
            self.region(region, results);
        }
    }

    /// `switch %x case(1, 4 to 6) { ... } case(2) { ... } else { ... }`
    pub(super) fn switch(&mut self, value: Value, arms: &[Arm], otherwise: &Region, results: &[Type]) {
        self.put(format!("switch {}", self.operand(value, None)));
        let range = |&(low, high): &(u64, u64)| if low == high { low.to_string() } else { format!("{low} to {high}") };
        for arm in arms {
            self.clause("case", arm.cases.iter().map(range).collect::<Vec<_>>().join(", "));
            self.region(&arm.body, results);
        }
        self.otherwise(otherwise, results);
    }

    /// `block ^exit { ... }`
    pub(super) fn block(&mut self, exit: Label, body: &Region, results: &[Type]) {
        self.exit("block", exit, results);
        self.region(body, results);
    }

    /// `loop ^exit (%i = 0) { ... }`
    pub(super) fn loop_op(&mut self, exit: Label, carried: &[Carried], body: &Region, results: &[Type]) {
        self.exit("loop", exit, results);
        let types = self.carried(&body.parameters, carried);
        self.region(body, &types);
    }

    /// `for %i < %n (%sum = 0.0 reduction) simd { ... }`
    pub(super) fn for_op(&mut self, counted: &For) {
        let (index, parameters) = counted.body.parameters.split_at(counted.body.parameters.len().min(1));
        let index: String = index.iter().map(|&index| self.define(index, Some(Type::I64))).collect();
        self.put(format!("for {index} < {}", self.operand(counted.trip_count, Type::I64)));
        let types = self.carried(parameters, &counted.carried);
        self.simd(counted.simd);
        self.region(&counted.body, &types);
    }

    /// `source_loop %i lt signed_counter signed_test innermost { ... } body { ... }`
    pub(super) fn source_loop(&mut self, source: &SourceLoop) {
        self.put(format!("source_loop {} {}", self.operand(source.counter, Type::PTR), source.test));
        self.flag("signed_counter", source.signed_counter);
        self.flag("signed_test", source.signed_test);
        self.flag("innermost", source.innermost);
        self.region(&source.header, &[]);
        self.named_region("body", &source.body, Type::I64);
    }

    /// `jump ^exit(%a, %b)`
    pub(super) fn jump(&mut self, target: Label, arguments: &[Value]) {
        let jump = format!("jump {}", self.label(target));
        let types = self.exit_types.get(&target).map_or(&[][..], |types| types);
        if arguments.is_empty() { self.put(jump) } else { self.clause(&jump, self.operands(arguments, types)) }
    }

    fn exit(&mut self, word: &str, exit: Label, results: &[Type]) {
        self.exit_types.insert(exit, results.into());
        self.put(format!("{word} {}", self.label(exit)));
    }

    fn carried(&mut self, parameters: &[Value], carried: &[Carried]) -> TypeList {
        let types: TypeList = carried.iter().map(|each| self.values().ty(each.initial)).collect();
        let items = parameters.iter().zip(carried).zip(&types).map(|((&parameter, each), &ty)| {
            let reduction = if each.reduction { " reduction" } else { "" };
            format!("{} = {}{reduction}", self.define(parameter, Some(ty)), self.operand(each.initial, None))
        });
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            self.clause("", items.join(", "));
        }
        types
    }

    pub(super) fn simd(&mut self, simd: Option<Simd>) {
        self.flag("simd", simd.is_some());
        if let Some(Simd { safelen: Some(safelen) }) = simd {
            self.clause("safelen", safelen);
        }
    }
}

impl Parser<'_> {
    pub(super) fn if_op(&mut self, results: &[Type]) -> Parsed<OpKind> {
        let condition = self.operand(Type::BOOL)?;
        let then = self.region(ValueList::new(), results)?;
        Ok(OpKind::conditional(condition, then, self.otherwise(results)?))
    }

    fn otherwise(&mut self, results: &[Type]) -> Parsed<Region> {
        if self.eat("else") { self.region(ValueList::new(), results) } else { Ok(Region::default()) }
    }

    pub(super) fn switch(&mut self, results: &[Type]) -> Parsed<OpKind> {
        let value = self.operand(None)?;
        let mut arms = Vec::new();
        while self.eat("case") {
            let cases = self.list(|parser| {
                let low = parser.number()?;
                Ok((low, if parser.eat("to") { parser.number()? } else { low }))
            })?;
            arms.push(Arm { cases, body: self.region(ValueList::new(), results)? });
        }
        Ok(OpKind::switch(value, arms, self.otherwise(results)?))
    }

    pub(super) fn block(&mut self, results: &[Type]) -> Parsed<OpKind> {
        Ok(OpKind::block(self.exit(results)?, self.region(ValueList::new(), results)?))
    }

    pub(super) fn loop_op(&mut self, results: &[Type]) -> Parsed<OpKind> {
        let exit = self.exit(results)?;
        let mut parameters = ValueList::new();
        let (carried, types) = self.carried(&mut parameters)?;
        Ok(OpKind::endless_loop(exit, carried, self.region(parameters, &types)?))
    }

    pub(super) fn for_op(&mut self) -> Parsed<OpKind> {
        let (index, ty) = self.binder()?;
        self.expect("<")?;
        let trip_count = self.operand(Type::I64)?;
        let mut parameters = ValueList::new();
        let (carried, types) = self.carried(&mut parameters)?;
        parameters.insert(0, self.define(index, ty.unwrap_or(Type::I64)));
        let (simd, body) = (self.simd()?, self.region(parameters, &types)?);
        Ok(OpKind::For(Box::new(For { trip_count, carried, simd, body })))
    }

    pub(super) fn source_loop(&mut self) -> Parsed<OpKind> {
        let (counter, test) = (self.operand(Type::PTR)?, self.keyword("a test")?);
        let [signed_counter, signed_test, innermost] =
            ["signed_counter", "signed_test", "innermost"].map(|flag| self.eat(flag));
        let header = self.region(ValueList::new(), &[])?;
        self.expect("body")?;
        let body = self.region_with_parameters(Type::I64)?;
        let source = SourceLoop { counter, signed_counter, test, signed_test, innermost, header, body };
        Ok(OpKind::SourceLoop(Box::new(source)))
    }

    pub(super) fn jump(&mut self) -> Parsed<OpKind> {
        let target = self.label()?;
        let mut types = self.function.exit_types.get(&target).cloned().unwrap_or_default().into_iter();
        Ok(OpKind::Jump { target, arguments: self.list(|parser| parser.operand(types.next()))?.into() })
    }

    /// A label is made at its first mention, which may be a jump.
    pub(super) fn label(&mut self) -> Parsed<Label> {
        let name = self.take(Kind::Label, "a label")?;
        let function = &mut self.function;
        Ok(*function.label_names.entry(name).or_insert_with(|| function.values.label(stem(&name[1..]))))
    }

    fn exit(&mut self, results: &[Type]) -> Parsed<Label> {
        self.function.label_names.remove(self.peek().text);
        let exit = self.label()?;
        self.function.exit_types.insert(exit, results.into());
        Ok(exit)
    }

    fn carried(&mut self, parameters: &mut ValueList) -> Parsed<(Vec<Carried>, TypeList)> {
        let items = self.list(|parser| {
            let (name, ty) = parser.binder()?;
            parser.expect("=")?;
            let initial = parser.operand(ty)?;
            let ty = ty.unwrap_or(parser.function.values.ty(initial));
            Ok((name, ty, Carried { initial, reduction: parser.eat("reduction") }))
        })?;
        parameters.extend(items.iter().map(|&(name, ty, _)| self.define(name, ty)));
        Ok(items.into_iter().map(|(_, ty, carried)| (carried, ty)).unzip())
    }

    pub(super) fn simd(&mut self) -> Parsed<Option<Simd>> {
        Ok(if self.eat("simd") { Some(Simd { safelen: self.clause("safelen", Self::number)? }) } else { None })
    }
}
