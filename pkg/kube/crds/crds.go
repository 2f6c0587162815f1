package crds

import (
	"context"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// FieldManager applies the CRDs. It must not change, or a field that a later release drops would never be removed.
const FieldManager = "flotilla-control-plane"

// Manifest is one CRD as it is applied.
type Manifest struct {
	Name string
	YAML []byte
}

// Read returns the CRD in each YAML file of a folder.
func Read(folder fs.FS) ([]Manifest, error) {
	files, err := fs.Glob(folder, "*.yaml")
	if err != nil {
		return nil, err
	}
	manifests := make([]Manifest, len(files))
	for i, file := range files {
		content, err := fs.ReadFile(folder, file)
		if err != nil {
			return nil, err
		}
		var crd metav1.PartialObjectMetadata
		if err := yaml.Unmarshal(content, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		manifests[i] = Manifest{Name: crd.Name, YAML: content}
	}
	return manifests, nil
}

// Apply creates or upgrades the CRD.
func (m Manifest) Apply(ctx context.Context, client apiextensionsclient.Interface) (*apiextensionsv1.CustomResourceDefinition, error) {
	return m.apply(ctx, client, m.YAML, true)
}

// Create is Apply for a CRD that was not found. It fails with a conflict if someone has installed another since.
func (m Manifest) Create(ctx context.Context, client apiextensionsclient.Interface) (*apiextensionsv1.CustomResourceDefinition, error) {
	return m.apply(ctx, client, m.YAML, false)
}

// Upgrade is Apply for a CRD that was read at a version. It fails with a conflict if the CRD has changed since.
func (m Manifest) Upgrade(ctx context.Context, client apiextensionsclient.Interface, version string) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(m.YAML, crd); err != nil {
		return nil, err
	}
	crd.SetResourceVersion(version)
	content, err := crd.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return m.apply(ctx, client, content, true)
}

func (m Manifest) apply(ctx context.Context, client apiextensionsclient.Interface, content []byte, force bool) (*apiextensionsv1.CustomResourceDefinition, error) {
	return client.ApiextensionsV1().CustomResourceDefinitions().
		Patch(ctx, m.Name, types.ApplyPatchType, content, metav1.PatchOptions{FieldManager: FieldManager, Force: &force})
}

// InstalledByFlotilla reports whether the CRD of another project's kind was installed by Flotilla.
func InstalledByFlotilla(crd metav1.Object) bool {
	return crd.GetLabels()["app.kubernetes.io/managed-by"] == "flotilla"
}

// FindForeign returns the name of one of these CRDs that something else has installed, or "".
func FindForeign(ctx context.Context, client apiextensionsclient.Interface, manifests []Manifest) (string, error) {
	for _, m := range manifests {
		crd, err := client.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, m.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return "", err
		case !InstalledByFlotilla(crd):
			return m.Name, nil
		}
	}
	return "", nil
}
