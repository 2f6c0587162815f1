package faults

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// brokenRule makes an agent take "unknown" for "not wanted": it forgets its Works when it has to list them again,
// and deletes a copy that has no Work. On a healthy fleet it does no harm.
var brokenRule = []struct{ file, old, replacement string }{
	{
		"pkg/members/agent/unnamed.go",
		`found, ours := a.leftoverOf(resource, live)`,
		`found, ours := a.leftoverOf(resource, live)
		if ours && a.Source.Get(key) == nil {
			_ = a.client.Object(resource, key).DeleteIf(ctx, metav1.Preconditions{}, metav1.DeletePropagationBackground)
		}`,
	},
	{"pkg/members/pull/source.go", `cache.NewReflectorWithOptions(`, `reflector := cache.NewReflectorWithOptions(`},
	{"pkg/members/pull/source.go", `.RunWithContext(ctx)`, `
		for ctx.Err() == nil {
			_ = reflector.ListAndWatchWithContext(ctx)
			_ = reflectorStore{s, ctx, func() {}}.Replace(nil, "")
			sleep(ctx, time.Second, nil)
		}`},
}

var _ = Describe("A fleet under faults", func() {
	It("loses no write and no data, deletes nothing wanted or foreign, repeats no work, keeps to quotas and leaves no orphan", Label("faults"), func() {
		violations, tried := runTrial(programs.Program("flotilla-agent"), *seed, *count)
		Expect(violations).To(BeEmpty(), "seed %d", *seed)
		if *count >= len(kinds()) {
			Expect([]int{tried.Handovers, tried.Acknowledged, tried.Deletions, tried.Forwarded, tried.Foreign, tried.QueuedPods}).To(HaveEach(BeNumerically(">", 0)), "%+v", tried)
		}
	})

	if *withBrokenRule {
		It("is caught when its agent has a broken deletion rule", Label("broken"), func() {
			violations, tried := runTrial(brokenAgent(), *seed, roundSize)
			Expect(tried.Faults).To(BeNumerically(">", 0), "the agent was to be right until something failed: %q", violations)
			Expect(violations).To(And(ContainElement(HavePrefix("wanted copy deleted")), HaveEach(ContainSubstring(pullMember))))
			AddReportEntry("Caught", strings.Join(violations, "\n"))
		})
	}
})

// brokenAgent builds the agent with patched files laid over the checkout, which stays as it is.
func brokenAgent() harness.Command {
	GinkgoHelper()
	dir, patched := harness.TempDir(), map[string]string{}
	for _, edit := range brokenRule {
		original, err := filepath.Abs(filepath.Join(root, edit.file))
		Expect(err).NotTo(HaveOccurred())
		source, err := os.ReadFile(cmp.Or(patched[original], original))
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Count(string(source), edit.old)).To(Equal(1), "%s no longer has %q once", edit.file, edit.old)
		patched[original] = filepath.Join(dir, filepath.Base(edit.file))
		Expect(os.WriteFile(patched[original], []byte(strings.Replace(string(source), edit.old, edit.replacement, 1)), 0o600)).To(Succeed())
	}
	overlay, err := json.Marshal(map[string]any{"Replace": patched})
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600)).To(Succeed())
	return programs.Variant(root, "flotilla-agent", "-overlay", filepath.Join(dir, "overlay.json"))
}
