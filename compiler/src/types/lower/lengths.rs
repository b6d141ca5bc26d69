//! Works out the length of an array from integers, constants, casts and arithmetic.

use scenebake_core::schema::{Integer, Type};
use syn::{BinOp, Expr};

use super::builtin::scalar;
use crate::types::modules::Modules;
use crate::types::resolve::{Meaning, Namespace, segments};

/// How many steps a length may take. Constants can name each other in a cycle.
const BUDGET: u32 = 512;

/// The length that an expression in an item has. `hidden` are the names of const parameters.
pub(super) fn length(
    modules: &Modules,
    expression: &Expr,
    item: usize,
    hidden: &[String],
) -> Option<u32> {
    let mut evaluator = Evaluator {
        modules,
        budget: BUDGET,
    };
    evaluator.value(expression, item, hidden)?.try_into().ok()
}

struct Evaluator<'a> {
    modules: &'a Modules,
    budget: u32,
}

fn integer_named(name: &str) -> Option<Integer> {
    match scalar(name)? {
        Type::Integer(integer) if integer.bits < 128 => Some(integer),
        _ => None,
    }
}

/// What `as` makes of a value.
fn wrapped(value: i128, Integer { signed, bits }: Integer) -> i128 {
    let spare = 128 - u32::from(bits);
    if signed {
        (value << spare) >> spare
    } else {
        value & ((1 << bits) - 1)
    }
}

impl Evaluator<'_> {
    fn value(&mut self, expression: &Expr, item: usize, hidden: &[String]) -> Option<i128> {
        self.budget = self.budget.checked_sub(1)?;
        let mut part = |inner| self.value(inner, item, hidden);
        match expression {
            Expr::Lit(literal) => match &literal.lit {
                syn::Lit::Int(number) => number.base10_parse().ok(),
                syn::Lit::Byte(byte) => Some(byte.value().into()),
                _ => None,
            },
            Expr::Paren(inner) => part(&inner.expr),
            Expr::Block(block) => match &block.block.stmts[..] {
                [syn::Stmt::Expr(inner, None)] => part(inner),
                _ => None,
            },
            Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => {
                part(&unary.expr)?.checked_neg()
            }
            Expr::Cast(cast) => {
                let syn::Type::Path(ty) = &*cast.ty else {
                    return None;
                };
                let integer = integer_named(&ty.path.get_ident()?.to_string())?;
                Some(wrapped(part(&cast.expr)?, integer))
            }
            Expr::Binary(binary) => operate(&binary.op, part(&binary.left)?, part(&binary.right)?),
            Expr::Path(path) => match &segments(&path.path)[..] {
                [name] if hidden.contains(name) => None,
                path => self.constant(path, item),
            },
            _ => None,
        }
    }

    /// The type that a path in an item means.
    fn type_at(&self, path: &[String], item: usize) -> Meaning {
        let owner = self
            .modules
            .associated
            .iter()
            .find(|(_, constant)| *constant == item);
        let path = match (path == ["Self"], owner) {
            (true, None) => return Meaning::Item(item),
            (true, Some((path, _))) => path,
            (false, _) => path,
        };
        self.modules
            .resolve(self.modules.items[item].module, path, Namespace::Types)
    }

    /// The constant of an `impl` that a path in an item means, if there is just one.
    fn associated(&self, path: &[String], item: usize) -> Option<Meaning> {
        let (name, ty) = path.split_last().filter(|(_, ty)| !ty.is_empty())?;
        let wanted @ Meaning::Item(_) = self.type_at(ty, item) else {
            return None;
        };
        let mut found = self.modules.associated.iter().filter(|(ty, constant)| {
            self.modules.items[*constant].name == *name && self.type_at(ty, *constant) == wanted
        });
        Some(Meaning::Item(
            found.next().filter(|_| found.next().is_none())?.1,
        ))
    }

    fn constant(&mut self, path: &[String], item: usize) -> Option<i128> {
        let free = || {
            self.modules
                .resolve(self.modules.items[item].module, path, Namespace::Values)
        };
        match self.associated(path, item).unwrap_or_else(free) {
            Meaning::Item(item) if !self.modules.items[item].is_conditional => {
                let constant: syn::ItemConst = syn::parse_str(self.modules.text(item)).ok()?;
                self.value(&constant.expr, item, &[])
            }
            Meaning::External(path) => match &path[..] {
                // That of `usize` depends on the target.
                [ty, limit] if limit == "MAX" && !ty.ends_with("size") => {
                    let Integer { signed, bits } = integer_named(ty)?;
                    Some((1 << (u32::from(bits) - u32::from(signed))) - 1)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

fn operate(operator: &BinOp, left: i128, right: i128) -> Option<i128> {
    match operator {
        BinOp::Add(_) => left.checked_add(right),
        BinOp::Sub(_) => left.checked_sub(right),
        BinOp::Mul(_) => left.checked_mul(right),
        BinOp::Div(_) => left.checked_div(right),
        BinOp::Rem(_) => left.checked_rem(right),
        BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
        BinOp::Shr(_) => left.checked_shr(right.try_into().ok()?),
        BinOp::BitAnd(_) => Some(left & right),
        BinOp::BitOr(_) => Some(left | right),
        BinOp::BitXor(_) => Some(left ^ right),
        _ => None,
    }
}
