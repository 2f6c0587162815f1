package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
)

// Settings are an operator's choices for the API server itself.
type Settings struct {
	Audit Audit
	// Args are flags of kube-apiserver, each as name=value.
	Args []string
}

// Audit says which requests are logged, and where.
type Audit struct {
	PolicyFile, Path           string
	MaxAge, MaxBackup, MaxSize uint16
}

// AddFlags registers the flags and sets their defaults.
func (s *Settings) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Audit.PolicyFile, "audit-policy-file", "", "An audit Policy, which says what to record of which requests.")
	flags.StringVar(&s.Audit.Path, "audit-log-path", "", "File for the audit log, or - for standard output. Needs --audit-policy-file.")
	flags.Uint16Var(&s.Audit.MaxSize, "audit-log-maxsize", 100, "Megabytes at which the audit log is rotated. 0 never rotates it.")
	flags.Uint16Var(&s.Audit.MaxBackup, "audit-log-maxbackup", 10, "Rotated audit logs to keep. 0 keeps all.")
	flags.Uint16Var(&s.Audit.MaxAge, "audit-log-maxage", 0, "Days to keep a rotated audit log. 0 means no limit.")
	flags.StringArrayVar(&s.Args, "kube-apiserver-arg", nil, "A flag of kube-apiserver, as name=value. May be repeated.")
}

// Validate lets a program reject bad flags before it starts anything.
func (s Settings) Validate() error {
	o := options.NewServerRunOptions()
	if err := s.applyTo(o); err != nil {
		return err
	}
	// Kubernetes would accept either, and record nothing.
	switch sink := s.Audit.Path+o.Audit.WebhookOptions.ConfigFile != ""; {
	case sink && s.Audit.PolicyFile == "":
		return errors.New("an audit log or webhook needs --audit-policy-file")
	case !sink && s.Audit.PolicyFile != "":
		return errors.New("--audit-policy-file needs --audit-log-path, or --kube-apiserver-arg audit-webhook-config-file=FILE")
	}
	return nil
}

// applyTo comes after the server's own settings. It overrides them, but adds to those that are lists.
func (s Settings) applyTo(o *options.ServerRunOptions) error {
	log := &o.Audit.LogOptions
	o.Audit.PolicyFile, log.Path = s.Audit.PolicyFile, s.Audit.Path
	log.MaxAge, log.MaxBackups, log.MaxSize = int(s.Audit.MaxAge), int(s.Audit.MaxBackup), int(s.Audit.MaxSize)
	if len(s.Args) == 0 {
		return nil
	}

	accounts := o.Authentication.ServiceAccounts
	own := map[*[]string][]string{}
	for _, list := range []*[]string{&o.Admission.GenericAdmission.DisablePlugins, &o.Authorization.Modes, &accounts.Issuers, &accounts.KeyFiles} {
		own[list] = slices.Clone(*list)
	}
	sections := o.Flags().FlagSets
	for _, arg := range s.Args {
		if err := set(sections, arg); err != nil {
			return fmt.Errorf("--kube-apiserver-arg: %w", err)
		}
	}
	if len(o.Authentication.APIAudiences) > 0 {
		// The tokens that are already out have this audience.
		own[&o.Authentication.APIAudiences] = []string{tokenIssuer}
	}
	for list, values := range own {
		for _, value := range values {
			if !slices.Contains(*list, value) {
				*list = append(*list, value)
			}
		}
	}
	// A plugin that the hub leaves out is on after all if the operator enables or configures it.
	plugins := o.Admission.GenericAdmission
	wanted := slices.Clone(plugins.EnablePlugins)
	if s.sets("default-not-ready-toleration-seconds") || s.sets("default-unreachable-toleration-seconds") {
		wanted = append(wanted, "DefaultTolerationSeconds")
	}
	plugins.DisablePlugins = slices.DeleteFunc(plugins.DisablePlugins, func(name string) bool {
		return slices.Contains(wanted, name) && slices.Contains(own[&plugins.DisablePlugins], name)
	})
	if o.Authorization.AuthorizationConfigurationFile != "" {
		o.Authorization.Modes = nil
	}
	return nil
}

func (s Settings) sets(flag string) bool {
	return slices.ContainsFunc(s.Args, func(arg string) bool {
		return strings.HasPrefix(strings.ReplaceAll(strings.TrimLeft(arg, "-"), "_", "-"), flag+"=")
	})
}

func set(sections map[string]*pflag.FlagSet, arg string) error {
	name, value, found := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if !found {
		return fmt.Errorf("%q is not name=value", arg)
	}
	for section, flags := range sections {
		flag := flags.Lookup(name)
		if flag == nil {
			continue
		}
		if why := whyReserved(section, flag.Name); why != "" {
			return fmt.Errorf("%s cannot be passed: %s", name, why)
		}
		return flags.Set(name, value)
	}
	return fmt.Errorf("kube-apiserver has no flag %q", name)
}

// whyReserved says why a flag is not the operator's to pass, or nothing.
func whyReserved(section, name string) string {
	switch {
	case section == "logs":
		return "the hub has one log, whose level is -v"
	case name == "anonymous-auth", strings.HasPrefix(name, "oidc-"):
		return "use --authentication-config"
	}
	switch name {
	case "bind-address", "secure-port", "advertise-address", "etcd-servers", "etcd-cafile", "etcd-certfile", "etcd-keyfile",
		"authentication-config", "audit-policy-file", "audit-log-path", "audit-log-maxage", "audit-log-maxbackup", "audit-log-maxsize":
		return "use the hub's own --" + name
	case "tls-cert-file", "tls-private-key-file", "cert-dir":
		return "the hub issues its serving certificate; use --tls-san, or pass tls-sni-cert-key"
	case "client-ca-file", "service-account-signing-key-file", "service-account-signing-endpoint", "encryption-provider-config":
		return "the hub takes its keys from the data folder or --pki-dir"
	case "permit-port-sharing", "permit-address-sharing":
		return "the hub opens its own listener"
	case "admission-control":
		return "pass enable-admission-plugins or disable-admission-plugins"
	case "enable-garbage-collector":
		return "the hub depends on the garbage collector"
	case "endpoint-reconciler-type":
		return "no pod reaches the hub through its kubernetes Service"
	}
	return ""
}
