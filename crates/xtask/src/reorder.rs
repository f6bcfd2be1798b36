//! Puts a module's functions in an order that gzips well.
//!
//! gzip looks back only 32 KiB. Most functions are near copies of a few generic ones, and
//! wasm-bindgen sorts them by size, which scatters the copies.

use std::collections::HashMap;
use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

/// Functions are alike as far as they share runs of this many bytes.
const RUN: usize = 8;
/// How many bytes of the latest functions the next one is compared with.
const WINDOW: usize = 28_000;
/// A run that more functions hold is in every window anyway.
const MOST_HOLDERS: usize = 150;
/// Added to a function's length, so that the smallest do not always come first.
const HANDICAP: u64 = 20;

pub fn for_gzip(module: &[u8]) -> Result<Vec<u8>> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let order = order(&bodies);
    let mut indices: Vec<u32> = (0..imported).chain(order.iter().map(|_| 0)).collect();
    for (index, function) in (imported..).zip(&order) {
        indices[imported as usize + function] = index;
    }
    let mut moved = Module::new();
    Move { order, indices }.parse_core_module(&mut moved, Parser::new(0), module)?;
    let moved = moved.finish();
    wasmparser::validate(&moved)?;
    Ok(moved)
}

/// Always takes next the function of which the window holds the largest share.
fn order(bodies: &[&[u8]]) -> Vec<usize> {
    let (runs, holders) = runs(bodies);
    let weight = |run: usize| 2520 / u64::from(2 + holders[run].len().ilog2());
    let telling = |function: usize| runs[function].iter().filter(|run| holders[**run].len() <= MOST_HOLDERS);
    let lengths: Vec<u64> = runs.iter().map(|runs| runs.len() as u64 + HANDICAP).collect();

    let (mut order, mut left) = (Vec::new(), Vec::from_iter(0..bodies.len()));
    let (mut in_window, mut scores) = (vec![0_u32; holders.len()], vec![0_u64; bodies.len()]);
    let (mut oldest, mut bytes) = (0, 0);
    while let Some(best) = (0..left.len()).reduce(|a, b| {
        if scores[left[b]] * lengths[left[a]] > scores[left[a]] * lengths[left[b]] { b } else { a }
    }) {
        let next = left.remove(best);
        order.push(next);
        bytes += bodies[next].len();
        for &run in telling(next) {
            in_window[run] += 1;
            if in_window[run] == 1 {
                holders[run].iter().for_each(|holder| scores[*holder] += weight(run));
            }
        }
        while bytes > WINDOW && order[oldest] != next {
            bytes -= bodies[order[oldest]].len();
            for &run in telling(order[oldest]) {
                in_window[run] -= 1;
                if in_window[run] == 0 {
                    holders[run].iter().for_each(|holder| scores[*holder] -= weight(run));
                }
            }
            oldest += 1;
        }
    }
    order
}

/// The distinct runs of each function, by number, and the functions that hold each run.
fn runs(bodies: &[&[u8]]) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
    let mut numbers = HashMap::new();
    let (mut runs, mut holders) = (vec![Vec::new(); bodies.len()], Vec::<Vec<usize>>::new());
    for (function, body) in bodies.iter().enumerate() {
        for bytes in body.windows(RUN) {
            let run = *numbers.entry(bytes).or_insert(holders.len());
            holders.resize(numbers.len(), Vec::new());
            if holders[run].last() != Some(&function) {
                holders[run].push(function);
                runs[function].push(run);
            }
        }
    }
    (runs, holders)
}

struct Move {
    /// The module's own functions, by their old positions.
    order: Vec<usize>,
    /// The new index for each old one. Imports come first, and keep theirs.
    indices: Vec<u32>,
}

impl Reencode for Move {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, reencode::Error> {
        Ok(self.indices[old as usize])
    }

    fn parse_function_section(
        &mut self,
        moved: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        let types: Vec<u32> = section.into_iter().collect::<Result<_, _>>()?;
        for function in &self.order {
            moved.function(types[*function]);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        moved: &mut CodeSection,
        section: CodeSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        let bodies: Vec<_> = section.into_iter().collect::<Result<_, _>>()?;
        let order = self.order.clone();
        order.into_iter().try_for_each(|function| self.parse_function_body(moved, bodies[function].clone()))
    }
}

#[cfg(test)]
mod tests {
    use wasm_encoder::{EntityType, ExportKind, ExportSection, Function, ImportSection, TypeSection};

    use super::*;

    /// After one import, a function for each constant and callee. The one at `exported` is exported.
    fn module(functions: [(i64, u32); 3], exported: u32) -> Vec<u8> {
        let (mut types, mut declared, mut code) =
            (TypeSection::new(), FunctionSection::new(), CodeSection::new());
        types.ty().function([], []);
        for (constant, callee) in functions {
            let mut body = Function::new([]);
            body.instructions().i64_const(constant).drop().call(callee).end();
            declared.function(0);
            code.function(&body);
        }
        let mut module = Module::new();
        module.section(&types).section(ImportSection::new().import("host", "call", EntityType::Function(0)));
        module.section(&declared).section(ExportSection::new().export("start", ExportKind::Func, exported));
        module.section(&code);
        module.finish()
    }

    #[test]
    fn alike_functions_come_together_and_references_follow_them() {
        let (common, other) = (0x0123_4567_89ab_cdef, 0x7766_5544_3322_1100);
        let scattered = module([(common, 2), (other, 3), (common, 0)], 2);
        assert_eq!(for_gzip(&scattered).unwrap(), module([(common, 3), (common, 0), (other, 2)], 3));
    }
}
