package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestHelpNamesThisProgram(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for line := range strings.Lines(cmd.Long + "\n" + cmd.UsageString()) {
			if strings.Contains(line, "kubectl ") {
				t.Errorf("the help of %q says: %s", cmd.CommandPath(), line)
			}
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(NewCommand(genericiooptions.NewTestIOStreamsDiscard()))
}

func TestMemberContext(t *testing.T) {
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.CurrentContext = "current"
	for _, name := range []string{"current", "east", "west"} {
		kubeconfig.Clusters[name] = &clientcmdapi.Cluster{Server: "https://127.0.0.1/" + name}
		kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: name}
	}
	data, err := clientcmd.Write(*kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ flag, preferred, want string }{
		{"", "", "/current"},
		{"", "east", "/east"},
		{"", "north", "/current"},
		{"west", "east", "/west"},
		{"north", "east", `no context "north"`},
	} {
		var got string
		if config, err := (memberFlags{path, tc.flag}).config(tc.preferred); err != nil {
			got = err.Error()
		} else {
			got = config.Host
		}
		if !strings.HasSuffix(got, tc.want) {
			t.Errorf("--cluster-context=%q for cluster %q gives %q, want %q", tc.flag, tc.preferred, got, tc.want)
		}
	}
}
