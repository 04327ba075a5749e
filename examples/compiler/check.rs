//! Checks that every name is defined, and replaces it with its stack slot.

use tracing::instrument;

use crate::parse::{Function, Operand, Statement};

#[instrument(skip_all)]
pub fn check(function: &mut Function) {
    resolve(&mut function.body, &mut Vec::new());
}

#[instrument(skip_all)]
fn resolve(block: &mut [Statement], scope: &mut Vec<String>) {
    let outer_names = scope.len();
    for statement in block {
        match statement {
            Statement::Block(inner) => resolve(inner, scope),
            Statement::Let(name, sum) => {
                for operand in sum.iter_mut().flatten() {
                    if let Operand::Name(used) = operand {
                        let slot = scope.iter().rposition(|defined| defined == used);
                        *operand = Operand::Slot(slot.expect("a defined name"));
                    }
                }
                scope.push(name.clone());
            }
        }
    }
    scope.truncate(outer_names);
}
