//! Reads and writes the value of `OMP_PLACES`.

use std::collections::BTreeSet;

use crate::platform::{self, Domain};

/// The numbers of some processors, in order.
pub type Place = Vec<u32>;

/// No interval may be longer, and no list may grow beyond it.
const LONGEST: usize = 1 << 12;

const NAMES: [(&str, Domain); 5] = [
    ("threads", Domain::Thread),
    ("cores", Domain::Core),
    ("ll_caches", Domain::LastLevelCache),
    ("numa_domains", Domain::Memory),
    ("sockets", Domain::Socket),
];

/// Processors that are not `allowed` are left out. Gives `None` for a bad value, and if no place remains.
pub(crate) fn parse_places(text: &str, allowed: &[u32]) -> Option<Vec<Place>> {
    let mut reader = Reader(text);
    let places = match NAMES.iter().find(|(name, _)| reader.accept(name)) {
        Some(&(_, domain)) => reader.domains(domain, allowed)?,
        None => reader.list()?,
    };
    let usable = |place: BTreeSet<u32>| place.into_iter().filter(|number| allowed.contains(number)).collect::<Place>();
    let places: Vec<Place> = places.into_iter().map(usable).filter(|place| !place.is_empty()).collect();
    (reader.0.trim().is_empty() && !places.is_empty()).then_some(places)
}

pub(crate) fn describe_places(places: &[Place]) -> String {
    let describe = |place: &Place| format!("{{{}}}", place.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
    places.iter().map(describe).collect::<Vec<_>>().join(",")
}

/// The text that is still to be read.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    /// What follows the name in `cores` or `cores(4)`.
    fn domains(&mut self, domain: Domain, allowed: &[u32]) -> Option<Vec<BTreeSet<u32>>> {
        let most = if self.accept("(") { self.length().filter(|_| self.accept(")"))? } else { LONGEST };
        let mut places: Vec<BTreeSet<u32>> = Vec::new();
        for &processor in allowed {
            if places.len() < most && !places.iter().any(|place| place.contains(&processor)) {
                places.push(platform::neighbours(processor, domain).into_iter().chain([processor]).collect());
            }
        }
        Some(places)
    }

    /// list = entry ("," entry)*, where entry = place interval | "!" place
    fn list(&mut self) -> Option<Vec<BTreeSet<u32>>> {
        let mut places = Vec::new();
        loop {
            if self.accept("!") {
                let excluded = self.place()?;
                places.retain(|place| *place != excluded);
            } else {
                let first = self.place()?;
                for offset in self.interval()? {
                    places.push(first.iter().map(|number| number.checked_add_signed(offset)).collect::<Option<_>>()?);
                }
            }
            if places.len() > LONGEST || !self.accept(",") {
                return Some(places).filter(|places| places.len() <= LONGEST);
            }
        }
    }

    /// place = number | "{" entry ("," entry)* "}", where entry = number interval | "!" number
    fn place(&mut self) -> Option<BTreeSet<u32>> {
        if !self.accept("{") {
            return Some([self.number()?].into());
        }
        let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
        loop {
            if self.accept("!") {
                excluded.insert(self.number()?);
            } else {
                let first: u32 = self.number()?;
                for offset in self.interval()? {
                    included.insert(first.checked_add_signed(offset)?);
                }
            }
            if !self.accept(",") {
                return self.accept("}").then(|| &included - &excluded);
            }
        }
    }

    /// interval = (":" length (":" stride)?)?, which stands for these offsets.
    fn interval(&mut self) -> Option<Vec<i32>> {
        let length = if self.accept(":") { self.length()? } else { 1 };
        let stride: i32 = if self.accept(":") { self.number()? } else { 1 };
        (0..length as i32).map(|index| index.checked_mul(stride)).collect()
    }

    fn length(&mut self) -> Option<usize> {
        self.number().filter(|length| (1..=LONGEST).contains(length))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        let text = self.0.trim_start();
        let digits;
        (digits, self.0) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(text.len()));
        digits.parse().ok()
    }

    fn accept(&mut self, word: &str) -> bool {
        self.0.trim_start().strip_prefix(word).inspect(|rest| self.0 = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        parse_places(text, &[0, 1, 2, 3, 4, 5, 6]).map(|places| describe_places(&places))
    }

    #[test]
    fn intervals_and_exclusions_are_expanded() {
        assert_eq!(read("{0:2}:3:2").unwrap(), "{0,1},{2,3},{4,5}");
        assert_eq!(read(" {4, 5} : 3 : -2 , !{2,3}, 6").unwrap(), "{4,5},{0,1},{6}");
        assert_eq!(read("{0:4:2,!4},{7}").unwrap(), "{0,2,6}");
        assert_eq!(read("threads(2)").unwrap(), "{0},{1}");
    }

    #[test]
    fn bad_lists_are_refused() {
        for text in ["{0", "{}", "{9}", "0:0", "{1}:3:-1", "cores(0)", "cores,threads", "{0:99999999999}", "0,"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
