package join

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

func TestANameOrAMemberJoinsOnce(t *testing.T) {
	cluster := func(name, id string) *clusterv1alpha1.Cluster {
		c, err := newCluster(&rest.Config{Host: "https://127.0.0.1"}, id, Options{Name: name, Namespace: "ns"})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	leaving := cluster("south", "2")
	leaving.DeletionTimestamp = &metav1.Time{}
	joined := []clusterv1alpha1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "by-hand"}}, *cluster("east", "1"), *leaving}
	for _, tc := range []struct{ name, id, want string }{
		{"west", "3", ""},
		{"east", "3", `the name "east" is already taken`},
		{"west", "1", `already joined as "east"`},
		{"east", "1", `already joined as "east"`},
		{"west", "2", `"south" is still being unjoined`},
		{"east-impersonator", "3", `ns/east-impersonator belongs to cluster "east"`},
	} {
		err := clash(cluster(tc.name, tc.id), joined)
		if (err != nil) != (tc.want != "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s with id %s: got %v, want %q", tc.name, tc.id, err, tc.want)
		}
	}
}

func TestNewClusterFollowsTheKubeconfig(t *testing.T) {
	config := &rest.Config{
		Host:            "127.0.0.1:6443",
		TLSClientConfig: rest.TLSClientConfig{Insecure: true},
		Proxy:           http.ProxyURL(&url.URL{Scheme: "socks5", Host: "127.0.0.1:1080"}),
	}
	cluster, err := newCluster(config, "1", Options{Name: "east", Namespace: "ns", Provider: "p", Region: "r", Zones: []string{"z"}})
	if err != nil {
		t.Fatal(err)
	}
	want := clusterv1alpha1.ClusterSpec{
		ID: "1", SyncMode: clusterv1alpha1.Push, APIEndpoint: "https://127.0.0.1:6443",
		SecretRef:                   &clusterv1alpha1.SecretReference{Namespace: "ns", Name: "east"},
		ImpersonatorSecretRef:       &clusterv1alpha1.SecretReference{Namespace: "ns", Name: "east-impersonator"},
		InsecureSkipTLSVerification: true, ProxyURL: "socks5://127.0.0.1:1080",
		Provider: "p", Region: "r", Zones: []string{"z"},
	}
	if diff := cmp.Diff(want, cluster.Spec); diff != "" {
		t.Error(diff)
	}
}

func TestCopiesThatACleanRemovalKeepsAreListedApart(t *testing.T) {
	work := func(manifest string, preserve bool) workv1alpha1.Work {
		var w workv1alpha1.Work
		w.Spec.PreserveResourcesOnDeletion = &preserve
		w.Spec.Workload.Manifests = make([]workv1alpha1.Manifest, 1)
		w.Spec.Workload.Manifests[0].Raw = []byte(manifest)
		return w
	}
	got, err := copiesIn([]workv1alpha1.Work{
		work(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`, false),
		work(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"namespace":"shop","name":"web"}}`, false),
		work(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"kept"}}`, true),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := copyList{
		all:  []string{"ConfigMap shop/kept", "Deployment.apps shop/web", "Namespace shop"},
		kept: []string{"ConfigMap shop/kept", "Namespace shop"},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(copyList{})); diff != "" {
		t.Error(diff)
	}
}
