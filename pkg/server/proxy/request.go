package proxy

import (
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// memberPath returns the part of a request's path that is the member's, with a leading slash.
func memberPath(target *url.URL, cluster string) (string, error) {
	// The hub also takes .../namespaces/NS/clusters/NAME/proxy for this subresource, and lets a mere Role allow it.
	path, ok := strings.CutPrefix(target.Path, "/apis/"+clusterv1alpha1.GroupVersion.String()+"/"+resource+"/"+cluster+"/"+subresource)
	if !ok {
		return "", statusError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	}
	// Members may share one address and differ by a path. No server in front of them must read this one as another.
	if strings.Contains(strings.ToLower(target.RawPath), "%2f") {
		return "", apierrors.NewBadRequest("a path on a member must not have an encoded slash")
	}
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }) {
		if segment == "." || segment == ".." {
			return "", apierrors.NewBadRequest(`a path on a member must not have the segments "." and ".."`)
		}
	}
	return "/" + strings.TrimPrefix(path, "/"), nil
}

const (
	protocolHeader = "Sec-Websocket-Protocol"
	// tokenProtocol starts the WebSocket protocol in which a browser sends its token.
	tokenProtocol = "base64url.bearer.authorization.k8s.io."
)

// impersonate removes whatever says who sent a request, and names the caller instead.
func impersonate(header http.Header, who caller) {
	for name := range header {
		if name == "Authorization" || name == "Cookie" || strings.HasPrefix(name, "Impersonate-") || strings.HasPrefix(name, "X-Remote-") {
			delete(header, name)
		}
	}
	var protocols []string
	for protocol := range strings.SplitSeq(strings.Join(header.Values(protocolHeader), ","), ",") {
		if protocol = strings.TrimSpace(protocol); protocol != "" && !strings.HasPrefix(protocol, tokenProtocol) {
			protocols = append(protocols, protocol)
		}
	}
	header.Del(protocolHeader)
	if len(protocols) > 0 {
		header.Set(protocolHeader, strings.Join(protocols, ", "))
	}
	header.Set(transport.ImpersonateUserHeader, who.name)
	for _, group := range who.groups {
		header.Add(transport.ImpersonateGroupHeader, group)
	}
}
