package trainer

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	artifacts "github.com/flotilla-federation/flotilla/artifacts/crds"
	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
)

const (
	definitionRetry = 5 * time.Second
	requestTimeout  = 30 * time.Second
)

// definition is the CRD of a kind, as Flotilla ships it.
type definition struct {
	crds.Manifest
	description string
}

// readDefinitions returns the CRDs by name.
func readDefinitions() (map[string]definition, error) {
	manifests, err := crds.Read(artifacts.Training)
	if err != nil {
		return nil, err
	}
	all := map[string]definition{}
	for _, manifest := range manifests {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(manifest.YAML, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", manifest.Name, err)
		}
		all[manifest.Name] = definition{manifest, description(&crd)}
	}
	return all, nil
}

// description is that of the kind in the CRD's schema, or empty.
func description(crd *apiextensionsv1.CustomResourceDefinition) string {
	if schema, _ := apihelpers.GetSchemaForVersion(crd, kubeflowv1.GroupVersion.Version); schema != nil && schema.OpenAPIV3Schema != nil {
		return schema.OpenAPIV3Schema.Description
	}
	return ""
}

// serve keeps a kind's CRD installed, and runs its jobs for as long as the CRD is Flotilla's. Another's CRD is the
// sign of another operator, which knows nothing of the Lease.
func (t *trainer) serve(ctx context.Context, kind *training.Kind, manifest definition) {
	var running sync.WaitGroup
	defer running.Wait()
	changed := make(chan struct{}, 1)
	client := t.crds.ApiextensionsV1().CustomResourceDefinitions()
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, manifest.Name).String()}
	informer := newInformer(t, "the CRD "+manifest.Name, &apiextensionsv1.CustomResourceDefinition{}, client, named, nil, func(_, _ metav1.Object) {
		task.Notify(changed)
	})
	running.Go(func() { informer.RunWithContext(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return
	}

	var jobs *task.Task
	defer func() { jobs.Stop() }()
	upgraded := false
	for ctx.Err() == nil {
		crd, err := t.install(ctx, manifest, !upgraded)
		wait := repeatAfter
		if err == nil {
			upgraded = manifest.foreign(crd) == ""
		} else {
			t.fail(ctx, "install the CRD "+manifest.Name, err)
			wait = definitionRetry
			// The cache still tells whose it is.
			if cached, found, _ := informer.GetStore().GetByKey(manifest.Name); found {
				crd = cached.(*apiextensionsv1.CustomResourceDefinition)
			}
		}
		switch ours := crd != nil && manifest.foreign(crd) == "" && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established); {
		case ours && jobs == nil:
			jobs = task.Start(ctx, newController(t, kind).run)
		case !ours:
			jobs.Stop()
			jobs = nil
		}
		if crd != nil && manifest.foreign(crd) != "" {
			t.warn(ctx, ReasonStoodDown, fmt.Sprintf("The training controller leaves %ss to another operator, because the CRD %s %s.", kind.Name, crd.Name, manifest.foreign(crd)))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// install returns the cluster's CRD, which it creates if there is none. It never overwrites one that someone
// has just installed.
func (t *trainer) install(ctx context.Context, manifest definition, upgrade bool) (*apiextensionsv1.CustomResourceDefinition, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var crd *apiextensionsv1.CustomResourceDefinition
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		switch crd, err = t.crds.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, manifest.Name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
			crd, err = manifest.Create(ctx, t.crds)
		case err == nil && upgrade && manifest.foreign(crd) == "":
			crd, err = manifest.Upgrade(ctx, t.crds, crd.ResourceVersion)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return crd, nil
}

// foreign says why a CRD is someone else's, or nothing. One that is applied over Flotilla's keeps its label.
// Flotilla's own file, whoever applies it, keeps its description too.
func (d definition) foreign(crd *apiextensionsv1.CustomResourceDefinition) string {
	if !crds.InstalledByFlotilla(crd) {
		return "was installed by someone else"
	}
	if description(crd) == d.description {
		return ""
	}
	for _, entry := range crd.ManagedFields {
		if entry.Manager == crds.FieldManager || entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec json.RawMessage `json:"f:spec"`
		}
		if json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil && owned.Spec != nil {
			return fmt.Sprintf("has had its spec taken over by the field manager %q", entry.Manager)
		}
	}
	return ""
}
