//! Thread affinity: which processors each member of a team may run on.
//!
//! A *place* is a set of processors. Every thread has one place, and a *partition*: the run of places that the
//! teams it starts may use. Both follow from those of the team's primary thread, so nothing is stored for a member.
//!
//! ~~~text
//! places      0   1   2   3   4   5
//! primary    abc                          every thread shares the primary thread's place
//! close       a   b   c                   the places that follow, with the partition unchanged
//! spread     [a    ] [b    ] [c    ]      the partition is divided, and each takes the start of its piece
//! ~~~

mod format;
mod places;

use std::cell::{Cell, RefCell};
use std::ops::Range;

pub(crate) use format::DEFAULT_FORMAT;
pub use places::Place;
pub(crate) use places::{describe_places, parse_places};

use crate::configuration::{Binding, Configuration};
use crate::context::Context;
use crate::{platform, thread};

/// A thread's place and partition, as indices into the list of places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    pub(crate) place: u32,
    first: u32,
    count: u32,
}

impl Placement {
    pub(crate) fn initial(configuration: &Configuration) -> Placement {
        Placement { place: 0, first: 0, count: configuration.places.len() as u32 }
    }

    pub(crate) fn partition(self) -> Range<u32> {
        self.first..self.first + self.count
    }

    /// The placement of one member of a team whose primary thread has this one.
    fn of_member(self, binding: Binding, number: u32, size: u32) -> Placement {
        let Placement { first, count, .. } = self;
        let own = self.place - first;
        match binding {
            Binding::False | Binding::Primary => self,
            Binding::Spread if size <= count => {
                let piece = (piece_of(own, count, size) + number) % size;
                let [start, end] = [piece, piece + 1].map(|piece| first + start_of(piece, count, size));
                Placement { place: if number == 0 { self.place } else { start }, first: start, count: end - start }
            }
            Binding::Spread => {
                let place = first + (own + piece_of(number, size, count)) % count;
                Placement { place, first: place, count: 1 }
            }
            Binding::True | Binding::Close => {
                Placement { place: first + (own + piece_of(number, size, count.min(size))) % count, ..self }
            }
        }
    }
}

/// Where a piece starts, when `total` things are cut into `pieces` runs that differ by at most one in length.
fn start_of(piece: u32, total: u32, pieces: u32) -> u32 {
    (u64::from(piece) * u64::from(total)).div_ceil(pieces.into()) as u32
}

/// The piece that holds a thing, under the same cut.
fn piece_of(index: u32, total: u32, pieces: u32) -> u32 {
    (u64::from(index) * u64::from(pieces) / u64::from(total)) as u32
}

/// What a thread remembers, so that a region like the last costs no system call and no message.
#[derive(Default)]
pub(crate) struct Settled {
    place: Cell<Option<u32>>,
    /// The latest message for each level of nesting.
    displayed: RefCell<Vec<Vec<u8>>>,
}

impl Context {
    /// The policy for a team that has no `proc_bind` clause. The last in the list serves all deeper levels.
    pub(crate) fn default_binding(&self) -> Binding {
        let configuration = self.configuration();
        let listed = configuration.bindings.get(self.scope.level as usize).or(configuration.bindings.last());
        listed.copied().filter(|_| !configuration.places.is_empty()).unwrap_or(Binding::False)
    }

    pub(crate) fn placement(&self) -> Placement {
        self.scope.primary.of_member(self.scope.binding, self.number, self.team.size())
    }

    /// The processors that the members of a new team will share.
    pub(crate) fn processors_under(&self, binding: Binding) -> u32 {
        let (all, placement) = (self.runtime().processors(), self.placement());
        let places = match binding {
            Binding::False => return all,
            Binding::Primary => placement.place..placement.place + 1,
            _ => Placement::initial(self.configuration()).partition(),
        };
        all.min(places.map(|place| self.configuration().places[place as usize].len() as u32).sum())
    }

    /// Moves the calling thread to its place, at the start of a region.
    #[inline]
    pub(crate) fn settle(&self) {
        if self.scope.binding != Binding::False {
            self.bind();
        }
        if self.configuration().display_affinity {
            self.display_if_changed();
        }
    }

    fn bind(&self) {
        let place = self.placement().place;
        if thread::with_belongings(|own| own.settled.place.replace(Some(place))) != Some(place)
            && let Err(error) = platform::bind_thread(&self.configuration().places[place as usize])
        {
            self.warn(format_args!("cannot bind a thread to place {place}: {error}"));
        }
    }

    #[cold]
    fn display_if_changed(&self) {
        let (line, level) = (self.describe_affinity(b""), self.scope.level as usize);
        let is_new = thread::with_belongings(|own| {
            let mut displayed = own.settled.displayed.borrow_mut();
            let levels = displayed.len().max(level + 1);
            displayed.resize(levels, Vec::new());
            std::mem::replace(&mut displayed[level], line.clone()) != line
        });
        if is_new {
            self.configuration().handler.display(&String::from_utf8_lossy(&line));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn team(binding: Binding, place: u32, size: u32) -> Vec<(u32, Range<u32>)> {
        let primary = Placement { place, first: 2, count: 4 };
        (0..size).map(|number| primary.of_member(binding, number, size)).map(|it| (it.place, it.partition())).collect()
    }

    #[test]
    fn close_takes_the_next_places_and_wraps_around() {
        assert_eq!(team(Binding::Close, 4, 3), [(4, 2..6), (5, 2..6), (2, 2..6)]);
        let crowded: Vec<_> = team(Binding::Close, 2, 6).into_iter().map(|(place, _)| place).collect();
        assert_eq!(crowded, [2, 2, 3, 4, 4, 5]);
    }

    #[test]
    fn spread_divides_the_partition_and_leaves_the_primary_thread_where_it_is() {
        assert_eq!(team(Binding::Spread, 5, 2), [(5, 4..6), (2, 2..4)]);
        assert_eq!(team(Binding::Spread, 3, 3), [(3, 2..4), (4, 4..5), (5, 5..6)]);
        assert_eq!(team(Binding::Spread, 5, 5), [(5, 5..6), (5, 5..6), (2, 2..3), (3, 3..4), (4, 4..5)]);
    }
}
