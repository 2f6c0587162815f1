package leader

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// frozen returns an election whose clock only the test moves, so that no timer can end the term: as after a pause.
func frozen() (*Election, *time.Time) {
	now := time.Now()
	e := New(Options{Elect: true, RenewDeadline: time.Hour})
	e.term.now = func() time.Time { return now }
	return e, &now
}

func TestATermLastsFromTheLastRenewalAndNeverResumes(t *testing.T) {
	e, now := frozen()
	if e.Leads() {
		t.Error("leads before it holds the lease")
	}
	e.term.extend(*now)
	*now = now.Add(59 * time.Minute)
	// The answer to this renewal took ten minutes.
	e.term.extend(now.Add(-10 * time.Minute))
	if *now = now.Add(49 * time.Minute); !e.Leads() || e.Lost() != nil {
		t.Errorf("does not lead within the deadline: %v", e.Lost())
	}
	*now = now.Add(time.Minute)
	e.term.extend(*now)
	if e.Leads() || !errors.Is(e.Lost(), ErrLost) {
		t.Errorf("after a late renewal: leads %t, lost %v", e.Leads(), e.Lost())
	}
}

// storedLease answers as a Lease with this holder does.
type storedLease struct {
	resourcelock.Interface
	holder string
}

func (storedLease) Identity() string { return "self" }

func (s storedLease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: s.holder}, nil, nil
}

func (storedLease) Create(context.Context, resourcelock.LeaderElectionRecord) error { return nil }
func (storedLease) Update(context.Context, resourcelock.LeaderElectionRecord) error { return nil }

func TestAPatientLeaderGoesOnOnlyIfNoOtherCanHaveLed(t *testing.T) {
	const deleted = "the Lease is gone"
	for holder, goesOn := range map[string]bool{"self": true, "other": false, "": false, deleted: false} {
		e, now := frozen()
		e.term.patient = true
		e.term.extend(now.Add(-time.Hour))
		if e.Leads() || e.Lost() != nil {
			t.Fatalf("past the deadline: leads %t, lost %v", e.Leads(), e.Lost())
		}
		l := &lock{election: e, Interface: storedLease{holder: holder}}
		var err error
		if holder == deleted {
			err = l.Create(t.Context(), resourcelock.LeaderElectionRecord{})
		} else if _, _, err = l.Get(t.Context()); err == nil {
			err = l.Update(t.Context(), resourcelock.LeaderElectionRecord{})
		}
		if e.Leads() != goesOn || errors.Is(err, ErrLost) == goesOn {
			t.Errorf("holder %q: leads %t, and its write gives %v", holder, e.Leads(), err)
		}
	}
}

func TestAFormerLeaderSendsNothing(t *testing.T) {
	var received atomic.Int32
	member := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer member.Close()
	e, now := frozen()
	client, err := rest.HTTPClientFor(e.Fence(&rest.Config{Host: member.URL}))
	if err != nil {
		t.Fatal(err)
	}
	send := func() error {
		response, err := client.Post(member.URL, "", strings.NewReader("x"))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	e.term.extend(*now)
	if err := send(); err != nil {
		t.Fatal(err)
	}
	*now = now.Add(time.Hour)
	if err := send(); !errors.Is(err, errNotLeader) || received.Load() != 1 {
		t.Errorf("got %v, and the member %d requests; want a refusal and 1", err, received.Load())
	}
}

func TestAFormerLeaderServesNothing(t *testing.T) {
	e, now := frozen()
	e.term.extend(*now)
	handler := e.OnLeader(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("before"))
		*now = now.Add(time.Hour)
		_, _ = w.Write([]byte("after"))
		<-r.Context().Done()
	}))
	serve := func() *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		return response
	}
	if got := serve().Body.String(); got != "before" {
		t.Errorf("an open watch got %q", got)
	}
	if got := serve(); got.Code != http.StatusServiceUnavailable || got.Header().Get("Retry-After") == "" {
		t.Errorf("a new request got %d %v", got.Code, got.Header())
	}
}

func TestTimingsThatCouldGiveTwoLeadersAreRejected(t *testing.T) {
	for args, want := range map[string]string{
		"":                                    "",
		"--leader-elect-retry-period=0":       "must be positive",
		"--leader-elect-retry-period=9s":      "more than 1.2 times",
		"--leader-elect-lease-duration=10s":   "must be longer",
		"--leader-elect-lease-duration=10.5s": "whole seconds",
	} {
		var o Options
		flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
		o.AddFlags(flags)
		if err := flags.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		if err := o.Validate(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}
