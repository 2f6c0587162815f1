package override

import (
	"cmp"
	"regexp"
	"strings"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var (
	tagPattern    = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	digestPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*([-_+.][A-Za-z][A-Za-z0-9]*)*:[0-9a-fA-F]{32,}$`)
)

// IsTagOrDigest reports whether the Tag component of an image can take a value.
func IsTagOrDigest(value string) bool {
	return tagPattern.MatchString(value) || digestPattern.MatchString(value)
}

// image is a reference as it was written: no registry or tag is inferred.
type image struct {
	registry, repository, tag, digest string
}

func parseImage(reference string) image {
	var i image
	reference, i.digest, _ = strings.Cut(reference, "@")
	if first, rest, found := strings.Cut(reference, "/"); found && (strings.ContainsAny(first, ".:") || first == "localhost") {
		i.registry, reference = first, rest
	}
	i.repository, i.tag, _ = strings.Cut(reference, ":")
	return i
}

func (i image) with(o policyv1alpha1.ImageOverrider) image {
	change := func(part string) string {
		switch o.Operator {
		case policyv1alpha1.OperatorAdd:
			return part + o.Value
		case policyv1alpha1.OperatorRemove:
			return ""
		default:
			return o.Value
		}
	}
	switch o.Component {
	case policyv1alpha1.ImageRegistry:
		i.registry = change(i.registry)
	case policyv1alpha1.ImageRepository:
		i.repository = change(i.repository)
	case policyv1alpha1.ImageTag:
		// A digest that stayed would beat the new tag.
		switch value := change(cmp.Or(i.tag, i.digest)); {
		case o.Operator == policyv1alpha1.OperatorRemove, tagPattern.MatchString(value):
			i.tag, i.digest = value, ""
		case digestPattern.MatchString(value):
			i.tag, i.digest = "", value
		}
	}
	return i
}

func (i image) String() string {
	reference := i.repository
	if i.registry != "" {
		reference = i.registry + "/" + reference
	}
	if i.tag != "" {
		reference += ":" + i.tag
	}
	if i.digest != "" {
		reference += "@" + i.digest
	}
	return reference
}
