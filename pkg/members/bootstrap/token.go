package bootstrap

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
)

// Token is a bootstrap token, as Kubernetes stores it in a Secret.
type Token struct {
	// Value is the id, a dot and the secret.
	Value       string
	Description string
	// Expires is zero for a token that lasts for ever.
	Expires        time.Time
	Usages, Groups []string
}

// NewToken returns a random token that can enrol members.
func NewToken() (Token, error) {
	value, err := tokenutil.GenerateBootstrapToken()
	return Token{Value: value, Usages: slices.Clone(bootstrapapi.KnownTokenUsages), Groups: []string{TokenGroup}}, err
}

// Secret returns the form in which the hub keeps a token.
func (t Token) Secret() (*corev1.Secret, error) {
	if !tokenutil.IsValidBootstrapToken(t.Value) {
		return nil, errMalformedToken
	}
	if err := tokenutil.ValidateUsages(t.Usages); err != nil {
		return nil, err
	}
	for _, group := range t.Groups {
		if err := tokenutil.ValidateBootstrapGroupName(group); err != nil {
			return nil, fmt.Errorf("invalid group: %w", err)
		}
	}
	id, secret, _ := strings.Cut(t.Value, ".")
	data := map[string][]byte{bootstrapapi.BootstrapTokenIDKey: []byte(id), bootstrapapi.BootstrapTokenSecretKey: []byte(secret)}
	if t.Description != "" {
		data[bootstrapapi.BootstrapTokenDescriptionKey] = []byte(t.Description)
	}
	if !t.Expires.IsZero() {
		data[bootstrapapi.BootstrapTokenExpirationKey] = []byte(t.Expires.UTC().Format(time.RFC3339))
	}
	if len(t.Groups) > 0 {
		data[bootstrapapi.BootstrapTokenExtraGroupsKey] = []byte(strings.Join(t.Groups, ","))
	}
	for _, usage := range t.Usages {
		data[bootstrapapi.BootstrapTokenUsagePrefix+usage] = []byte("true")
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: tokenutil.BootstrapTokenSecretName(id)},
		Type:       corev1.SecretTypeBootstrapToken,
		Data:       data,
	}, nil
}

// TokenIn reads a token's Secret.
func TokenIn(secret *corev1.Secret) (Token, error) {
	data := secret.Data
	t := Token{
		Value:       tokenutil.TokenFromIDAndSecret(string(data[bootstrapapi.BootstrapTokenIDKey]), string(data[bootstrapapi.BootstrapTokenSecretKey])),
		Description: string(data[bootstrapapi.BootstrapTokenDescriptionKey]),
		Groups:      list(data[bootstrapapi.BootstrapTokenExtraGroupsKey]),
	}
	if !tokenutil.IsValidBootstrapToken(t.Value) {
		return Token{}, errMalformedToken
	}
	for _, usage := range bootstrapapi.KnownTokenUsages {
		if string(data[bootstrapapi.BootstrapTokenUsagePrefix+usage]) == "true" {
			t.Usages = append(t.Usages, usage)
		}
	}
	if expires := string(data[bootstrapapi.BootstrapTokenExpirationKey]); expires != "" {
		var err error
		if t.Expires, err = time.Parse(time.RFC3339, expires); err != nil {
			return Token{}, fmt.Errorf("reading the expiration: %w", err)
		}
	}
	return t, nil
}
