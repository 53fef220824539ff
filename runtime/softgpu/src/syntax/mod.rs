//! The syntax tree of a PTX module. It borrows its names from the text and gives them no meaning.

mod body;
mod lexer;
mod parser;

pub(crate) use parser::parse;

use crate::Space;
use crate::types::Type;

pub(crate) struct Module<'a> {
    pub version: (u32, u32),
    pub files: Vec<(u32, &'a str)>,
    pub items: Vec<Item<'a>>,
}

pub(crate) enum Item<'a> {
    Variable(Variable<'a>),
    Function(Function<'a>),
}

pub(crate) struct Variable<'a> {
    pub line: u32,
    pub name: &'a str,
    /// `None` for `.reg`.
    pub space: Option<Space>,
    pub linkage: Linkage,
    pub element: Type,
    pub alignment: u64,
    pub is_array: bool,
    /// The number of elements, or `None` for `[]` without an initialiser.
    pub length: Option<u64>,
    /// The `N` of `%r<N>`, which declares `%r0` and up.
    pub family: Option<u64>,
    /// Initial values, each with the index of its element.
    pub initializer: Vec<(u64, Operand<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Private,
    /// `.visible`, `.weak` or `.common`.
    Visible,
    Extern,
}

impl Variable<'_> {
    pub(crate) fn size(&self) -> u64 {
        self.length.unwrap_or(0).saturating_mul(self.element.size().into())
    }
}

pub(crate) struct Function<'a> {
    pub line: u32,
    pub name: &'a str,
    pub is_kernel: bool,
    pub is_extern: bool,
    pub prototype: Prototype<'a>,
    pub max_block: Option<[u32; 3]>,
    pub required_block: Option<[u32; 3]>,
    pub body: Option<Vec<Statement<'a>>>,
}

pub(crate) struct Prototype<'a> {
    pub parameters: Vec<Variable<'a>>,
    pub results: Vec<Variable<'a>>,
}

pub(crate) struct Statement<'a> {
    pub line: u32,
    pub kind: StatementKind<'a>,
}

/// Braces are statements of their own, so that no depth of nesting needs recursion.
pub(crate) enum StatementKind<'a> {
    Open,
    Close,
    Variable(Variable<'a>),
    Label(&'a str),
    Prototype(&'a str, Prototype<'a>),
    /// `.branchtargets` or `.calltargets`.
    Targets(&'a str, Vec<&'a str>),
    /// `.loc`: file number, line and column.
    Location([u32; 3]),
    Instruction(Instruction<'a>),
}

pub(crate) struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

pub(crate) enum Operand<'a> {
    Literal(Literal),
    Name(&'a str),
    /// `%tid.x`
    Component(&'a str, &'a str),
    /// `!p`
    Not(&'a str),
    /// `p|q`
    Pair(&'a str, &'a str),
    /// `name+4`
    Offset(&'a str, u64),
    /// `generic(name)+4`, in an initialiser.
    Generic(&'a str, u64),
    /// `0xff00(address)`, in an initialiser: the byte of the address that the mask picks.
    Byte(u64, Box<Operand<'a>>),
    /// `[name+4]` or `[4]`
    Address(Option<&'a str>, u64),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`, in a call.
    List(Vec<Operand<'a>>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Literal {
    Integer(u64),
    /// `0f` and eight hexadecimal digits.
    Single(u32),
    Double(f64),
}
