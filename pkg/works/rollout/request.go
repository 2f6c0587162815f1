package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Verb is what a user asks of a rollout.
type Verb string

// The verbs of a Request.
const (
	Approve Verb = "approve"
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Undo    Verb = "undo"
)

// Request is a user's command for the rollout of one revision.
type Request struct {
	Verb     Verb
	Revision int64
	// Stage is the one that Approve is for.
	Stage string
	// To is the revision that Undo returns to, or 0 for the last that was rolled out in full.
	To int64
	// ID distinguishes the request from an equal earlier one.
	ID string
}

// String returns the request as the value of a label: VERB.REVISION.ARGUMENT.ID.
func (r Request) String() string {
	argument := r.Stage
	if r.To != 0 {
		argument = strconv.FormatInt(r.To, 10)
	}
	return fmt.Sprintf("%s.%d.%s.%s", r.Verb, r.Revision, argument, r.ID)
}

func parseRequest(value string) (Request, error) {
	malformed := errors.New("a request is VERB.REVISION.ARGUMENT.ID, and its verb is approve, pause, resume or undo")
	parts := strings.Split(value, ".")
	if len(parts) != 4 {
		return Request{}, malformed
	}
	r := Request{Verb: Verb(parts[0]), ID: parts[3]}
	var err error
	if r.Revision, err = strconv.ParseInt(parts[1], 10, 64); err != nil || !slices.Contains([]Verb{Approve, Pause, Resume, Undo}, r.Verb) {
		return Request{}, malformed
	}
	if r.Verb != Undo {
		r.Stage = parts[2]
	} else if parts[2] != "" {
		if r.To, err = strconv.ParseInt(parts[2], 10, 64); err != nil {
			return Request{}, malformed
		}
	}
	return r, nil
}

// HandleRequest returns the State after the object's request, or one that says why it was rejected. Each request is
// handled once. kept reports whether the hub still has the content of a revision.
func HandleRequest(before *State, obj Object, kept func(workv1alpha2.Revision) bool) *State {
	if before == nil || obj.Request == "" || obj.Request == before.Request {
		return before
	}
	s := before
	request, err := parseRequest(obj.Request)
	if err == nil {
		s, err = Apply(before, request, kept)
	}
	switch {
	case err != nil:
		return Reject(before, obj.Request, err.Error())
	case request.Verb == Resume && !obj.Staged:
		return nil
	}
	s.Request, s.Refusal = obj.Request, ""
	return s
}

// Reject returns the State that records the rejection of a request.
func Reject(before *State, request, why string) *State {
	s := before.DeepCopy()
	s.Request, s.Refusal = request, why
	return s
}

// Apply returns the State after a request, or why it cannot be carried out.
func Apply(before *State, r Request, kept func(workv1alpha2.Revision) bool) (*State, error) {
	s := before.DeepCopy()
	if latest := Latest(s).Number; r.Revision != latest {
		return nil, fmt.Errorf("the request is for revision %d, and the object is at revision %d", r.Revision, latest)
	}
	switch {
	case r.Verb == Approve && s.Phase == workv1alpha2.RolloutAwaitingApproval && s.Stage == r.Stage:
		s.Approved = true
	case r.Verb == Pause && Running(s):
		s.Phase = workv1alpha2.RolloutPaused
	case r.Verb == Resume && s.Phase == workv1alpha2.RolloutPaused:
		s.Phase, s.Message, s.WaitingSince = workv1alpha2.RolloutProgressing, "", nil
	case r.Verb == Resume && s.Phase == workv1alpha2.RolloutFailed:
		s.Phase, s.Message, s.Failed = workv1alpha2.RolloutProgressing, "", nil
	case r.Verb == Resume && s.Phase == workv1alpha2.RolloutRolledBack:
		begin(s)
	case r.Verb == Undo:
		to, err := undoTarget(s, r.To)
		if err != nil {
			return nil, err
		}
		if to.Hash == "" || !kept(*to) {
			return nil, fmt.Errorf("the hub does not have the content of revision %d", to.Number)
		}
		finish(s, to.Number, workv1alpha2.RolloutRolledBack, "a person undid it")
	default:
		return nil, fmt.Errorf("there is nothing to %s: r%s", r.Verb, strings.TrimSuffix(Describe(s), ".")[1:])
	}
	return s, nil
}

// undoTarget allows only revisions that have passed every stage, since all clusters get it at once.
func undoTarget(s *State, number int64) (*workv1alpha2.Revision, error) {
	switch {
	case number != 0:
	case s.Phase == workv1alpha2.RolloutRolledBack:
		return nil, fmt.Errorf("revision %d has been rolled back already, to revision %d", Latest(s).Number, s.Stable)
	case s.Phase != workv1alpha2.RolloutComplete:
		number = s.Stable
	default:
		for _, revision := range s.Revisions {
			if revision.Outcome == workv1alpha2.RolloutComplete && revision.Hash != Latest(s).Hash {
				number = revision.Number
			}
		}
		if number == 0 {
			return nil, errors.New("the history has no earlier revision that was rolled out in full")
		}
	}
	switch to := Find(s, number); {
	case to == nil:
		return nil, fmt.Errorf("the history has no revision %d", number)
	case to == Latest(s):
		return nil, fmt.Errorf("revision %d is the one to be undone", number)
	case to.Outcome != workv1alpha2.RolloutComplete:
		return nil, fmt.Errorf("revision %d is not one that was rolled out in full, and left so", number)
	default:
		return to, nil
	}
}
