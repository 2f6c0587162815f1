package agentapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/endpoints/request"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

const maxPathDepth = 32

// onManifest gives a handler the manifest of the Work that the request names.
func onManifest(handle func(*Server, *http.Request, *unstructured.Unstructured) (any, error)) handler {
	return func(s *Server, r *http.Request, info *request.RequestInfo) (any, error) {
		if !s.Works.IsOpen() {
			return nil, errStarting
		}
		if _, work := s.Works.Get(info.Namespace, info.Name); work != nil && agent.ManifestOf(work) != nil {
			return handle(s, r, agent.ManifestOf(work))
		}
		return nil, apierrors.NewNotFound(workv1alpha1.GroupVersion.WithResource("works").GroupResource(), info.Name)
	}
}

func (s *Server) getRules(_ *http.Request, rendered *unstructured.Unstructured) (any, error) {
	return s.Kinds.Describe(rendered.GroupVersionKind()), nil
}

func (s *Server) getDefaulted(r *http.Request, rendered *unstructured.Unstructured) (any, error) {
	path := r.URL.Query()["path"]
	if len(path) == 0 || len(path) > maxPathDepth {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("give the parameter path for each of the field's 1 to %d levels", maxPathDepth))
	}
	// The hub does a dry run of the template without the field. That must stay the same object, and must reveal nothing
	// that the member's manifest leaves out.
	if slices.Contains([]string{"apiVersion", "kind", "metadata"}, path[0]) || manifest.Without(rendered, path) == rendered {
		return protocol.DefaultedResult{}, nil
	}
	defaulted, err := s.Defaulted(r.Context(), rendered, path)
	if err != nil {
		return nil, apierrors.NewInternalError(errors.New(manifest.Redact(err.Error(), rendered)))
	}
	return protocol.DefaultedResult{Defaulted: defaulted}, nil
}
