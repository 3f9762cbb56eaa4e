//! The ways in which a call does not succeed, and the kernel's error codes.

use cellrig_memory::AccessError;

pub type CellResult<T = ()> = Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// An error code for the guest.
    Code(u32),
    /// Becomes the code that the call's library gives for a bad pointer, or else a guest fault.
    BadPointer(AccessError),
    /// The thread leaves its entry function, with this value, from whatever depth of callbacks.
    ThreadExit(u64),
    /// The run has ended. Only `System::end` and its kin make this.
    Stop,
}

impl Failure {
    pub const fn code(code: u32) -> Self {
        Self::Code(code)
    }

    /// Puts a library's own code in place of the kernel's.
    pub fn or(self, code: Self) -> Self {
        if matches!(self, Self::Code(_)) { code } else { self }
    }
}

impl From<AccessError> for Failure {
    fn from(error: AccessError) -> Self {
        Self::BadPointer(error)
    }
}

/// `ensure(size > 0, EINVAL)?`
#[inline]
pub fn ensure(condition: bool, otherwise: Failure) -> CellResult {
    if condition { Ok(()) } else { Err(otherwise) }
}

macro_rules! kernel_errors {
    ($($name:ident = $number:literal,)*) => {
        $(pub const $name: Failure = Failure::code(0x8001_0000 + $number);)*

        pub fn kernel_error_name(code: u32) -> Option<&'static str> {
            [$(($name, stringify!($name))),*].iter().find(|known| known.0 == Failure::code(code)).map(|known| known.1)
        }
    };
}

kernel_errors! {
    EAGAIN = 0x01,
    EINVAL = 0x02,
    ENOSYS = 0x03,
    ENOMEM = 0x04,
    ESRCH = 0x05,
    ENOENT = 0x06,
    ENOEXEC = 0x07,
    EDEADLK = 0x08,
    EPERM = 0x09,
    EBUSY = 0x0a,
    ETIMEDOUT = 0x0b,
    EABORT = 0x0c,
    EFAULT = 0x0d,
    ESTAT = 0x0f,
    EALIGN = 0x10,
    EKRESOURCE = 0x11,
    EISDIR = 0x12,
    ECANCELED = 0x13,
    EEXIST = 0x14,
    EISCONN = 0x15,
    ENOTCONN = 0x16,
    EFBIG = 0x20,
    ENOSPC = 0x23,
    EROFS = 0x26,
    EACCES = 0x29,
    EBADF = 0x2a,
    EIO = 0x2b,
    EMFILE = 0x2c,
    ENOTDIR = 0x2e,
    EXDEV = 0x30,
    ENAMETOOLONG = 0x34,
    ENOTEMPTY = 0x36,
    ENOTSUP = 0x37,
    ENOTMOUNTED = 0x3a,
}
