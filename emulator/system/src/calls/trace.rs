//! The lines of `--trace`.

use super::{Argument, Arguments, Call, Shape};
use crate::{Event, prelude::*};

const LONGEST_TEXT: u32 = 200;

impl System {
    /// Runs a call and logs it: on one line, or on two if something else runs before it returns.
    #[cold]
    pub(super) fn run_traced(&mut self, call: &Call) -> CellResult<u64> {
        let mut arguments = Arguments::default();
        let shown: Vec<_> = call
            .parameters
            .iter()
            .map(|&(name, shape)| {
                let value = self.show(shape, &mut arguments).unwrap_or_else(|_| "?".into());
                format!("{}={value}", name.trim_start_matches('_'))
            })
            .collect();
        self.unfinished_trace = Some(format!("{}({})", call.name, shown.join(", ")));
        let result = (call.run)(self);
        let start = self.unfinished_trace.take().unwrap_or_else(|| format!("... {}", call.name));
        let end = match result.map_err(|failure| match failure {
            Failure::BadPointer(_) => call.bad_pointer.unwrap_or(failure),
            _ => failure,
        }) {
            Ok(value) => format!(" = {value:#x}"),
            Err(Failure::Code(code)) => format!(" = {code:#x} {}", kernel_error_name(code).unwrap_or_default()),
            Err(_) => String::new(),
        };
        self.trace(&(start + end.trim_end()));
        result
    }

    #[cold]
    pub(crate) fn trace_unfinished_call(&mut self) {
        if let Some(start) = self.unfinished_trace.take() {
            self.trace(&(start + " ..."));
        }
    }

    fn trace(&mut self, text: &str) {
        let (micros, thread) = (self.now_micros(), self.thread_label(self.current_thread()));
        self.emit(Event::Trace(&format!("{}.{:06} {thread}: {text}", micros / 1_000_000, micros % 1_000_000)));
    }

    fn show(&mut self, shape: Shape, arguments: &mut Arguments) -> CellResult<String> {
        Ok(match shape {
            Shape::Word => format!("{:#x}", u32::take(self, arguments)?),
            Shape::Signed => i32::take(self, arguments)?.to_string(),
            Shape::Wide => format!("{:#x}", u64::take(self, arguments)?),
            Shape::Float => format!("{:?}", f32::take(self, arguments)?),
            Shape::Rest => "...".into(),
            Shape::Text => {
                let text = Ptr::take(self, arguments)?;
                let quoted = |text: Vec<u8>| format!("\"{}\"", text.escape_ascii());
                self.text(text, LONGEST_TEXT).map_or_else(|_| format!("{:#x}", text.address()), quoted)
            }
        })
    }
}
