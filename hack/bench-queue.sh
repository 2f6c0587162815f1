#!/bin/sh
# Runs the queue's benchmark on a hub of its own. The arguments go to test/queuebench.
set -eu
cd "$(dirname "$0")/.."

dir=$(mktemp -d)
hub=
trap 'trap "" INT TERM; [ -z "$hub" ] || kill "$hub" 2>/dev/null || true; wait; rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT TERM
go build -o "$dir/queuebench" ./test/queuebench

bin/flotilla serve --data-dir "$dir/hub" --secure-port "${PORT:-16443}" 2>"$dir/log" &
hub=$!
kubeconfig=$dir/hub/admin.kubeconfig
seconds=120
until [ -f "$kubeconfig" ] && bin/karmadactl --kubeconfig "$kubeconfig" get --raw /readyz >/dev/null 2>&1; do
	if ! kill -0 "$hub" 2>/dev/null || [ $((seconds -= 1)) -le 0 ]; then
		tail "$dir/log" >&2
		echo "The hub did not start." >&2
		exit 1
	fi
	sleep 1
done
"$dir/queuebench" --kubeconfig "$kubeconfig" "$@"
