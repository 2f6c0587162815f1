package federation

import "net/http"

// Routes answers the authorized requests that no storage serves.
func (f *Federation) Routes(next http.Handler) http.Handler {
	return f.gate.Wrap(f.toLeader(f.toMembers(f.fromAgents(bounded(next)))))
}
