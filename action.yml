name: dshlock
description: Check the project against its pinned DeepSeek Harness, or against new releases

inputs:
  command:
    description: >-
      "verify" checks the pin. "latest" reads the project against the newest release, and "matrix"
      against every release. "boot" starts the newest release with the plugin, which runs its code.
    default: verify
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
        export GOWORK=off GOFLAGS='' GOOS='' GOARCH='' CGO_ENABLED=0 GOTOOLCHAIN=auto
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/dshlock/" ./cmd/dshlock
    # A key is written once, so each run saves under its own and starts from the last.
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/dshlock-cache
        key: dshlock-${{ runner.os }}-${{ runner.arch }}-${{ inputs.command }}-${{ github.run_id }}
        restore-keys: dshlock-${{ runner.os }}-${{ runner.arch }}-${{ inputs.command }}-
    - name: Fetch and check
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        DIRECTORY: ${{ inputs.directory }}
        CHANNEL: ${{ inputs.channel }}
        RELEASE: ${{ inputs.release }}
      run: |
        export DSHLOCK_CACHE=$RUNNER_TEMP/dshlock-cache
        tools=$RUNNER_TEMP/dshlock
        dshlock() { "$tools/dshlock" -C "$DIRECTORY" --channel="$CHANNEL" "$@"; }
        case $COMMAND in
          verify) args=(verify --strict --release="$RELEASE") ;;
          latest) args=(compat --to latest) ;;
          matrix) args=(compat --matrix) ;;
          boot) args=(boot --to latest) ;;
          *) echo '::error title=dshlock::command must be verify, latest, matrix or boot'; exit 2 ;;
        esac

        # The summary says why a run gave no report. Indented, that stays text.
        trap 'if [ -s "$tools/errors" ]; then cat "$tools/errors" >&2; { echo; sed "s/^/    /" "$tools/errors"; } >>"$GITHUB_STEP_SUMMARY"; fi' EXIT
        if [ "$COMMAND" = verify ]; then
          # A pin that cannot be fetched fails verify too, which says more of why.
          dshlock fetch || true
        else
          # A cache that could not look for new releases must not pass.
          dshlock fetch --all 2>"$tools/errors"
        fi
        if [ "${args[0]}" = compat ]; then
          # dshlock never runs the project's own compiler.
          npm install --prefix "$tools" --no-audit --no-fund --ignore-scripts --loglevel=error typescript@7 2>"$tools/errors"
          args+=(--tsc "$tools/node_modules/.bin/tsc")
        fi

        if [ "$COMMAND" = boot ]; then
          # The plugin is run once, so the log has the summary in place of annotations.
          dshlock "${args[@]}" --format markdown 2>"$tools/errors" | tee -a "$GITHUB_STEP_SUMMARY"
        else
          dshlock "${args[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" 2>"$tools/errors" || true
          dshlock "${args[@]}" --format github 2>"$tools/errors"
        fi
