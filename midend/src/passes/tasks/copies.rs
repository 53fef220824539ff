//! What privatisation must do differently for tasks.

use gantry_ir::{Builder, Construct, Directive, Object, Private, Region, Sharing};

use crate::object;

/// For a task or a group, takes the copies that its body makes when it starts. The rest wait for `tasks`.
/// A copy from an allocator is filled from the task's own.
pub(in crate::passes) fn take_own(Directive { construct, privates, .. }: &mut Directive) -> Option<Vec<Private>> {
    if !matches!(construct, Construct::Task(_) | Construct::Taskgroup { .. }) {
        return None;
    }
    let mut taken: Vec<_> =
        privates.extract_if(.., |it| matches!(it.sharing, Sharing::Copy { first: false, .. })).collect();
    for private in privates.iter_mut().filter(|private| private.allocation.is_some()) {
        taken.push(private.clone());
        private.allocation = None;
    }
    Some(taken)
}

/// For the `task` modifier, the tasks that a member makes reduce into that member's copy. Gives their group, with an
/// empty body.
pub(in crate::passes) fn implied_group(b: &mut Builder, copies: &[(Private, Object)]) -> Option<Directive> {
    let items = copies.iter().filter(|(private, _)| matches!(&private.sharing, Sharing::Reduction(it) if it.task));
    let own = |(private, copy): &(Private, Object)| {
        let sharing = object::duplicate(b, private).sharing;
        (private.object.address, Private { object: *copy, section: None, sharing, allocation: None })
    };
    let (originals, privates): (Vec<_>, Vec<_>) = items.map(own).unzip();
    let construct = (!originals.is_empty()).then_some(Construct::Taskgroup { originals })?;
    Some(Directive { construct, privates, body: Region::default() })
}
