#!/bin/sh
# Builds proofmap beside this script. Usage: install_tool.sh v1
set -eu
[ "${1-}" = v1 ] || { echo "usage: $0 v1" >&2; exit 2; }
cd "$(dirname "$0")"

# Any Go from 1.21 on fetches the version that go.mod asks for.
if ! command -v go >/dev/null; then
	as_root=
	[ "$(id -u)" = 0 ] || as_root=sudo
	$as_root apt-get update
	$as_root apt-get install -y golang-go
fi
CGO_ENABLED=0 GOTOOLCHAIN=auto go build -o proofmap ../cmd/proofmap
