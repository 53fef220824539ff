//! Visits the nodes of the tree without knowing each kind.

use super::{Callee, ExprId, ExprKind, Initializer, StmtId, StmtKind, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Expr(ExprId),
    Stmt(StmtId),
}

/// What [`Unit::walk`] does after it has visited a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    Children,
    Skip,
}

impl Unit {
    /// Visits `root` and the nodes under it in source order, parents first. It does not recurse, so any depth is fine.
    pub fn walk(&self, root: Node, mut visit: impl FnMut(Node) -> Walk) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if visit(node) == Walk::Children {
                let first = pending.len();
                self.for_each_child(node, |child| pending.push(child));
                pending[first..].reverse();
            }
        }
    }

    /// Visits the nodes directly under `node`, in source order.
    pub fn for_each_child(&self, node: Node, mut visit: impl FnMut(Node)) {
        match node {
            Node::Expr(id) => expression_children(&self[id].kind, &mut visit),
            Node::Stmt(id) => self.statement_children(&self[id].kind, &mut visit),
        }
    }

    fn statement_children(&self, kind: &StmtKind, visit: &mut impl FnMut(Node)) {
        match kind {
            StmtKind::Expression(value) | StmtKind::ComputedGoto(value) | StmtKind::Return(Some(value)) => {
                visit(Node::Expr(*value))
            }
            StmtKind::Block(block) => block.statements.iter().copied().map(Node::Stmt).for_each(visit),
            StmtKind::Declare { initializer, .. } => initializer.iter().flat_map(values).for_each(visit),
            StmtKind::If { condition, then, otherwise } => {
                visit(Node::Expr(*condition));
                visit(Node::Stmt(*then));
                otherwise.map(Node::Stmt).into_iter().for_each(visit);
            }
            StmtKind::While { condition: value, body } | StmtKind::Switch { value, body, .. } => {
                visit(Node::Expr(*value));
                visit(Node::Stmt(*body));
            }
            StmtKind::DoWhile { body, condition } => {
                visit(Node::Stmt(*body));
                visit(Node::Expr(*condition));
            }
            StmtKind::For { init, condition, step, body } => {
                init.statements.iter().copied().map(Node::Stmt).for_each(&mut *visit);
                condition.iter().chain(step).copied().map(Node::Expr).for_each(&mut *visit);
                visit(Node::Stmt(*body));
            }
            StmtKind::Construct(construct) => self[*construct].for_each_child(visit),
            StmtKind::Label(_) | StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Return(None) => {}
        }
    }
}

fn expression_children(kind: &ExprKind, visit: &mut impl FnMut(Node)) {
    let mut operands = |operands: &[ExprId]| operands.iter().for_each(|&operand| visit(Node::Expr(operand)));
    match *kind {
        ExprKind::Variable(_)
        | ExprKind::Function(_)
        | ExprKind::String(_)
        | ExprKind::Integer(_)
        | ExprKind::Float(_)
        | ExprKind::LabelAddress(_)
        | ExprKind::Error => {}
        ExprKind::Dereference(operand)
        | ExprKind::Member { base: operand, .. }
        | ExprKind::ComplexPart { base: operand, .. }
        | ExprKind::Load(operand)
        | ExprKind::AddressOf(operand)
        | ExprKind::Decay(operand)
        | ExprKind::Convert(operand)
        | ExprKind::Unary { operand, .. } => operands(&[operand]),
        ExprKind::Subscript { base: left, index: right }
        | ExprKind::Binary { left, right, .. }
        | ExprKind::Compare { left, right, .. }
        | ExprKind::Logical { left, right, .. }
        | ExprKind::PointerOffset { pointer: left, index: right, .. }
        | ExprKind::PointerDifference { left, right }
        | ExprKind::Assign { place: left, value: right }
        | ExprKind::CompoundAssign { place: left, value: right, .. }
        | ExprKind::Comma { left, right }
        | ExprKind::Complex { real: left, imaginary: right } => operands(&[left, right]),
        ExprKind::Conditional { condition, then, otherwise } => operands(&[condition, then, otherwise]),
        ExprKind::Call { callee, ref arguments, .. } => {
            if let Callee::Indirect(pointer) = callee {
                operands(&[pointer]);
            }
            operands(arguments);
        }
        ExprKind::Builtin { ref arguments, .. } => operands(arguments),
        ExprKind::CompoundLiteral { ref initializer, .. } => values(initializer).for_each(visit),
        ExprKind::Statements { block, result } => {
            visit(Node::Stmt(block));
            result.map(Node::Expr).into_iter().for_each(visit);
        }
    }
}

fn values(initializer: &Initializer) -> impl Iterator<Item = Node> + '_ {
    initializer.elements.iter().map(|element| Node::Expr(element.value))
}
