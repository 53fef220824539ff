//! The checked forms of what OpenACC has and OpenMP lacks: three levels, queues, and a second reference count.

use crate::ast::ExprId;

bitflags::bitflags! {
    /// Levels of parallelism. The lowest bit is the outermost.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Levels: u8 {
        const GANG = 1;
        const WORKER = 2;
        const VECTOR = 4;
    }
}

/// The numbers of gangs, of workers in a gang, and of vector lanes in a worker. An absent one is left to the device.
pub type Shape = [Option<ExprId>; 3];

/// The `async` and `wait` clauses.
#[derive(Clone, Debug, Default)]
pub struct Queueing {
    /// Without one, the host waits for the work.
    pub queue: Option<Queue>,
    /// The work starts when all that is now in these is done.
    pub awaited: Vec<Queue>,
}

#[derive(Clone, Copy, Debug)]
pub enum Queue {
    /// `async` with no number.
    Default,
    /// `wait` with no list.
    All,
    Numbered(ExprId),
}

/// How a map counts references to its data, and attachments of its base pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// OpenMP's way: one reference count, and a pointer stays attached.
    Single,
    /// The count of data regions.
    Structured,
    /// The count of `enter data` and `exit data`.
    Dynamic,
    /// Sets the dynamic count and the attachment counter to zero.
    Finalize,
}

impl Queueing {
    pub(super) fn expressions(&self) -> impl Iterator<Item = Option<ExprId>> {
        let number = |queue: &Queue| if let Queue::Numbered(number) = *queue { Some(number) } else { None };
        self.queue.iter().chain(&self.awaited).map(number)
    }
}
