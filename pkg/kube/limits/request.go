package limits

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// maxAliasedBytes bounds a YAML body with its aliases expanded.
const maxAliasedBytes = 16 << 20

// CheckBody rejects a request body that would be too costly to decode. The API server reports any other error in it.
func CheckBody(mediaType string, body []byte) error {
	switch mediaType {
	case runtime.ContentTypeProtobuf:
		return checkProtobuf(body)
	case runtime.ContentTypeYAML, string(types.ApplyYAMLPatchType):
		if json.Valid(body) {
			break
		}
		size, err := AliasedSize(body, maxAliasedBytes)
		if size > maxAliasedBytes {
			return fmt.Errorf("its YAML aliases expand to more than %d MiB", maxAliasedBytes>>20)
		}
		if err == nil {
			body, err = yaml.YAMLToJSON(body)
		}
		if err != nil {
			return err
		}
	}
	if EncodedDepth(body) > MaxDepth {
		return ErrTooDeep
	}
	if mediaType == string(types.JSONPatchType) {
		return checkPatch(body)
	}
	return checkEncoded(body, nil)
}

// checkEncoded is checkQuantities for JSON text. It reads tokens, so that a repeated key hides nothing.
func checkEncoded(text []byte, path []string) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value func(path []string) (ok bool, err error)
	value = func(path []string) (bool, error) {
		token, unreadable := decoder.Token()
		switch token := token.(type) {
		case json.Number:
			return true, checkQuantities(string(token), path)
		case string:
			return true, checkQuantities(token, path)
		case json.Delim:
			for decoder.More() {
				step := anyStep
				if token == '{' {
					key, _ := decoder.Token()
					step, _ = key.(string)
				}
				if ok, err := value(append(path, step)); !ok || err != nil {
					return false, err
				}
			}
			_, unreadable = decoder.Token()
		}
		return unreadable == nil, nil
	}
	_, err := value(path)
	return err
}

// checkPatch checks a JSON patch, which could also copy or move any string of the object into a quantity field.
func checkPatch(body []byte) error {
	var operations []struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		From  string          `json:"from"`
		Value json.RawMessage `json:"value"`
	}
	if err := kjson.Unmarshal(body, &operations); err != nil {
		return fmt.Errorf("it is not a JSON patch: %w", err)
	}
	// No field on the way to a quantity has a character that a pointer would escape.
	steps := func(pointer string) []string { return strings.Split(pointer, "/")[1:] }
	for _, operation := range operations {
		path := steps(operation.Path)
		if err := checkEncoded(operation.Value, path); err != nil {
			return err
		}
		if operation.Op != "copy" && operation.Op != "move" {
			continue
		}
		for _, pattern := range quantityPaths() {
			if isPrefixOf(path, pattern) && !isQuantity(slices.Concat(steps(operation.From), pattern[len(path):])) {
				return fmt.Errorf("%.200q holds quantities, so it can be copied or moved only from a field of the same type", operation.Path)
			}
		}
	}
	return nil
}
