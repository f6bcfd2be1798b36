//! Paths as text, with no look at any disk.

/// `path` seen from the absolute directory `base`, with `.`, `..` and repeated slashes removed.
pub fn absolute(base: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "" } else { base };
    let mut result = String::with_capacity(base.len() + path.len() + 1);
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => result.truncate(result.rfind('/').unwrap_or(0)),
            name => {
                result.push('/');
                result.push_str(name);
            }
        }
    }
    if result.is_empty() {
        result.push('/');
    }
    result
}

/// The rest of `path` below `directory`: empty for the directory itself, `None` outside it.
pub fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// What `basename` prints.
pub fn base_name(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => &path[..path.len().min(1)],
        trimmed => {
            &trimmed[trimmed
                .bytes()
                .rposition(|byte| byte == b'/')
                .map_or(0, |slash| slash + 1)..]
        }
    }
}

/// What `dirname` prints.
pub fn dir_name(path: &str) -> &str {
    match path
        .trim_end_matches('/')
        .rsplit_once('/')
        .map(|(dir, _)| dir.trim_end_matches('/'))
    {
        Some(dir) if !dir.is_empty() => dir,
        _ if path.starts_with('/') => "/",
        _ => ".",
    }
}
