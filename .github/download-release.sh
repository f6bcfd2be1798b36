#!/usr/bin/env bash
# Installs the binary of the release that REF names, as a tag or as that tag's commit, in ROOT/bin.
# Fails if there is none, or if it does not match its checksum or does not run here.
#
# Usage: download-release.sh REPOSITORY_URL REF ROOT
set -euo pipefail
repository=$1 ref=$2 root=$3
archive="sweepcheck-$RUNNER_OS-$RUNNER_ARCH.tar.gz"

# Outside the workspace, so that the pull request's git settings are not read.
mkdir -p "$root/bin" "$root/download"
cd "$root/download"

# An annotated tag has a second line, `TAG^{}`, which gives its commit.
tag=$(GIT_TERMINAL_PROMPT=0 git ls-remote --tags "$repository" 'v*' | awk -v ref="$ref" '
  { sub("^refs/tags/", "", $2); sub("\\^[{][}]$", "", $2) }
  $1 == ref || $2 == ref { tag = $2 }
  END { print tag }')
if [[ -z "$tag" ]]; then
  echo "No release is at $ref."
  exit 1
fi

for file in "$archive" SHA256SUMS; do
  curl --fail --silent --show-error --location --retry 2 --output "$file" "$repository/releases/download/$tag/$file"
done
grep --fixed-strings "  $archive" SHA256SUMS | shasum --algorithm 256 --check
tar --extract --file "$archive" sweepcheck
./sweepcheck --version
mv sweepcheck "$root/bin/"
