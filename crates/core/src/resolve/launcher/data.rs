//! A YAML file, as a script's inline Python loads it.

use std::rc::Rc;

use sweepcheck_shell::{Datum, DatumKind, Place};

use crate::store::Snapshot;
use crate::yaml::{Data, Node, Scalar};

/// `None` if the file cannot be had whole, or does not load.
pub(super) fn load(snapshot: &Snapshot, path: &str) -> Option<Rc<Datum>> {
    let root = snapshot.yaml_root(path)?;
    if snapshot.is_excerpt(path) {
        return None;
    }
    snapshot.parsed(path, |name, _| datum(name, &root))
}

fn datum(file: &Rc<str>, node: &Node) -> Datum {
    let kind = match &node.data {
        Data::Scalar(Scalar::Null, _) => DatumKind::Null,
        Data::Scalar(Scalar::Bool(truth), _) => DatumKind::Bool(*truth),
        Data::Scalar(Scalar::Int(number), _) => DatumKind::Int(*number),
        Data::Scalar(Scalar::Float(number), _) => DatumKind::Float(*number),
        Data::Scalar(Scalar::Str, text) => DatumKind::Text((**text).into()),
        Data::Scalar(..) => DatumKind::Other,
        Data::List(items) => DatumKind::List(items.iter().map(|item| datum(file, item)).collect()),
        Data::Map(pairs) => DatumKind::Map(
            pairs
                .iter()
                .map(|(key, value)| (datum(file, key), datum(file, value)))
                .collect(),
        ),
    };
    Datum {
        kind,
        place: Place {
            file: file.clone(),
            line: node.span.line,
        },
    }
}
