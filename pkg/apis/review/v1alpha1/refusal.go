package v1alpha1

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// harmless matches the most common errors about a Secret that quote none of its values.
var harmless = regexp.MustCompile(`unknown field "[\w.]+"|illegal base64 data at input byte \d+|field is immutable|cannot unmarshal [a-z]+ into Go struct field \S+`)

// Refusal returns the error of a dry run, prefixed with its subject. For a Secret it keeps only the field names and
// error types, because the API server and kubectl's patcher may quote the whole object.
func Refusal(subject string, kind schema.GroupKind, err error) error {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Reason: metav1.StatusReasonInternalError, Message: err.Error()}
	if answer, answered := errors.AsType[*apierrors.StatusError](err); answered {
		status = answer.ErrStatus
	}
	if kind == (schema.GroupKind{Kind: "Secret"}) && !apierrors.IsNotFound(err) && !isDenial(status) {
		faults := []string{string(status.Reason)}
		if status.Details != nil {
			for _, cause := range status.Details.Causes {
				faults = append(faults, fmt.Sprintf("%s: %s", cause.Field, cause.Type))
			}
		}
		if known := harmless.FindString(status.Message); known != "" {
			faults = []string{known}
		}
		status.Message = "refused (" + strings.Join(faults, "; ") + "); the details are not shown, as they may quote its values"
	}
	// A client would print the details in place of the message.
	status.Message, status.Details = subject+": "+status.Message, nil
	return &apierrors.StatusError{ErrStatus: status}
}

// isDenial reports whether an error comes from the authorizer, which has not seen the object.
func isDenial(status metav1.Status) bool {
	return status.Reason == metav1.StatusReasonForbidden && strings.Contains(status.Message, " is forbidden: User ")
}
