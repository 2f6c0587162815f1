package worksapi

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/request/anonymous"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/discovery"
	clientrest "k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const m1 = "karmada-es-m1"

type hub struct {
	*clientrest.RESTClient
	t      *testing.T
	store  *workstore.Store
	config *clientrest.Config
}

func startClosed(t *testing.T) *hub {
	t.Helper()
	store := workstore.NewStore()
	store.Begin(7)
	base := genericapiserver.NewConfig(serializer.NewCodecFactory(scheme))
	base.ExternalAddress = "127.0.0.1:443"
	base.LoopbackClientConfig = &clientrest.Config{}
	base.EffectiveVersion = compatibility.DefaultBuildEffectiveVersion()
	base.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	base.Authentication.Authenticator = anonymous.NewAuthenticator(nil)
	server, err := NewServer(store, base, genericapiserver.NewEmptyDelegate())
	must(t, err)
	listener := httptest.NewServer(server.Handler)
	t.Cleanup(listener.Close)

	config := &clientrest.Config{Host: listener.URL, APIPath: "/apis", QPS: -1}
	config.GroupVersion = &workv1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := clientrest.RESTClientFor(config)
	must(t, err)
	return &hub{RESTClient: client, t: t, store: store, config: config}
}

func start(t *testing.T) *hub {
	t.Helper()
	h := startClosed(t)
	h.store.Open()
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h *hub) publish(name, tier string, clusters ...string) {
	manifest := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	var rendered []*workv1alpha1.Work
	for _, cluster := range clusters {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{
			Namespace: "karmada-es-" + cluster, Name: name, UID: types.UID(name + cluster), Labels: map[string]string{"tier": tier},
		}}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: manifest}}}
		rendered = append(rendered, work)
	}
	h.store.Publish(object.Key{Kind: "ConfigMap", Name: name}, rendered)
}

func (h *hub) works(namespace string, params ...string) *clientrest.Request {
	req := h.Get().Namespace(namespace).Resource("works").MaxRetries(0)
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		req = req.Param(name, value)
	}
	return req
}

func TestWorksAreUnavailableUntilOpen(t *testing.T) {
	h := startClosed(t)
	h.publish("a", "web", "m1")
	for _, req := range []*clientrest.Request{h.works(m1), h.works(m1).Name("a"), h.works(m1).Name("absent"), h.works(m1, "watch=true")} {
		if err := req.Do(t.Context()).Error(); !apierrors.IsServiceUnavailable(err) {
			t.Errorf("%s: %v", req.URL(), err)
		}
	}
}

func TestAnAgentsWatchWaitsUntilOpen(t *testing.T) {
	h := startClosed(t)
	h.publish("a", "web", "m1")
	time.AfterFunc(100*time.Millisecond, func() {
		h.publish("b", "web", "m1")
		h.store.Open()
	})
	w, err := h.works(m1, "watch=true", workstore.OmitReportsParameter+"=7").Watch(t.Context())
	must(t, err)
	defer w.Stop()
	if !h.store.IsOpen() {
		t.Fatal("the watch began before the Works were rendered")
	}
	for _, want := range []string{"ADDED a@1", "ADDED b@2"} {
		if got := describe(<-w.ResultChan(), 7<<32); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestAListHeedsSelectorsAndVersions(t *testing.T) {
	h := start(t)
	h.publish("b", "db", "m2", "m1")
	h.publish("a", "web", "m1")
	for want, req := range map[string]*clientrest.Request{
		"m1/a m1/b m2/b": h.works("", "limit=1", "resourceVersion=5"),
		"m1/a m1/b":      h.works(m1),
		"m1/a":           h.works("", "labelSelector=tier=web"),
		"m1/b m2/b":      h.works("", "fieldSelector=metadata.name=b"),
		"m2/b":           h.works("", "fieldSelector=metadata.namespace!="+m1),
		"":               h.works("other"),
	} {
		var list workv1alpha1.WorkList
		must(t, req.Do(t.Context()).Into(&list))
		var got []string
		for _, work := range list.Items {
			got = append(got, workstore.ClusterOf(&work)+"/"+work.Name)
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s: %s", req.URL(), diff)
		}
	}
	for req, want := range map[*clientrest.Request]metav1.StatusReason{
		h.works(m1).Name("absent"):                                         metav1.StatusReasonNotFound,
		h.works(m1, "fieldSelector=spec.x=1"):                              metav1.StatusReasonBadRequest,
		h.works(m1, "resourceVersion=soon"):                                metav1.StatusReasonBadRequest,
		h.works(m1, "continue=x"):                                          metav1.StatusReasonBadRequest,
		h.works(m1, "resourceVersion=5", "resourceVersionMatch=Exact"):     metav1.StatusReasonExpired,
		h.works(m1, "resourceVersion="+formatVersion(h.store.Version()+1)): metav1.StatusReasonTimeout,
	} {
		if err := req.Do(t.Context()).Error(); apierrors.ReasonForError(err) != want {
			t.Errorf("%s: got %v, want %s", req.URL(), err, want)
		}
	}
}

func TestWorksHaveTheCRDsColumns(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1")
	body, err := h.works(m1).SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(t.Context())
	must(t, err)
	var table metav1.Table
	must(t, json.Unmarshal(body, &table))
	if diff := cmp.Diff([]any{"a", "ConfigMap", nil}, table.Rows[0].Cells[:3]); diff != "" {
		t.Error(diff)
	}
}

func TestOtherWritesAreRejected(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1")
	for _, req := range []*clientrest.Request{h.Post(), h.Delete(), h.Put().Name("a"), h.Patch(types.MergePatchType).Name("a"), h.Delete().Name("a")} {
		err := req.Namespace(m1).Resource("works").Body([]byte("{}")).Do(t.Context()).Error()
		if !apierrors.IsMethodNotSupported(err) || !strings.Contains(err.Error(), "the hub computes them") {
			t.Errorf("%s: %v", req.URL(), err)
		}
	}
}

func TestDiscoveryListsOnlyTheServedVerbs(t *testing.T) {
	client := discovery.NewDiscoveryClientForConfigOrDie(start(t).config)
	list, err := client.ServerResourcesForGroupVersion(workv1alpha1.GroupVersion.String())
	must(t, err)
	want := []metav1.APIResource{
		{Name: "works", SingularName: "work", Namespaced: true, Kind: "Work", Verbs: []string{"get", "list", "watch"},
			ShortNames: []string{"wk"}, Categories: []string{"karmada-io"}},
		{Name: "works/status", Namespaced: true, Kind: "Work", Verbs: []string{"get", "patch", "update"}},
	}
	if diff := cmp.Diff(want, list.APIResources); diff != "" {
		t.Error(diff)
	}

	paths, err := client.OpenAPIV3().Paths()
	must(t, err)
	document, err := paths["apis/work.karmada.io/v1alpha1"].Schema(runtime.ContentTypeJSON)
	must(t, err)
	if text := string(document); !strings.Contains(text, "suspendDispatching") || strings.Contains(text, `"delete":`) {
		t.Error("the OpenAPI document must describe the fields of a Work, and offer no delete")
	}
}

func TestOnlyTheStatusCanBeWritten(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1")
	_, stored := h.store.Get(m1, "a")
	pristine := stored.DeepCopy()
	reports := 0
	h.store.OnReport(func(object.Key, *workv1alpha1.Work, *workv1alpha1.Work) { reports++ })
	put := func(edit func(*workv1alpha1.Work)) *clientrest.Request {
		work := stored.DeepCopy()
		edit(work)
		return h.Put().Body(work)
	}
	merge := func(patch string) *clientrest.Request { return h.Patch(types.MergePatchType).Body([]byte(patch)) }
	apply := h.Patch(types.ApplyPatchType).Param("fieldManager", "agent").Param("force", "true").
		Body([]byte(`{"apiVersion":"work.karmada.io/v1alpha1","kind":"Work","metadata":{"name":"a"},"status":{"withdrawn":"3"}}`))

	for _, step := range []struct {
		name   string
		req    *clientrest.Request
		reason metav1.StatusReason
		want   string
	}{
		{"another UID", put(func(w *workv1alpha1.Work) { w.UID, w.Status.Withdrawn = "other", "x" }), metav1.StatusReasonConflict, ""},
		{"update", put(func(w *workv1alpha1.Work) { w.Labels, w.Status.Withdrawn = nil, "1" }), "", "1"},
		{"stale update", put(func(w *workv1alpha1.Work) { w.Status.Withdrawn = "x" }), metav1.StatusReasonConflict, "1"},
		{"stale patch", merge(`{"metadata":{"resourceVersion":"5"},"status":{"withdrawn":"x"}}`), metav1.StatusReasonConflict, "1"},
		{"patch", merge(`{"spec":null,"status":{"withdrawn":"2"}}`), "", "2"},
		{"the same again", merge(`{"status":{"withdrawn":"2"}}`), "", "2"},
		{"dry run", merge(`{"status":{"withdrawn":"x"}}`).Param("dryRun", "All"), "", "2"},
		{"bad health", merge(`{"status":{"manifestStatuses":[{"health":"Fine"}]}}`), metav1.StatusReasonInvalid, "2"},
		{"bad status", merge(`{"status":{"manifestStatuses":[{"status":7}]}}`), metav1.StatusReasonInvalid, "2"},
		{"apply", apply, "", "3"},
	} {
		err := step.req.Namespace(m1).Resource("works").Name("a").SubResource("status").Do(t.Context()).Error()
		if apierrors.ReasonForError(err) != step.reason || (err == nil) != (step.reason == "") {
			t.Errorf("%s: got %v, want reason %q", step.name, err, step.reason)
		}
		_, got := h.store.Get(m1, "a")
		want := pristine.DeepCopy()
		want.ResourceVersion, want.Status.Withdrawn = got.ResourceVersion, step.want
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", step.name, diff)
		}
	}
	if diff := cmp.Diff(pristine, stored); diff != "" || reports != 3 {
		t.Errorf("%d reports, want 3; changes to the first stored Work: %s", reports, diff)
	}
}
