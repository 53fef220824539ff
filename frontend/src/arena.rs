//! Lets a struct of arenas be indexed with any of their identifiers.

/// `index_by!(Unit { labels: LabelId => Label })` makes `unit[id]` mean `unit.labels[id]`.
macro_rules! index_by {
    ($owner:ty { $($arena:ident: $id:ty => $item:ty,)* }) => {$(
        impl std::ops::Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$arena[id]
            }
        }
    )*};
}

pub(crate) use index_by;
