package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// target is where a relative link leads. Its path is from the root of the checkout.
type target struct {
	path, anchor string
}

func (p page) targets() []target {
	var targets []target
	for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
		path, anchor, _ := strings.Cut(match[1], "#")
		switch {
		case path == "":
			targets = append(targets, target{p.path, anchor})
		case !strings.Contains(path, "://"):
			targets = append(targets, target{filepath.Join(filepath.Dir(p.path), path), anchor})
		}
	}
	return targets
}

// anchors names the headings as GitHub does.
func (p page) anchors() []string {
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		title := strings.ToLower(link.ReplaceAllString(match[1], ""))
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-"))
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	g := NewWithT(t)
	pages, err := readPages()
	g.Expect(err).NotTo(HaveOccurred())
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for _, to := range p.targets() {
			if _, err := os.Stat(filepath.Join(checkout, to.path)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, to.path)
			} else if to.anchor != "" && !slices.Contains(anchors[to.path], to.anchor) {
				t.Errorf("%s links to %s, which has no heading #%s", p.path, to.path, to.anchor)
			}
		}
	}
}

func TestIndexLinksToEveryPage(t *testing.T) {
	g := NewWithT(t)
	index, err := readPage("docs/README.md")
	g.Expect(err).NotTo(HaveOccurred())
	pages, err := readPages()
	g.Expect(err).NotTo(HaveOccurred())
	for _, p := range pages {
		if strings.HasPrefix(p.path, "docs/") && p.path != index.path && !slices.Contains(index.targets(), target{path: p.path}) {
			t.Errorf("%s does not link to %s", index.path, p.path)
		}
	}
}
