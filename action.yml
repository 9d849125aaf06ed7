name: dshlock
description: Fetch the pinned DeepSeek Harness source, and verify the project against it

inputs:
  directory:
    description: The project's folder
    default: .
  channel:
    description: The channel to verify; the lock's default if empty
    default: ''
  release:
    description: If "true", also need ready Registry and passed verification evidence
    default: 'false'

runs:
  using: composite
  steps:
    # Any Go from 1.21 on fetches the toolchain that dshlock needs, so the job's own stays on its PATH.
    - id: go
      shell: bash
      run: |
        if [ -z "$(go env GOTOOLCHAIN 2>/dev/null)" ]; then echo missing=true >>"$GITHUB_OUTPUT"; fi
    - if: steps.go.outputs.missing
      uses: actions/setup-go@v7
      env:
        GOWORK: 'off'
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build dshlock
      shell: bash
      run: |
        # The job's Go workspace, flags and target are for the project, not for this build.
        export GOWORK=off GOFLAGS= GOOS= GOARCH= CGO_ENABLED=0 GOTOOLCHAIN=auto
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/dshlock/" ./cmd/dshlock
    - name: Fetch and verify
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        CHANNEL: ${{ inputs.channel }}
        RELEASE: ${{ inputs.release }}
      run: |
        dshlock() { "$RUNNER_TEMP/dshlock/dshlock" -C "$DIRECTORY" --channel="$CHANNEL" "$@"; }
        # A pin that cannot be fetched fails verify too, which says more of why.
        dshlock fetch || true
        dshlock verify --format github --strict --release="$RELEASE"
