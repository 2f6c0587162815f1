package pull

import (
	"context"
	"encoding/json"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

// maxUnnamedBytes holds the longest names, and keeps an Event about them short.
const maxUnnamedBytes = 2 << 10

func (h *hubClient) putUnnamed(ctx context.Context, found leftover.Copy) (known bool, err error) {
	body, err := json.Marshal(found)
	if err != nil {
		return false, err
	}
	answer, err := answerTo[recollection](ctx, h.onCluster("PUT", unnamedPath).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	return answer.Known, err
}

func (s *Server) takeUnnamed(r *http.Request, info *request.RequestInfo) (any, error) {
	if _, err := s.pulling(r.Context(), info.Name); err != nil {
		return nil, err
	}
	if !s.Works.IsOpen() {
		return nil, notYet()
	}
	encoded, err := readAtMost(r.Body, maxUnnamedBytes)
	if err != nil {
		return nil, err
	}
	var found leftover.Copy
	err = json.Unmarshal(encoded, &found)
	version := schema.FromAPIVersionAndKind(found.APIVersion, found.Kind).Version
	if err != nil || found.Kind == "" || found.Name == "" || len(validation.IsDNS1035Label(version)) > 0 {
		return nil, apierrors.NewBadRequest("a copy needs an apiVersion, a kind and a name")
	}
	known, err := s.Unnamed(r.Context(), info.Name, found)
	return recollection{Known: known}, err
}
