//! Lets tests make a GPU fail at a chosen step. In any other build it does nothing.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The device fails, and stays failed.
    Loss,
    /// No allocation succeeds any more.
    NoMemory,
}

#[cfg(test)]
thread_local! {
    /// The fault, and how many more of its occasions pass on this thread before it comes.
    pub(crate) static PLANNED: std::cell::Cell<Option<(Kind, usize)>> = const { std::cell::Cell::new(None) };
}

#[cfg(test)]
pub(crate) fn strikes(occasion: Kind) -> bool {
    let Some((kind, spared)) = PLANNED.get().filter(|(kind, _)| *kind == occasion) else { return false };
    PLANNED.set(Some((kind, spared.saturating_sub(1))));
    spared == 0
}

#[cfg(not(test))]
pub(crate) fn strikes(_occasion: Kind) -> bool {
    false
}
