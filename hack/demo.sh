#!/bin/sh
# Starts a sandbox, spreads a Deployment and a Job over it, and stays up until Ctrl-C.
set -eu
cd "$(dirname "$0")/.."

dir=$PWD/.sandbox
output=$(mktemp)
bin/flotilla sandbox --dir "$dir" >"$output" &
sandbox=$!
trap 'trap "" INT TERM; kill "$sandbox" 2>/dev/null || true; wait; rm -f "$output"' EXIT
trap 'exit 0' HUP INT TERM

hub() {
	bin/karmadactl --kubeconfig "$dir/kubeconfig" "$@"
}

# await SECONDS WHAT COMMAND... repeats the command until it succeeds.
await() {
	seconds=$1 what=$2
	shift 2
	until "$@"; do
		# A sandbox that has stopped has said why.
		kill -0 "$sandbox" 2>/dev/null || exit 1
		if [ $((seconds -= 1)) -le 0 ]; then
			echo "Gave up waiting for $what. The logs are in $dir." >&2
			exit 1
		fi
		sleep 1
	done
}

# reports OBJECT FIELD VALUE checks a field of the object's status on the hub.
reports() {
	[ "$(hub get "$1" -o "jsonpath={.status.$2}")" = "$3" ]
}

await 660 "the sandbox" grep -q '^ready' "$output"
printf '\nThe hub and its members are up:\n\n'
hub get clusters

printf '\nApplying artifacts/examples/demo.yaml, which divides 6 replicas at 1:2:3:\n\n'
hub apply -f artifacts/examples/demo.yaml
await 120 "the Deployment" reports deployment/web readyReplicas 6
await 120 "the Job" reports job/report succeeded 6

for member in member1 member2 member3; do
	printf '\n%s runs:\n' "$member"
	bin/karmadactl --kubeconfig "$dir/$member.kubeconfig" get deployment/web job/report
done
printf '\nThe hub adds them up:\n'
hub get deployment/web job/report

cat <<END

Try it from another terminal, with kubectl or bin/karmadactl:

  export KUBECONFIG=$dir/kubeconfig
  kubectl get resourcebindings
  kubectl scale deployment web --replicas 12
  kubectl --context member3 get pods

Ctrl-C stops the sandbox. It resumes from $dir next time; delete that folder to start afresh.
END
wait "$sandbox"
