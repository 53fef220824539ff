//! Finds the name that a misspelling was meant to be.

/// The first of the candidates that are closest to `wrong`, if it is close enough to be worth suggesting.
pub fn nearest<T: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let allowed = (wrong.len() + 1) / 3;
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(wrong.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(wrong, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
