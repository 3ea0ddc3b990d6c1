//! Extern stages, which run where they stand.

use super::writer::{Var, Writer, code, integer, name};
use crate::lower::{Extern, Id, Op};

impl Writer<'_> {
    /// The sources for the outputs of an extern stage.
    pub fn outputs(&mut self, id: Id) -> &[Var] {
        if let Op::Extern(stage) = &self.graph[id].op
            && self.tensors[id].is_empty()
        {
            // The scope ends the guards of its inputs and the borrows of its closure.
            let span = self.graph[id].span;
            let run = self.scope(span, |writer| {
                let outputs = writer.external(id, stage);
                code!(span => (#(#outputs,)*))
            });
            let outputs: Vec<_> = stage.outputs.iter().map(|_| self.fresh(span)).collect();
            self.code.extend(code!(span => let (#(#outputs,)*) = #run;));
            self.tensors[id] = outputs;
        }
        &self.tensors[id]
    }

    fn external(&mut self, id: Id, stage: &Extern) -> Vec<Var> {
        let (span, site, function) = (self.graph[id].span, self.site(id), &stage.function);
        let floats = self.floats_of(id);
        let (sources, inputs): (Vec<_>, Vec<_>) = stage
            .inputs
            .iter()
            .map(|&input| self.working(id, input, code!(span => .settled(#floats).plain())))
            .unzip();
        let declared = stage.outputs.iter().map(|(element, sizes)| {
            let scalar = self.element(element, span);
            self.extents(scalar, sizes, span)
        });
        let (outputs, sizes): (Vec<_>, Vec<_>) = declared.unzip();
        let all: Vec<_> = inputs.iter().chain(&outputs).collect();
        let first = outputs[0];
        let (kind, args) =
            (self.bind(span, code!(span => #first #(.argument(#all))*)), self.args(&sources, span));

        // A closure's parameters are inferred only where it meets a bound that names them. Items are not
        // hygienic, and the user's closure is in this one's scope.
        let [elements, shapes] = ["T", "S"]
            .map(|letter| (0..all.len()).map(|at| name(&format!("{letter}{at}"), span)).collect::<Vec<_>>());
        let views = (0..all.len()).map(|at| name(if at < inputs.len() { "View" } else { "ViewMut" }, span));
        let callee = self.fresh(span);
        self.code.extend(code!(span => let mut #callee = {
            #[allow(clippy::too_many_arguments)]
            fn __tensor_expr_stage<#(#elements, #shapes: __tensor_expr::Shape,)* Outcome, Function>(
                #(_: __tensor_expr::ViewType<#elements, #shapes>,)* _function: Function
            ) -> Function
            where
                Function: ::core::ops::FnMut(#(__tensor_expr::#views<'_, #elements, #shapes>),*) -> Outcome,
            {
                _function
            }
            __tensor_expr_stage(#(#all.view_type(),)* #function)
        };));

        let [reads, writes] =
            [inputs.len(), outputs.len()].map(|len| (0..len).map(|at| integer(at as i128, span)));
        let operands = self.operands(&self.graph[id].op.inputs(), None, span);
        let run = code!(span => __tensor_expr::external(#site, #operands, #kind, &#args, [#((#outputs.dtype(), &#sizes)),*], &mut |_frame| {
            __tensor_expr::Outcome::outcome(#callee(#(_frame.input(#reads, #inputs.view_type()),)* #(_frame.output(#writes, #outputs.view_type()),)*))
        }));
        let (results, run) =
            (outputs.iter().map(|_| self.fresh(span)).collect::<Vec<_>>(), self.attempt(span, run));
        self.code.extend(code!(span => let [#(#results),*] = #run;));
        let stored = outputs.iter().zip(results).map(|(ty, result)| {
            let stored = self.bind(span, code!(span => __tensor_expr::stored(#ty.argument(#kind), #result)));
            self.explain("extern stage", &self.graph[id].text, stored);
            stored
        });
        stored.collect()
    }
}
