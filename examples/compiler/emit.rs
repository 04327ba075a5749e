//! Syntax trees to the assembly of a stack machine.

use std::fmt::{Result, Write};

use tracing::instrument;

use crate::parse::{Function, Operand, Statement};

#[instrument(skip_all)]
pub fn emit(function: &Function) -> String {
    let mut assembly = format!("{}:\n", function.name);
    emit_block(&mut assembly, &function.body).expect("a string takes any text");
    assembly
}

fn emit_block(out: &mut String, block: &[Statement]) -> Result {
    writeln!(out, "  enter")?;
    for statement in block {
        match statement {
            Statement::Block(inner) => emit_block(out, inner)?,
            Statement::Let(name, sum) => {
                for product in sum {
                    product
                        .iter()
                        .try_for_each(|operand| emit_operand(out, operand))?;
                    writeln!(out, "  mul {}", product.len())?;
                }
                writeln!(out, "  add {} ; {name}", sum.len())?;
            }
        }
    }
    writeln!(out, "  leave")
}

fn emit_operand(out: &mut String, operand: &Operand) -> Result {
    match operand {
        Operand::Constant(value) => writeln!(out, "  push {value}"),
        Operand::Slot(slot) => writeln!(out, "  load {slot}"),
        Operand::Name(name) => unreachable!("the checker resolves {name}"),
    }
}
