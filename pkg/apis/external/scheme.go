package external

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	public "github.com/flotilla-federation/flotilla/pkg/apis"
	autoscalingv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1"
	autoscalingv1beta1 "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	kueuev1beta1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// NewScheme returns a scheme with Kubernetes' kinds and all that a hub adds.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		public.AddToScheme,
		kueue.AddToScheme,
		kueuev1beta1.AddToScheme,
		autoscalingv1beta1.AddToScheme,
		autoscalingv1.AddToScheme,
		kubeflowv1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}
