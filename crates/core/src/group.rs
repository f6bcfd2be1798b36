//! Gathering values by a key.

use std::collections::HashMap;
use std::hash::Hash;

use tiny_sort::stable::sort_by;

/// Each distinct key, in order, with its values as they were given.
pub(crate) fn by_key<K: Ord, V>(mut pairs: Vec<(K, V)>) -> Vec<(K, Vec<V>)> {
    sort_by(&mut pairs, |a, b| a.0.cmp(&b.0));
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.last_mut().filter(|(last, _)| *last == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// The items that share a key, with the groups in the order of their first items.
pub(crate) fn as_met<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_sorted_and_values_are_not() {
        let groups = super::by_key(vec![("b", 3), ("a", 2), ("b", 1)]);
        assert_eq!(groups, [("a", vec![2]), ("b", vec![3, 1])]);
    }
}
