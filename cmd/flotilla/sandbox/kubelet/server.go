package kubelet

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/util/cert"
	streaming "k8s.io/cri-streaming/pkg/streaming/remotecommand"
)

// simulated starts everything that a node makes up.
const simulated = "[simulated]"

const idleTimeout = time.Hour

// listen opens the nodes' endpoint, where the API server asks for logs, exec and attach, and returns its port. It
// serves until ctx ends. It asks for no credentials, since it only ever repeats what a request has told it.
func listen(ctx context.Context) (port int32, err error) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(hostIP, nil, nil)
	if err != nil {
		return 0, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return 0, err
	}
	listener, err := tls.Listen("tcp", net.JoinHostPort(hostIP, "0"), &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return 0, fmt.Errorf("cannot listen for the nodes: %w", err)
	}
	const container = "/{namespace}/{pod}/{container}"
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs"+container, serveLog)
	routes.HandleFunc("/exec"+container, serveStreams)
	routes.HandleFunc("/attach"+container, serveStreams)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return int32(listener.Addr().(*net.TCPAddr).Port), nil
}

func podOf(r *http.Request) string { return r.PathValue("namespace") + "/" + r.PathValue("pod") }

func serveLog(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	if r.FormValue("timestamps") == "true" {
		_, _ = io.WriteString(w, time.Now().UTC().Format(time.RFC3339Nano)+" ")
	}
	_, _ = fmt.Fprintf(w, "%s container %s of pod %s runs nothing and has no log\n", simulated, r.PathValue("container"), podOf(r))
	if r.FormValue("follow") == "true" && http.NewResponseController(w).Flush() == nil {
		<-r.Context().Done()
	}
}

// serveStreams takes an attach for an exec with no command.
func serveStreams(w http.ResponseWriter, r *http.Request) {
	options, err := streaming.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	streaming.ServeExec(w, r, echo{}, podOf(r), "", r.PathValue("container"), r.URL.Query()[corev1.ExecCommandParam],
		options, idleTimeout, streaming.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// echo stands in for a container runtime. It prints the command, and then its input.
type echo struct{}

func (echo) ExecInContainer(_ context.Context, pod, _, container string, command []string, in io.Reader, out, _ io.WriteCloser,
	tty bool, _ <-chan streaming.TerminalSize, _ time.Duration,
) error {
	var output io.Writer = out
	if out == nil {
		output = io.Discard
	}
	line := fmt.Sprintf("%s container %s of pod %s runs nothing", simulated, container, pod)
	if len(command) > 0 {
		line += fmt.Sprintf(", not even %q", command)
	}
	if tty {
		line += "; Ctrl-D ends this\r"
	}
	if _, err := fmt.Fprintln(output, line); err != nil || in == nil {
		return err
	}
	if tty {
		in = terminal{in}
	}
	_, err := io.Copy(output, in)
	return err
}

// terminal ends at Ctrl-C or Ctrl-D, which a client in raw mode sends on.
type terminal struct{ io.Reader }

func (t terminal) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if end := bytes.IndexAny(p[:n], "\x03\x04"); end >= 0 {
		return end, io.EOF
	}
	return n, err
}
