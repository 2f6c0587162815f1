package etcd

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	defaultQuota = 8 << 30
	// leastQuota is about twice what an empty hub stores.
	leastQuota = 8 << 20
	mostQuota  = 32 << 30
)

// Quota is how many bytes etcd may hold. It is a pflag.Value, and 0 is the default.
type Quota int64

func (q Quota) bytes() int64 { return cmp.Or(int64(q), defaultQuota) }

// Set implements pflag.Value.
func (q *Quota) Set(text string) error {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.CmpInt64(leastQuota) < 0 || size.CmpInt64(mostQuota) > 0 {
		return errors.New("must be a size from 8Mi to 32Gi")
	}
	*q = Quota(size.Value())
	return nil
}

func (q *Quota) String() string { return resource.NewQuantity(q.bytes(), resource.BinarySI).String() }

// Type implements pflag.Value.
func (*Quota) Type() string { return "size" }
