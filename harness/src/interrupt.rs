//! Ctrl-C as a request to wind down: children are ended and reports are still written.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering},
};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, the signals that ask a process to end only set [`requested`].
pub fn catch() -> std::io::Result<()> {
    [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, Arc::clone(&REQUESTED)).map(drop))
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
