package conversion

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

// Host is in the URL of the webhook, which stored CRDs hold. It is never looked up, and could not be.
const Host = "queue-conversion.flotilla.invalid"

// Declare adds the webhook to the queue's CRDs among these. controller-gen has no marker for that.
func Declare(manifests []crds.Manifest) ([]crds.Manifest, error) {
	webhook := apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new("https://" + Host)},
			ConversionReviewVersions: []string{apiextensionsv1.SchemeGroupVersion.Version},
		},
	}
	declared := make([]crds.Manifest, len(manifests))
	for i, m := range manifests {
		if _, group, _ := strings.Cut(m.Name, "."); group == kueue.GroupVersion.Group {
			var crd fields
			err := yaml.Unmarshal(m.YAML, &crd)
			if err == nil {
				err = crd.edit("spec", func(spec fields) error { return spec.set("conversion", webhook) })
			}
			if err == nil {
				m.YAML, err = json.Marshal(crd)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", m.Name, err)
			}
		}
		declared[i] = m
	}
	return declared, nil
}

// Webhook answers the API server's ConversionReviews.
type Webhook struct{}

// review is a ConversionReview whose objects are split into their fields as it is read.
type review struct {
	metav1.TypeMeta `json:",inline"`

	Request  *request  `json:"request,omitempty"`
	Response *response `json:"response,omitempty"`
}

type request struct {
	UID     types.UID `json:"uid"`
	Version string    `json:"desiredAPIVersion"`
	Objects []fields  `json:"objects"`
}

type response struct {
	UID     types.UID     `json:"uid"`
	Objects []fields      `json:"convertedObjects"`
	Result  metav1.Status `json:"result"`
}

// RoundTrip implements http.RoundTripper.
func (Webhook) RoundTrip(r *http.Request) (*http.Response, error) {
	defer func() { _ = r.Body.Close() }()
	asked := review{Request: &request{}}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		return nil, err
	}
	body, err := json.Marshal(review{TypeMeta: asked.TypeMeta, Response: asked.Request.answer()})
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       r,
	}, nil
}

func (r *request) answer() *response {
	for _, obj := range r.Objects {
		// The server takes only labels and annotations from the answer's metadata, so this need not be decoded again.
		err := obj.edit("metadata", drop("managedFields"))
		if err == nil {
			err = convert(obj, r.Version)
		}
		if err != nil {
			return &response{UID: r.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}}
		}
	}
	return &response{UID: r.UID, Objects: r.Objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
}
