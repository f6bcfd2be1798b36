name: sweepcheck
description: Reviews an InferenceX pull request without running any of it
branding:
  icon: check-circle
  color: green
inputs:
  fail-on:
    description: The mildest severity that fails the step (error, warning, note or never)
    default: error
  comment:
    description: Also keep the review in one comment on the pull request; needs `pull-requests` write permission
    default: "false"
  token:
    description: Reads the pull request if the checkout cannot, and writes the comment
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install sweepcheck
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        root="$RUNNER_TEMP/sweepcheck"
        mkdir -p "$root/bin"
        archive="$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/sweepcheck-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
        if [[ "$ACTION_REF" == v* ]] && curl --fail --silent --location --output "$root/release.tar.gz" "$archive"; then
          tar --extract --file "$root/release.tar.gz" --directory "$root/bin" sweepcheck
        else
          # From the action's own folder, so that the pull request's cargo settings are not read.
          cd "$GITHUB_ACTION_PATH" || exit
          cargo install --locked --path crates/cli --root "$root"
        fi
    - name: Review
      shell: bash
      env:
        FAIL_ON: ${{ inputs.fail-on }}
        COMMENT: ${{ inputs.comment }}
        GH_TOKEN: ${{ inputs.token }}
      run: |
        options=(--online --format github --fail-on "$FAIL_ON")
        if [[ "$COMMENT" == true ]]; then
          options+=(--comment)
        fi
        "$RUNNER_TEMP/sweepcheck/bin/sweepcheck" check "${options[@]}"
