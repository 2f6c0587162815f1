package worksapi

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// getter is what works and works/status have in common.
type getter struct {
	rest.TableConvertor
	store *workstore.Store
	// since is when the hub started.
	since time.Time
}

func (getter) New() runtime.Object   { return &workv1alpha1.Work{} }
func (getter) Destroy()              {}
func (getter) NamespaceScoped() bool { return true }

func (g getter) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	_, work, err := g.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return sendable(work), nil
}

func (g getter) find(ctx context.Context, name string) (object.Key, *workv1alpha1.Work, error) {
	if err := g.available(); err != nil {
		return object.Key{}, nil, err
	}
	key, work := g.store.Get(request.NamespaceValue(ctx), name)
	if work == nil {
		return key, nil, apierrors.NewNotFound(resource, name)
	}
	return key, work, nil
}

// available keeps a reader from taking a Work that is not rendered yet for one that is not wanted.
func (g getter) available() error {
	if g.store.IsOpen() {
		return nil
	}
	err := apierrors.NewServiceUnavailable("the hub is still computing Works")
	// A start that takes long is that of a large fleet, whose retries would make it longer still.
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: int32(min(1+time.Since(g.since)/(10*time.Second), 3))}
	return err
}

// sendable returns a shallow copy, since encoding an object writes its kind, with the manifest as its member gets it.
func sendable(work *workv1alpha1.Work) *workv1alpha1.Work {
	sent := *work
	sent.Spec.Workload.Manifests = slices.Clone(work.Spec.Workload.Manifests)
	for i, manifest := range sent.Spec.Workload.Manifests {
		if shared, ok := manifest.Object.(*unstructured.Unstructured); ok {
			sent.Spec.Workload.Manifests[i].Object = plainManifest(object.WithWorkIdentity(shared, work).Object)
		}
	}
	return &sent
}

// plainManifest is encoded as the map that it is. An Unstructured is encoded apart, and then parsed again.
type plainManifest map[string]any

func (plainManifest) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (m plainManifest) DeepCopyObject() runtime.Object { return plainManifest(runtime.DeepCopyJSON(m)) }

// reader serves works.
type reader struct {
	getter
	names apiextensionsv1.CustomResourceDefinitionNames
	// Changes have a limiter of their own, so that they do not wait for a fleet that lists.
	listing, following, resuming limiter
	pace                         workstore.Pace
	fingerprints                 fingerprints
}

var _ interface {
	rest.Getter
	rest.Lister
	rest.Watcher
	rest.SingularNameProvider
	rest.ShortNamesProvider
	rest.CategoriesProvider
} = &reader{}

func newReader(store *workstore.Store, crd *apiextensionsv1.CustomResourceDefinition) (*reader, error) {
	columns, err := tableconvertor.New(crd.Spec.Versions[0].AdditionalPrinterColumns)
	if err != nil {
		return nil, err
	}
	return &reader{
		getter: getter{TableConvertor: columns, store: store, since: time.Now()}, names: crd.Spec.Names,
		listing: make(limiter, bulkAtOnce), following: make(limiter, bulkAtOnce), pace: workstore.NewPace(flushesPerSecond),
		resuming: make(limiter, resumesAtOnce),
	}, nil
}

func (r *reader) NewList() runtime.Object { return &workv1alpha1.WorkList{} }
func (r *reader) GetSingularName() string { return r.names.Singular }
func (r *reader) ShortNames() []string    { return r.names.ShortNames }
func (r *reader) Categories() []string    { return r.names.Categories }

// List answers in one page whatever the limit, as the API's conventions allow.
func (r *reader) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	if err := r.available(); err != nil {
		return nil, err
	}
	if options.Continue != "" {
		return nil, apierrors.NewBadRequest("Works are listed in one page, so there is nothing to continue")
	}
	asked, err := parseVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	all, version := r.store.List(request.NamespaceValue(ctx))
	if asked > version {
		return nil, storage.NewTooLargeResourceVersionError(asked, version, 0)
	}
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact && asked != version {
		return nil, expired(asked)
	}

	list := &workv1alpha1.WorkList{ListMeta: metav1.ListMeta{ResourceVersion: formatVersion(version)}}
	for _, work := range all {
		if selects(options, work) {
			list.Items = append(list.Items, *sendable(work))
		}
	}
	return list, nil
}

func selects(options *internalversion.ListOptions, work *workv1alpha1.Work) bool {
	byLabel, byField := options.LabelSelector, options.FieldSelector
	return work != nil &&
		(byLabel == nil || byLabel.Matches(labels.Set(work.Labels))) &&
		(byField == nil || byField.Empty() || byField.Matches(generic.ObjectMetaFieldsSet(&work.ObjectMeta, true)))
}

// parseVersion returns 0 for a request that will take any version.
func parseVersion(text string) (uint64, error) {
	version, err := storage.APIObjectVersioner{}.ParseResourceVersion(text)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", text))
	}
	return version, nil
}

func formatVersion(version uint64) string {
	return strconv.FormatUint(version, 10)
}

func expired(version uint64) *apierrors.StatusError {
	return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", version))
}
