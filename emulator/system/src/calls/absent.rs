//! Calls that are known by name and not implemented, so that a run can say which one stopped it and why.

/// Paragraphs of `library: reason`, then names. A system call's name has its number after a colon.
const LIST: &str = include_str!("absent.txt");
pub const KERNEL: &str = "LV2";

pub struct Group {
    pub library: &'static str,
    pub reason: &'static str,
    names: &'static str,
}

impl Group {
    /// Each name, with its number if it is a system call's.
    pub fn calls(&self) -> impl Iterator<Item = (&'static str, Option<u64>)> + use<> {
        let parse = |word: &'static str| word.split_once(':').map_or((word, None), |(name, n)| (name, n.parse().ok()));
        self.names.split_whitespace().map(parse)
    }
}

pub fn groups() -> impl Iterator<Item = Group> {
    LIST.split("\n\n").map(|paragraph| {
        let (heading, names) = paragraph.split_once('\n').expect("a paragraph has names");
        let (library, reason) = heading.split_once(": ").expect("a heading has a reason");
        Group { library, reason, names }
    })
}

pub fn syscall(number: u64) -> Option<&'static str> {
    groups().flat_map(|group| group.calls()).find(|call| call.1 == Some(number)).map(|(name, _)| name)
}
