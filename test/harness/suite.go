package harness

import (
	"context"
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// suiteContext is the context of the requests that the harness makes for a spec.
var suiteContext context.Context

// Every suite is in a folder of test/.
var checkout, _ = filepath.Abs(filepath.Join("..", ".."))

// Path returns the absolute path of a file in the checkout, since programs run outside it.
func Path(elements ...string) string { return filepath.Join(checkout, filepath.Join(elements...)) }

// Example returns the Path of a file in artifacts/examples.
func Example(name string) string { return Path("artifacts", "examples", name) }

// RunSuite runs a package's specs.
func RunSuite(t *testing.T, name string) {
	suiteContext = t.Context()
	log.SetLogger(ginkgo.GinkgoLogr)
	gomega.RegisterFailHandler(ginkgo.Fail)
	gomega.SetDefaultEventuallyTimeout(time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	gomega.SetDefaultConsistentlyDuration(time.Second)
	gomega.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	// A run can be repeated in the same order. -ginkgo.seed chooses another.
	config, reporter := ginkgo.GinkgoConfiguration()
	config.RandomSeed = 1798209467
	flag.Visit(func(given *flag.Flag) {
		if given.Name == "ginkgo.seed" {
			config, _ = ginkgo.GinkgoConfiguration()
		}
	})
	ginkgo.RunSpecs(t, name, config, reporter)
}

// ReportLog adds the end of a program's log to the report of the running spec.
func ReportLog(program, text string) {
	lines := strings.Split(text, "\n")
	ginkgo.AddReportEntry("The end of the log of "+program, strings.Join(lines[max(0, len(lines)-40):], "\n"))
}
