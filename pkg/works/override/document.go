package override

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// The parsers' own errors quote the text.
var (
	errNotJSON = errors.New("it does not hold valid JSON")
	errNotYAML = errors.New("it does not hold valid YAML")
)

// removedFunc is told of each value that a patch removes from a document. It may be nil.
type removedFunc func(path string, value any)

// patchJSON returns the patched text as compact JSON. Numbers keep their digits.
func patchJSON(text string, patches []policyv1alpha1.DocumentPatch, left *allowance, removed removedFunc) (string, error) {
	document, err := patchDocument(text, patches, left, removed)
	if err != nil {
		return "", err
	}
	return encode(document)
}

func patchDocument(text string, patches []policyv1alpha1.DocumentPatch, left *allowance, removed removedFunc) (any, error) {
	var document any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&document) != nil {
		return nil, errNotJSON
	}
	for _, p := range patches {
		value, err := decode(p.Value)
		if err == nil {
			// A patch copies the maps and lists on its path, which costs far less than parsing them.
			err = left.spend(len(p.Value.Raw) + len(text)/32)
		}
		if err != nil {
			return nil, err
		}
		if removed != nil && p.Operator == policyv1alpha1.OperatorRemove {
			gone, _ := get(document, p.SubPath)
			removed(p.SubPath, gone)
		}
		if document, err = patch(document, p.Operator, p.SubPath, value); err != nil {
			return nil, err
		}
	}
	return document, nil
}

func encode(document any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(document) != nil {
		return "", errNotJSON
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// patchYAML returns the patched text with sorted keys and no comments.
func patchYAML(text string, patches []policyv1alpha1.DocumentPatch, left *allowance, removed removedFunc) (string, error) {
	text, err := onlyDocument(text, left)
	if err != nil {
		return "", err
	}
	document, err := patchDocument(text, patches, left, removed)
	if err != nil {
		return "", err
	}
	if err := left.spend(indentation(document, 0)); err != nil {
		return "", err
	}
	if text, err = encode(document); err != nil {
		return "", err
	}
	out, err := yaml.JSONToYAML([]byte(text))
	if err != nil {
		return "", errNotYAML
	}
	return string(out), nil
}

// onlyDocument converts YAML to JSON. The converter alone would drop all documents but the first.
func onlyDocument(text string, left *allowance) (string, error) {
	const empty = "null"
	found, reader := empty, utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err == nil {
			if err := left.spendOnAliases(document); err != nil {
				return "", err
			}
			document, err = yaml.YAMLToJSON(document)
		}
		switch {
		case err != nil:
			return "", errNotYAML
		case string(document) == empty:
		case found != empty:
			return "", errors.New("it holds several YAML documents")
		default:
			found = string(document)
		}
	}
}
