package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/scheme"
)

// ask posts a question to one of the hub's review resources, and decodes the answer.
func (h *hub) ask(ctx context.Context, resource string, question, answer any) error {
	config, err := h.config()
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	api, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return err
	}
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	result := api.Post().AbsPath(reviewv1alpha1.Path(resource)).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx)
	if status, ok := errors.AsType[*apierrors.StatusError](result.Error()); ok && apierrors.IsNotFound(status) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == "" {
		return fmt.Errorf("the server does not serve %s: it is no Flotilla hub, or an older one", reviewv1alpha1.GroupVersion)
	} else if result.Error() != nil {
		return result.Error()
	}
	// Its error has been seen above.
	body, _ = result.Raw()
	return kjson.Unmarshal(body, answer)
}
