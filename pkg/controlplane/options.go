package controlplane

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/etcd"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
)

const shortestCertificateLifetime = 10 * time.Second

// Options are an operator's choices for a control plane.
type Options struct {
	DataDir     string
	BindAddress net.IP
	SecurePort  uint16
	// TLSSANs are further names and addresses by which clients reach the server.
	TLSSANs []string
	// Etcd is an external etcd. With no servers, one runs in the process.
	Etcd storagebackend.TransportConfig
	// EtcdQuota is for the embedded etcd.
	EtcdQuota etcd.Quota
	// AdvertiseAddress is the host, with or without a port, at which other replicas reach this one.
	AdvertiseAddress string
	// PKIDir, if set, holds the keys in place of the data folder.
	PKIDir               string
	CertificateLifetime  time.Duration
	AuthenticationConfig string
	APIServer            apiserver.Settings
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
	flags.Var(&o.EtcdQuota, "etcd-quota", "How much the embedded etcd may hold before new objects are refused, from 8Mi to 32Gi.")
	flags.StringVar(&o.AdvertiseAddress, "advertise-address", "", "HOST or HOST:PORT at which the other replicas reach this one. By default --bind-address or, for a wildcard, this machine's first address.")
	flags.StringVar(&o.PKIDir, "pki-dir", "", "Read-only folder with the keys that replicas share: ca.crt, ca.key, service-account.key and encryption.yaml. See create-pki.")
	flags.DurationVar(&o.CertificateLifetime, "certificate-lifetime", pki.DefaultLife, "How long the certificates that the hub issues last. It renews its own at half of that.")
	flags.StringVar(&o.AuthenticationConfig, "authentication-config", "", "An AuthenticationConfiguration, for OIDC and other JWT issuers. Read again when it changes.")
	o.APIServer.AddFlags(flags)
}

func (o Options) validate() error {
	switch {
	case o.DataDir == "":
		return errors.New("--data-dir is required")
	case o.EmbedsEtcd() && o.Etcd.TrustedCAFile+o.Etcd.CertFile+o.Etcd.KeyFile != "":
		return errors.New("--etcd-cafile, --etcd-certfile and --etcd-keyfile need --etcd-servers")
	case !o.EmbedsEtcd() && o.EtcdQuota != 0:
		return errors.New("--etcd-quota is for the embedded etcd, and cannot be given with --etcd-servers")
	case (o.Etcd.CertFile == "") != (o.Etcd.KeyFile == ""):
		return errors.New("--etcd-certfile and --etcd-keyfile must be given together")
	case o.CertificateLifetime < shortestCertificateLifetime:
		return fmt.Errorf("--certificate-lifetime must be at least %s", shortestCertificateLifetime)
	}
	for _, san := range o.TLSSANs {
		if !isHost(san) {
			return fmt.Errorf("--tls-san %q is neither an IP address nor a DNS name", san)
		}
	}
	if o.AdvertiseAddress != "" {
		host, port := o.advertised(1)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !isHost(host) || net.ParseIP(host).IsUnspecified() {
			return fmt.Errorf("--advertise-address %q is not one machine's IP address or DNS name, with or without a port", o.AdvertiseAddress)
		}
	}
	return o.APIServer.Validate()
}

func isHost(text string) bool {
	return net.ParseIP(text) != nil || len(validation.IsDNS1123Subdomain(strings.ToLower(text))) == 0
}

// advertised splits AdvertiseAddress, which may leave the port to be the one that is listened on.
func (o Options) advertised(listening int) (host, port string) {
	host, port, err := net.SplitHostPort(o.AdvertiseAddress)
	if err != nil {
		return o.AdvertiseAddress, strconv.Itoa(listening)
	}
	return host, port
}

// Keys returns the folder with the certificate authority and the other keys that cannot be made again.
func (o Options) Keys() pki.Keys {
	if o.PKIDir != "" {
		return pki.Keys(o.PKIDir)
	}
	return pki.Keys(filepath.Join(o.DataDir, datadir.PKIFolder))
}

// EmbedsEtcd reports whether etcd runs in the process, so that there can be no other replica.
func (o Options) EmbedsEtcd() bool {
	return len(o.Etcd.ServerList) == 0
}
