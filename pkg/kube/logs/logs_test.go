package logs

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

func TestWorthReading(t *testing.T) {
	const own, library = ownPackages + "cmd/flotilla/hub.Run", "k8s.io/apiserver/pkg/server.Run"
	for _, tc := range []struct {
		line, author   string
		stopping, want bool
	}{
		{line: "I0101 Ready", author: own, want: true},
		{line: "E0101 Failed", author: own, stopping: true, want: true},
		{line: "I0101 Starting controller", author: library},
		{line: "W0101 Skipping API", author: library},
		{line: "E0101 Failed to watch", author: library, want: true},
		{line: "E0101 Failed to watch", author: library, stopping: true},
		{line: "E0101 The manifest file is empty, ignoring.", author: library},
	} {
		if got := worthReading(tc.line, tc.author, tc.stopping); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}

func TestAuthorIsFoundThroughKlog(t *testing.T) {
	defer klog.CaptureState().Restore()
	if err := SetUp(context.Background(), 0); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	klog.SetOutput(quietWriter{out: &out, stopping: func() bool { return false }})

	klog.InfoS("ours, plain")
	klog.Background().WithName("test").Info("ours, contextual")
	rest.WarningLogger{}.HandleWarningHeader(299, "", "theirs")

	if got := out.String(); strings.Count(got, "ours") != 2 || strings.Contains(got, "theirs") {
		t.Errorf("want our two lines once each and no other, got:\n%s", got)
	}
}
