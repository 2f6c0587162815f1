#!/bin/sh
# Checks that `go install …/cmd/...@VERSION` accepts the last commit: a dry run, with this checkout as the module's git URL.
set -eu
cd "$(dirname "$0")/.."

module=$(go list -m)
go list -m all >/dev/null
commit=$(git rev-parse HEAD)
export GOPRIVATE="$module" GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
if ! output=$(go install -n "$module/cmd/...@$commit" 2>&1); then
	echo "$output" | tail -n 20 >&2
	exit 1
fi
