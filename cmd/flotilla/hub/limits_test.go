package hub

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
)

func TestANamespaceHasOnlyItsShareOfRequestsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := make(chan struct{})
		handler := limitRequests(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				<-end
			}
		}))
		send := func(method, path, namespace string, groups ...string) int {
			ctx := request.WithUser(t.Context(), &user.DefaultInfo{Name: "system:serviceaccount:busy:robot", Groups: groups})
			ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, Namespace: namespace})
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, method, path, http.NoBody))
			return answer.Code
		}
		for range writesInFlight {
			go send(http.MethodPost, "/slow", "busy")
		}
		synctest.Wait()
		for _, namespace := range []string{"busy", ""} {
			if code := send(http.MethodPost, "/", namespace); code != http.StatusTooManyRequests {
				t.Errorf("one more write by its service account, in the namespace %q, got %d", namespace, code)
			}
		}
		for name, code := range map[string]int{
			"a read":            send(http.MethodGet, "/", "busy"),
			"another namespace": send(http.MethodPost, "/", "quiet"),
			"an administrator":  send(http.MethodPost, "/", "busy", user.SystemPrivilegedGroup),
		} {
			if code != http.StatusOK {
				t.Errorf("%s got %d", name, code)
			}
		}
		close(end)
		if synctest.Wait(); send(http.MethodPost, "/", "busy") != http.StatusOK {
			t.Error("the namespace is still refused after its requests have ended")
		}
	})
}
