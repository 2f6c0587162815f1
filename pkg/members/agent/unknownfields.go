package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// unknownFields remembers the fields that the hub defaults and the member does not know, so that only the first
// copy of a kind is rejected for them. Each list only grows.
type unknownFields struct {
	mu    sync.Mutex
	paths map[schema.GroupVersionKind][][]string
}

func (u *unknownFields) of(kind schema.GroupVersionKind) [][]string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.paths[kind]
}

func (u *unknownFields) add(kind schema.GroupVersionKind, path []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.paths == nil {
		u.paths = map[schema.GroupVersionKind][][]string{}
	}
	if !slices.ContainsFunc(u.paths[kind], func(other []string) bool { return slices.Equal(path, other) }) {
		u.paths[kind] = append(u.paths[kind], path)
	}
}

// dropUnknownDefaults applies to this manifest what has been learned about its kind.
func (d *delivery) dropUnknownDefaults(ctx context.Context) error {
	for _, path := range d.unknown.of(d.state.desired.GroupVersionKind())[d.state.unknownChecked:] {
		if _, err := d.dropIfDefaulted(ctx, path); err != nil {
			return err
		}
		d.state.unknownChecked++
	}
	return nil
}

// learnUnknownFields drops the defaulted fields that a rejection names, and reports whether there were any.
func (d *delivery) learnUnknownFields(ctx context.Context, rejection error) bool {
	learned := false
	for _, path := range manifest.UnknownFields(rejection) {
		dropped, err := d.dropIfDefaulted(ctx, path)
		if err != nil {
			klog.FromContext(ctx).Info("Keeping a field that the member does not know", "object", d.key,
				"problem", manifest.Redact(err.Error(), d.state.rendered))
		}
		if dropped {
			d.unknown.add(d.state.desired.GroupVersionKind(), path)
			learned = true
		}
	}
	return learned
}

func (d *delivery) dropIfDefaulted(ctx context.Context, path []string) (bool, error) {
	smaller := manifest.Without(d.state.desired, path)
	if smaller == d.state.desired || d.Defaulted == nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, remote.RequestTimeout)
	defer cancel()
	defaulted, err := d.Defaulted(ctx, d.state.rendered, path)
	if err != nil {
		return false, fmt.Errorf("asking the hub whether it defaulted %v: %w", path, err)
	}
	if defaulted {
		d.state.desired = smaller
	}
	return defaulted, nil
}
