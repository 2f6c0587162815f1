package controlplane

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// Options are an operator's choices for a control plane.
type Options struct {
	DataDir     string
	BindAddress net.IP
	SecurePort  uint16
	// TLSSANs are further names and addresses by which clients reach the server.
	TLSSANs []string
	// Etcd is an external etcd. With no servers, one runs in the process.
	Etcd storagebackend.TransportConfig
}

// AddFlags registers the options and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.DataDir, "data-dir", "", "Folder for the stored objects, keys and admin.kubeconfig. Created if missing. Required.")
	flags.IPVar(&o.BindAddress, "bind-address", net.IPv4(127, 0, 0, 1), "Address to listen on. 0.0.0.0 or :: means every interface.")
	flags.Uint16Var(&o.SecurePort, "secure-port", 5443, "Port to serve HTTPS on. 0 picks a free one.")
	flags.StringSliceVar(&o.TLSSANs, "tls-san", nil, "Further DNS names or IP addresses for the serving certificate. The first is published in cluster-info.")
	flags.StringSliceVar(&o.Etcd.ServerList, "etcd-servers", nil, "URLs of an external etcd to use instead of the embedded one.")
	flags.StringVar(&o.Etcd.TrustedCAFile, "etcd-cafile", "", "Certificate authority of the external etcd.")
	flags.StringVar(&o.Etcd.CertFile, "etcd-certfile", "", "Client certificate for the external etcd.")
	flags.StringVar(&o.Etcd.KeyFile, "etcd-keyfile", "", "Key of --etcd-certfile.")
}

func (o Options) validate() error {
	switch {
	case o.DataDir == "":
		return errors.New("--data-dir is required")
	case o.embedsEtcd() && o.Etcd.TrustedCAFile+o.Etcd.CertFile+o.Etcd.KeyFile != "":
		return errors.New("--etcd-cafile, --etcd-certfile and --etcd-keyfile need --etcd-servers")
	case (o.Etcd.CertFile == "") != (o.Etcd.KeyFile == ""):
		return errors.New("--etcd-certfile and --etcd-keyfile must be given together")
	}
	for _, san := range o.TLSSANs {
		if net.ParseIP(san) == nil && len(validation.IsDNS1123Subdomain(strings.ToLower(san))) > 0 {
			return fmt.Errorf("--tls-san %q is neither an IP address nor a DNS name", san)
		}
	}
	return nil
}

func (o Options) embedsEtcd() bool {
	return len(o.Etcd.ServerList) == 0
}
