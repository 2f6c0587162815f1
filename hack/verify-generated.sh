#!/bin/sh
# Fails if `make generate` changes a file. It compares contents, so uncommitted work does not count.
set -eu
cd "$(dirname "$0")/.."

checksums() {
	find artifacts pkg -type f -exec cksum {} + | sort -k 3
}

before=$(mktemp)
trap 'rm -f "$before"' EXIT
checksums >"$before"
make --no-print-directory generate
if ! checksums | diff "$before" -; then
	echo "These generated files were out of date. They are current now: commit them." >&2
	exit 1
fi
