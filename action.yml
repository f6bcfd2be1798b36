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
    - name: Download sweepcheck's release
      id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        cd "$GITHUB_ACTION_PATH" || exit
        if ! bash .github/download-release.sh "$GITHUB_SERVER_URL/$ACTION_REPOSITORY" "$ACTION_REF" "$RUNNER_TEMP/sweepcheck"; then
          sources=$(find Cargo.toml Cargo.lock crates -type f -exec shasum {} + | sort | shasum)
          echo "cache-key=sweepcheck-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-${sources%% *}" >> "$GITHUB_OUTPUT"
        fi
    - name: Restore an earlier build
      id: restore
      if: steps.release.outputs.cache-key != ''
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ steps.release.outputs.cache-key }}
        path: ${{ runner.temp }}/sweepcheck/bin
    - name: Build sweepcheck
      id: build
      if: steps.release.outputs.cache-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      # From the action's own folder, so that the pull request's cargo settings are not read.
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --force --path crates/cli --root "$RUNNER_TEMP/sweepcheck"
    # Before the review, since a job that fails saves nothing at its end.
    - name: Save the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ steps.release.outputs.cache-key }}
        path: ${{ runner.temp }}/sweepcheck/bin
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
