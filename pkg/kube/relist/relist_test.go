package relist

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

func TestOnlyAnUnbrokenWatchIsResumed(t *testing.T) {
	// Each watch asks for a timeout of five minutes.
	for steps, resumes := range map[string]bool{
		"list":                     true,
		"list watch 5m":            true,
		"stream 5m1s":              true,
		"stream 5m watch 5m":       true,
		"stream 1m list":           true,
		"list watch 4m59s":         false,
		"stream 1m":                false,
		"stream 1h":                false,
		"stream 5m down watch":     false,
		"stream 1m down list":      false,
		"stream 1m down stream 5m": false,
	} {
		now, failure := time.Now(), error(nil)
		h := &history{now: func() time.Time { return now }, source: &cache.ListWatch{
			ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
				if options.ResourceVersion != "" {
					t.Errorf("%s: a list asks for version %s", steps, options.ResourceVersion)
				}
				return nil, failure
			},
			WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
				if options.SendInitialEvents != nil && options.ResourceVersion != "" {
					t.Errorf("%s: a streamed list asks for version %s", steps, options.ResourceVersion)
				}
				return nil, failure
			},
		}}
		resume := metav1.ListOptions{ResourceVersion: "7", TimeoutSeconds: new(int64(300))}
		for step := range strings.FieldsSeq(steps) {
			options := resume
			switch step {
			case "down":
				failure = errors.New("connection refused")
			case "list":
				_, _ = h.list(t.Context(), options)
			case "stream":
				options.SendInitialEvents = new(true)
				fallthrough
			case "watch":
				_, _ = h.watch(t.Context(), options)
			default:
				passed, err := time.ParseDuration(step)
				if err != nil {
					t.Fatal(err)
				}
				now = now.Add(passed)
			}
		}
		failure = nil
		if _, err := h.watch(t.Context(), resume); (err == nil) != resumes || err != nil && !apierrors.IsResourceExpired(err) {
			t.Errorf("%s: got %v, want resuming to be %t", steps, err, resumes)
		}
	}
}
