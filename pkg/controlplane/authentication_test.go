package controlplane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAuthenticationFile(t *testing.T) {
	const head = "apiVersion: apiserver.config.k8s.io/v1beta1\nkind: AuthenticationConfiguration\n"
	for source, want := range map[string]string{
		head:                                 "path: " + clusterInfoPath,
		head + "anonymous: {enabled: false}": "anonymous:\n  enabled: false\n",
		head + "jwts: []":                    `unknown field "jwts"`,
		"":                                   "is not an AuthenticationConfiguration",
	} {
		dir := t.TempDir()
		a := authentication{source: filepath.Join(dir, "source"), target: filepath.Join(dir, "target")}
		if err := os.WriteFile(a.source, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		err := a.write()
		content, _ := os.ReadFile(a.target)
		got := string(content)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
