//! Message dialogs, answered as a user in a hurry would: with the button under the cursor, or by
//! cancelling one that has neither buttons nor a progress bar.

use super::sysutil::BUSY;
use crate::{Event, prelude::*};

const BAD_PARAMETER: Failure = Failure::code(0x8002_b301);
const NOT_OPEN: Failure = Failure::code(0x8002_b302);

const YES_NO: u32 = 0x10;
const OK: u32 = 0x20;
const NO_CANCEL: u32 = 0x80;
const CURSOR_ON_NO: u32 = 0x100;
const ONE_BAR: u32 = 0x1000;
const TWO_BARS: u32 = 0x2000;
/// Its sound and its background.
const LOOKS: u32 = 0x7;

const LONGEST_MESSAGE: u32 = 511;
const LONGEST_BAR_LABEL: u32 = 63;
const TIME_TO_ANSWER: u64 = clock::micros(500_000);
const TIME_TO_CANCEL: u64 = clock::micros(5_000_000);

#[derive(Clone, Copy)]
enum Answer {
    ClosedByTitle = -1,
    Yes = 1,
    No = 2,
    Cancelled = 3,
}

pub struct Dialog {
    callback: Option<Function>,
    data: u32,
    bars: u32,
    closing: Option<Alarm>,
}

fn open(system: &mut System, kind: u32, message: &str, callback: Option<Function>, data: u32) -> CellResult {
    let (answer, bars) = match kind & !(LOOKS | NO_CANCEL) {
        OK | YES_NO => (Some((TIME_TO_ANSWER, Answer::Yes)), 0),
        buttons if buttons == YES_NO | CURSOR_ON_NO => (Some((TIME_TO_ANSWER, Answer::No)), 0),
        0 => ((kind & NO_CANCEL == 0).then_some((TIME_TO_CANCEL, Answer::Cancelled)), 0),
        ONE_BAR => (None, 1),
        TWO_BARS => (None, 2),
        _ => return Err(BAD_PARAMETER),
    };
    ensure(system.libraries.dialog.is_none(), BUSY)?;
    system.emit(Event::Warning(&format!("the title shows a dialog: {message}")));
    system.libraries.dialog = Some(Dialog { callback, data, bars, closing: None });
    answer.map_or(Ok(()), |(delay, answer)| close_after(system, delay, answer))
}

fn close_after(system: &mut System, delay: u64, answer: Answer) -> CellResult {
    let mut dialog = take(system)?;
    dialog.closing = Some(system.after(delay, move |system| {
        if let Some(Dialog { callback: Some(callback), data, .. }) = system.libraries.dialog.take() {
            system.libraries.sysutil.call_later(callback, &[answer as i64 as u64, data.into()]);
        }
    }));
    system.libraries.dialog = Some(dialog);
    Ok(())
}

fn take(system: &mut System) -> CellResult<Dialog> {
    let dialog = system.libraries.dialog.take().ok_or(NOT_OPEN)?;
    dialog.closing.inspect(|&alarm| system.cancel(alarm));
    Ok(dialog)
}

fn text(system: &System, text: Ptr<CStr>, longest: u32) -> CellResult<String> {
    let text = system.text(text, longest + 1)?;
    ensure(text.len() <= longest as usize, BAD_PARAMETER).map(|()| format!("{:?}", String::from_utf8_lossy(&text)))
}

library! { "cellSysutil", bad_pointer = BAD_PARAMETER;
    fn cellMsgDialogOpen2(system, kind: u32, message: Ptr<CStr>, callback: Option<Function>, data: u32) -> CellResult {
        open(system, kind, &text(system, message, LONGEST_MESSAGE)?, callback, data)
    }

    fn cellMsgDialogOpen(system, kind: u32, message: Ptr<CStr>, callback: Option<Function>, data: u32) -> CellResult {
        cellMsgDialogOpen2(system, kind, message, callback, data)
    }

    fn cellMsgDialogOpenErrorCode(system, code: u32, callback: Option<Function>, data: u32) -> CellResult {
        open(system, 0, &format!("error {code:#010x}"), callback, data)
    }

    fn cellMsgDialogClose(system, milliseconds: f32) -> CellResult {
        close_after(system, clock::micros((milliseconds * 1000.0) as u64), Answer::ClosedByTitle)
    }

    /// Closes the dialog without calling back.
    fn cellMsgDialogAbort(system) -> CellResult {
        take(system).map(drop)
    }

    /// Nothing is drawn, so the bars' calls only check their arguments.
    fn cellMsgDialogProgressBarReset(system, bar: u32) -> CellResult {
        ensure(bar < system.libraries.dialog.as_ref().ok_or(NOT_OPEN)?.bars, BAD_PARAMETER)
    }

    fn cellMsgDialogProgressBarInc(system, bar: u32, _percent: u32) -> CellResult {
        cellMsgDialogProgressBarReset(system, bar)
    }

    fn cellMsgDialogProgressBarSetMsg(system, bar: u32, label: Ptr<CStr>) -> CellResult {
        text(system, label, LONGEST_BAR_LABEL)?;
        cellMsgDialogProgressBarReset(system, bar)
    }
}
