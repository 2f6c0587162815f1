// Package docs tests the manual: its links resolve, a hub accepts its manifests, and its walkthroughs print what they show.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const checkout = "../.."

// page is a Markdown file, with its fenced code apart from its prose.
type page struct {
	path   string
	prose  string
	blocks []block
}

type block struct {
	language, text string
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")

// readPage takes a path from the root of the checkout.
func readPage(path string) (page, error) {
	content, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		return page{}, err
	}
	p := page{path: path, prose: fence.ReplaceAllString(string(content), "")}
	for _, match := range fence.FindAllStringSubmatch(string(content), -1) {
		indent := regexp.MustCompile("(?m)^" + match[1])
		p.blocks = append(p.blocks, block{language: match[2], text: indent.ReplaceAllString(match[3], "")})
	}
	return p, nil
}

// readPages returns the README, the changelog and every page under docs/.
func readPages() ([]page, error) {
	var pages []page
	for _, root := range []string{"README.md", "CHANGELOG.md", "docs"} {
		err := fs.WalkDir(os.DirFS(checkout), root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".md") {
				return err
			}
			p, err := readPage(path)
			pages = append(pages, p)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return pages, nil
}
