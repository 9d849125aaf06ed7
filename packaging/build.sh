#!/usr/bin/env bash
# Builds static binaries, npm packages that carry them, and their checksums.
#
#   packaging/build.sh VERSION [OUT]
#
# OUT defaults to dist. TARGETS, such as "linux/amd64", narrows the platforms.
# It needs Go and npm, and publishes nothing.
set -euo pipefail

version=${1:-}
if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "usage: packaging/build.sh VERSION [OUT], where VERSION is like 0.1.0" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${2:-$root/dist}"
out=$(cd "${2:-$root/dist}" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

built=()

# pack NAME BIN [FIELDS] packs the staged folder NAME, whose command is BIN.
pack() {
  cp "$root/README.md" "$stage/$1/"
  cat >"$stage/$1/package.json" <<JSON
{
  "name": "$1",
  "version": "$version",
  "description": "Pin, verify and audit a project's commit of DeepSeek Harness",
  ${3:-}
  "bin": { "dshlock": "$2" }
}
JSON
  built+=("$(cd "$stage/$1" && npm pack --silent --pack-destination "$out")")
}

for target in ${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}; do
  goos=${target%/*} goarch=${target#*/}
  os=${goos/windows/win32} cpu=${goarch/amd64/x64} exe=
  [[ $goos == windows ]] && exe=.exe
  binary=dshlock-$version-$goos-$goarch$exe
  CGO_ENABLED=0 GOOS=$goos GOARCH=$goarch \
    go build -C "$root" -trimpath -ldflags "-s -w -X main.version=$version" -o "$out/$binary" ./cmd/dshlock
  built+=("$binary")

  mkdir -p "$stage/dshlock/$os-$cpu" "$stage/dshlock-$os-$cpu"
  cp "$out/$binary" "$stage/dshlock/$os-$cpu/dshlock$exe"
  cp "$out/$binary" "$stage/dshlock-$os-$cpu/dshlock$exe"
  pack "dshlock-$os-$cpu" "dshlock$exe" "\"os\": [\"$os\"], \"cpu\": [\"$cpu\"],"
done

cp "$root/packaging/npm/dshlock.js" "$stage/dshlock/"
pack dshlock dshlock.js

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum "${built[@]}"; else shasum -a 256 "${built[@]}"; fi >SHA256SUMS
cat SHA256SUMS
