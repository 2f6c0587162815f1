package logs

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
)

const ownPackages = "github.com/flotilla-federation/flotilla/"

// loggingPackages are the stack frames between the code that logs a line and the writer.
var loggingPackages = []string{"k8s.io/klog/", "github.com/go-logr/", "sigs.k8s.io/controller-runtime/pkg/log."}

// falseAlarms are errors that Kubernetes logs during a healthy start.
var falseAlarms = []string{
	"The manifest file is empty, ignoring",
	"Found stale data, removed previous endpoints on kubernetes service",
	`"Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found"`,
}

// SetUp sends logs to standard error. Kubernetes has no level below its
// hundreds of start-up lines, so verbosity 0 filters them. ctx ends at shutdown.
func SetUp(ctx context.Context, verbosity uint8) error {
	controllerlog.SetLogger(klog.Background())
	settings := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(settings)
	if verbosity > 0 {
		return settings.Set("v", strconv.Itoa(int(verbosity)))
	}
	klog.LogToStderr(false)
	klog.SetOutput(quietWriter{out: os.Stderr, stopping: func() bool { return ctx.Err() != nil }})
	return errors.Join(settings.Set("one_output", "true"), settings.Set("stderrthreshold", "FATAL"))
}

// quietWriter passes on the log lines that an operator should read.
type quietWriter struct {
	out      io.Writer
	stopping func() bool
}

func (w quietWriter) Write(line []byte) (int, error) {
	if worthReading(string(line), logAuthor(), w.stopping()) {
		return w.out.Write(line)
	}
	return len(line), nil
}

// worthReading keeps all of Flotilla's own lines, and the errors of libraries
// until a shutdown makes each of them report its cancelled requests.
func worthReading(line, author string, stopping bool) bool {
	switch {
	case strings.HasPrefix(line, "F"):
		// klog has written it to standard error itself.
		return false
	case strings.HasPrefix(author, ownPackages):
		return true
	}
	mentions := func(text string) bool { return strings.Contains(line, text) }
	return strings.HasPrefix(line, "E") && !stopping && !slices.ContainsFunc(falseAlarms, mentions)
}

// logAuthor returns the function that logged the line being written. klog's header has only its file's base name.
func logAuthor() string {
	var callers [16]uintptr
	const ownFrames = 3 // runtime.Callers, logAuthor and Write
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers[:])])
	for {
		frame, more := frames.Next()
		logging := func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }
		if !more || !slices.ContainsFunc(loggingPackages, logging) {
			return frame.Function
		}
	}
}
