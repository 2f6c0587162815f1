package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

// bulkSpecField is the one field of a spec that grows with the fleet.
const bulkSpecField = "clusters"

// bulkCodec reads the status and spec.clusters of a stored object as they are. Kubernetes walks what it reads along
// the schema seven times. That changes nothing in fields which it pruned when it wrote them, and which have no defaults.
type bulkCodec struct {
	runtime.Codec
	pool *intern.Pool
}

type fields = map[string]json.RawMessage

func (c bulkCodec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var stored struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Metadata   json.RawMessage `json:"metadata"`
		Spec       fields          `json:"spec,omitzero"`
		Status     fields          `json:"status,omitzero"`
	}
	// A feature gate has Kubernetes store CBOR.
	if json.Unmarshal(data, &stored) != nil || stored.Status == nil {
		return c.Codec.Decode(data, defaults, into)
	}
	bulk := map[string]fields{"status": stored.Status}
	if clusters, found := stored.Spec[bulkSpecField]; found {
		bulk["spec"] = fields{bulkSpecField: clusters}
		delete(stored.Spec, bulkSpecField)
	}
	stored.Status = nil
	rest, err := json.Marshal(&stored)
	if err != nil {
		return nil, nil, err
	}
	obj, kind, err := c.Codec.Decode(rest, defaults, into)
	if err != nil {
		return nil, nil, err
	}
	content := obj.(*unstructured.Unstructured).Object
	for name, encoded := range bulk {
		// What has been decoded so far may be shared.
		decoded, _ := content[name].(map[string]any)
		section := make(map[string]any, len(decoded)+len(encoded))
		maps.Copy(section, decoded)
		for field, value := range encoded {
			if section[field], err = c.decodeField(value, isWatched(into)); err != nil {
				return nil, nil, fmt.Errorf("%s.%s: %w", name, field, err)
			}
		}
		content[name] = section
	}
	return obj, kind, nil
}

func (c bulkCodec) decodeField(encoded []byte, shared bool) (value any, err error) {
	if shared {
		return c.pool.Decode(encoded)
	}
	err = utiljson.Unmarshal(encoded, &value)
	return value, err
}
