//! Parses a module's header and declarations. `body` parses what is inside functions.

use super::lexer::{Token, tokenize};
use super::{Function, Item, Linkage, Literal, Module, Operand, Prototype, Variable};
use crate::Space;
use crate::error::{Result, invalid};
use crate::types::Type;

const MAX_ALIGNMENT: u64 = 1 << 15;

/// `module = header { file | section | pragma | [linkage] (function | variables) }`
pub(crate) fn parse(text: &str) -> Result<Module<'_>> {
    let mut parser = Parser { tokens: tokenize(text)?, next: 0 };
    let mut module = Module { version: parser.header()?, files: Vec::new(), items: Vec::new() };
    while parser.peek() != Token::End {
        if parser.eat_dotted("file") {
            module.files.push(parser.file()?);
        } else if parser.eat_dotted("section") {
            parser.skip_section()?;
        } else if parser.eat_dotted("pragma") {
            parser.pragma()?;
        } else {
            parser.declaration(&mut module.items)?;
        }
    }
    Ok(module)
}

pub(super) struct Parser<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    next: usize,
}

impl<'a> Parser<'a> {
    /// `header = ".version" major "." minor ".target" names ".address_size" "64"`
    fn header(&mut self) -> Result<(u32, u32)> {
        self.expect(Token::Dotted("version"))?;
        let version = self.take("a version", |token| {
            let Token::Number(_, spelling) = token else { return None };
            let (major, minor) = spelling.split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        })?;
        self.expect(Token::Dotted("target"))?;
        let line = self.line();
        let targets = self.separated(Self::name)?;
        if let Some(target) = targets.iter().find(|target| !target.starts_with("sm_") && **target != "debug") {
            return invalid(line, format!("unknown target `{target}`"));
        }
        self.expect(Token::Dotted("address_size"))?;
        self.take("`64`", |token| matches!(token, Token::Number(Literal::Integer(64), _)).then_some(version))
    }

    /// `file = ".file" number string ["," timestamp "," size]`
    fn file(&mut self) -> Result<(u32, &'a str)> {
        let file = (self.small_integer()?, self.text()?);
        while self.eat(',') {
            self.integer()?;
        }
        Ok(file)
    }

    /// A section holds DWARF data, which means nothing to a running kernel.
    fn skip_section(&mut self) -> Result<()> {
        self.dotted("a section name", Some)?;
        self.symbol('{')?;
        while !self.eat('}') {
            self.take("`}`", |token| (token != Token::End).then_some(()))?;
        }
        Ok(())
    }

    /// `pragma = ".pragma" strings ";"`. Pragmas are hints to the optimiser.
    pub(super) fn pragma(&mut self) -> Result<()> {
        self.separated(Self::text)?;
        self.symbol(';')
    }

    fn declaration(&mut self, items: &mut Vec<Item<'a>>) -> Result<()> {
        let linkage = match ["extern", "visible", "weak", "common"].into_iter().find(|name| self.eat_dotted(name)) {
            None => Linkage::Private,
            Some("extern") => Linkage::Extern,
            Some(_) => Linkage::Visible,
        };
        let is_extern = linkage == Linkage::Extern;
        if let Token::Dotted(keyword @ ("entry" | "func")) = self.peek() {
            self.advance();
            let function = self.function(keyword == "entry", is_extern)?;
            if is_extern && function.body.is_some() {
                return invalid(function.line, format!("`{}` is `.extern` but has a body", function.name));
            }
            items.push(Item::Function(function));
        } else {
            let variables = self.variables()?;
            items.extend(variables.into_iter().map(|variable| Item::Variable(Variable { linkage, ..variable })));
        }
        Ok(())
    }

    /// `function = (".entry" | ".func" [parameters]) name [parameters] { tuning } (";" | body)`
    fn function(&mut self, is_kernel: bool, is_extern: bool) -> Result<Function<'a>> {
        let line = self.line();
        let (name, prototype) = self.prototype()?;
        if is_kernel && !prototype.results.is_empty() {
            return invalid(line, "a kernel cannot have a result");
        }
        let (mut max_block, mut required_block) = (None, None);
        while let Token::Dotted(directive) = self.peek() {
            self.advance();
            match directive {
                "maxntid" if is_kernel => max_block = Some(self.extents()?),
                "reqntid" if is_kernel => required_block = Some(self.extents()?),
                "minnctapersm" | "maxnreg" if is_kernel => _ = self.integer()?,
                "noreturn" if !is_kernel => {}
                "pragma" => self.pragma()?,
                _ => return invalid(self.previous_line(), format!("unexpected `.{directive}` after `{name}`")),
            }
        }
        let body = if self.eat(';') { None } else { Some(self.body()?) };
        Ok(Function { line, name, is_kernel, is_extern, prototype, max_block, required_block, body })
    }

    pub(super) fn prototype(&mut self) -> Result<(&'a str, Prototype<'a>)> {
        let results = self.parameters()?;
        let name = self.name()?;
        Ok((name, Prototype { results, parameters: self.parameters()? }))
    }

    /// `parameters = "(" [variable { "," variable }] ")"`
    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.eat('(') {
            return Ok(Vec::new());
        }
        self.separated_until(')', |parser| {
            let specifiers = parser.specifiers()?;
            let parameter = parser.declarator(specifiers)?;
            if !matches!(parameter.space, None | Some(Space::Parameter)) || parameter.family.is_some() {
                return invalid(parameter.line, "a parameter must be one `.param` or `.reg` variable");
            }
            Ok(parameter)
        })
    }

    fn extents(&mut self) -> Result<[u32; 3]> {
        match self.separated(Self::small_integer)?[..] {
            [x] => Ok([x, 1, 1]),
            [x, y] => Ok([x, y, 1]),
            [x, y, z] => Ok([x, y, z]),
            _ => invalid(self.previous_line(), "a block has at most three dimensions"),
        }
    }

    /// `variables = specifiers declarator { "," declarator } ";"`
    pub(super) fn variables(&mut self) -> Result<Vec<Variable<'a>>> {
        let specifiers = self.specifiers()?;
        let variables = self.separated(|parser| parser.declarator(specifiers))?;
        self.symbol(';')?;
        Ok(variables)
    }

    /// `specifiers = space [alignment] type [".ptr" [space] [alignment]]`
    fn specifiers(&mut self) -> Result<Specifiers> {
        let space = if self.eat_dotted("reg") { None } else { Some(self.dotted("a declaration", Space::from_name)?) };
        let alignment = self.alignment()?;
        let element = self.dotted("a type", Type::from_name)?;
        if element == Type::PREDICATE && space.is_some() {
            return invalid(self.previous_line(), "only a register can hold a predicate");
        }
        if self.eat_dotted("ptr") {
            ["global", "const", "shared", "local"].into_iter().find(|space| self.eat_dotted(space));
            self.alignment()?;
        }
        Ok(Specifiers { space, element, alignment: alignment.max(element.size().into()) })
    }

    fn alignment(&mut self) -> Result<u64> {
        let alignment = if self.eat_dotted("align") { self.integer()? } else { 1 };
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return invalid(self.previous_line(), format!("an alignment must be a power of two up to {MAX_ALIGNMENT}"));
        }
        Ok(alignment)
    }

    /// `declarator = name ["<" count ">"] { "[" [extent] "]" } ["=" initializer]`
    fn declarator(&mut self, Specifiers { space, element, alignment }: Specifiers) -> Result<Variable<'a>> {
        let (line, name) = (self.line(), self.name()?);
        let mut family = None;
        if space.is_none() && self.eat('<') {
            family = Some(self.integer()?);
            self.symbol('>')?;
        }
        let mut extents = Vec::new();
        while space.is_some() && self.eat('[') {
            let is_open = extents.is_empty() && self.peek() == Token::Symbol(']');
            extents.push(if is_open { None } else { Some(self.integer()?) });
            self.symbol(']')?;
        }
        let mut length = extents.iter().try_fold(1, |length, &extent| Some(extent?.saturating_mul(length)));
        let mut initializer = Vec::new();
        if self.eat('=') {
            if !matches!(space, Some(Space::Global | Space::Constant)) {
                return invalid(line, "only `.global` and `.const` variables can have an initialiser");
            }
            length = Some(self.initializer(&extents, 0, &mut initializer)?);
        }
        if length == Some(0) {
            return invalid(line, format!("`{name}` has no elements"));
        }
        let is_array = !extents.is_empty();
        Ok(Variable {
            line,
            name,
            space,
            linkage: Linkage::Private,
            element,
            alignment,
            is_array,
            length,
            family,
            initializer,
        })
    }

    /// Reads the values of an array with these `extents` that starts at element `first`. Returns its length.
    fn initializer(
        &mut self,
        extents: &[Option<u64>],
        first: u64,
        values: &mut Vec<(u64, Operand<'a>)>,
    ) -> Result<u64> {
        const MAX_DIMENSIONS: usize = 32;
        let Some((extent, inner)) = extents.split_first() else {
            values.push((first, self.initial_value()?));
            return Ok(1);
        };
        if extents.len() > MAX_DIMENSIONS {
            return invalid(self.line(), "the array has too many dimensions");
        }
        let stride = inner.iter().flatten().fold(1, |stride, extent| extent.saturating_mul(stride));
        let mut count = 0;
        self.symbol('{')?;
        self.separated_until('}', |parser| {
            if Some(count) == *extent {
                return invalid(parser.line(), "the initialiser is longer than the array");
            }
            parser.initializer(inner, first.saturating_add(stride.saturating_mul(count)), values)?;
            count += 1;
            Ok(())
        })?;
        Ok(extent.unwrap_or(count).saturating_mul(stride))
    }

    /// `initial_value = literal | address | mask "(" address ")"`
    fn initial_value(&mut self) -> Result<Operand<'a>> {
        if matches!(self.peek(), Token::Name(_)) {
            return self.initial_address();
        }
        match self.literal()? {
            Literal::Integer(mask) if self.eat('(') => {
                let address = self.initial_address()?;
                self.symbol(')')?;
                Ok(Operand::Byte(mask, Box::new(address)))
            }
            literal => Ok(Operand::Literal(literal)),
        }
    }

    /// `address = (name | "generic" "(" name ")") [offset]`
    fn initial_address(&mut self) -> Result<Operand<'a>> {
        let name = self.name()?;
        if name != "generic" || !self.eat('(') {
            return Ok(Operand::Offset(name, self.offset()?));
        }
        let name = self.name()?;
        self.symbol(')')?;
        Ok(Operand::Generic(name, self.offset()?))
    }
}

#[derive(Clone, Copy)]
struct Specifiers {
    space: Option<Space>,
    element: Type,
    alignment: u64,
}

/// Reading single tokens and lists.
impl<'a> Parser<'a> {
    pub(super) fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    pub(super) fn line(&self) -> u32 {
        self.tokens[self.next].1
    }

    pub(super) fn previous_line(&self) -> u32 {
        self.tokens[self.next - 1].1
    }

    pub(super) fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    /// Consumes the next token if `accept` makes something of it, and otherwise says what was `wanted`.
    fn take<T>(&mut self, wanted: impl std::fmt::Display, accept: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T> {
        let Some(value) = accept(self.peek()) else {
            return invalid(self.line(), format!("expected {wanted}, found {}", self.peek()));
        };
        self.advance();
        Ok(value)
    }

    fn expect(&mut self, wanted: Token<'_>) -> Result<()> {
        self.take(wanted, |token| (token == wanted).then_some(()))
    }

    pub(super) fn symbol(&mut self, symbol: char) -> Result<()> {
        self.expect(Token::Symbol(symbol))
    }

    pub(super) fn eat(&mut self, symbol: char) -> bool {
        self.peek() == Token::Symbol(symbol) && self.symbol(symbol).is_ok()
    }

    pub(super) fn eat_dotted(&mut self, name: &str) -> bool {
        self.peek() == Token::Dotted(name) && self.expect(Token::Dotted(name)).is_ok()
    }

    fn dotted<T>(&mut self, wanted: &str, accept: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take(wanted, |token| if let Token::Dotted(name) = token { accept(name) } else { None })
    }

    pub(super) fn name(&mut self) -> Result<&'a str> {
        self.take("a name", |token| if let Token::Name(name) = token { Some(name) } else { None })
    }

    fn text(&mut self) -> Result<&'a str> {
        self.take("a string", |token| if let Token::Text(text) = token { Some(text) } else { None })
    }

    pub(super) fn integer(&mut self) -> Result<u64> {
        self.take("an integer", |token| if let Token::Number(Literal::Integer(n), _) = token { Some(n) } else { None })
    }

    pub(super) fn small_integer(&mut self) -> Result<u32> {
        u32::try_from(self.integer()?).or_else(|_| invalid(self.previous_line(), "the number is too large"))
    }

    /// `literal = ["-"] number`
    pub(super) fn literal(&mut self) -> Result<Literal> {
        let is_negative = self.eat('-');
        match self.take("an operand", |token| if let Token::Number(value, _) = token { Some(value) } else { None })? {
            literal if !is_negative => Ok(literal),
            Literal::Integer(value) => Ok(Literal::Integer(value.wrapping_neg())),
            Literal::Double(value) => Ok(Literal::Double(-value)),
            Literal::Single(_) => invalid(self.previous_line(), "a `0f` literal cannot be negated"),
        }
    }

    /// `offset = ["+" ["-"] integer]`
    pub(super) fn offset(&mut self) -> Result<u64> {
        if !self.eat('+') {
            return Ok(0);
        }
        if self.eat('-') { Ok(self.integer()?.wrapping_neg()) } else { self.integer() }
    }

    /// One or more items with commas between them.
    pub(super) fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, then `end`.
    pub(super) fn separated_until<T>(&mut self, end: char, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.peek() == Token::Symbol(end) { Vec::new() } else { self.separated(item)? };
        self.symbol(end)?;
        Ok(items)
    }
}
