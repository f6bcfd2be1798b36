//! A container image's reference, in Docker's spelling or in enroot's.

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Image<'a> {
    /// With `/` where enroot writes `#`.
    pub repository: String,
    /// Empty if there is none.
    pub tag: &'a str,
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    pub fn parse(reference: &'a str) -> Self {
        let reference = reference.trim_start_matches("docker://");
        let (name, digest) = match reference.split_once('@') {
            Some((name, digest)) => (name, Some(digest)),
            None => (reference, None),
        };
        let (repository, tag) = name
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains(['/', '#']))
            .unwrap_or((name, ""));
        Self {
            repository: repository
                .replace('#', "/")
                .trim_start_matches("docker.io/")
                .to_owned(),
            tag,
            digest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Image;

    #[test]
    fn every_spelling_gives_the_same_parts() {
        let expected = Image {
            repository: "lab/engine".into(),
            tag: "v1",
            digest: None,
        };
        for reference in [
            "lab/engine:v1",
            "docker.io#lab/engine:v1",
            "docker://docker.io/lab/engine:v1",
        ] {
            assert_eq!(Image::parse(reference), expected);
        }
    }
}
