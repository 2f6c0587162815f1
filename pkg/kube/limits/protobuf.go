package limits

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// protobufPrefix is the length of the magic number at the start of a Kubernetes protobuf body.
const protobufPrefix = 4

// message says which fields of a protobuf message lead to a quantity.
type message struct {
	quantity bool
	fields   map[protowire.Number]*message
}

// kindsWithQuantities holds the message of each kind that has any.
var kindsWithQuantities = sync.OnceValue(func() map[schema.GroupVersionKind]*message {
	known, kinds := map[reflect.Type]*message{quantityType: {quantity: true}}, map[schema.GroupVersionKind]*message{}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		if m := messageOf(t, known); m != nil {
			kinds[kind] = m
		}
	}
	return kinds
})

// messageOf returns nil for a type that has no quantity.
func messageOf(t reflect.Type, known map[reflect.Type]*message) *message {
	if m, seen := known[t]; seen {
		return m
	}
	known[t] = nil
	fields := map[protowire.Number]*message{}
	add := func(number int, t reflect.Type) {
		if m := messageOf(t, known); m != nil {
			fields[protowire.Number(number)] = m
		}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		known[t] = messageOf(t.Elem(), known)
	case reflect.Map:
		// A map is a list of entries, whose second field is the value.
		add(2, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if tag := strings.Split(field.Tag.Get("protobuf"), ","); len(tag) > 1 {
				number, _ := strconv.Atoi(tag[1])
				add(number, field.Type)
			}
		}
	}
	if len(fields) > 0 {
		known[t] = &message{fields: fields}
	}
	return known[t]
}

func checkProtobuf(body []byte) error {
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(body[min(len(body), protobufPrefix):]); err != nil {
		return err
	}
	kind := envelope.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		return errors.New("a body in protobuf must name its apiVersion and kind")
	}
	// A body with no group gets the group of its URL, which may be any.
	for known, m := range kindsWithQuantities() {
		if known.Kind == kind.Kind && known.Version == kind.Version && (known.Group == kind.Group || kind.Group == "") {
			if err := m.check(envelope.Raw); err != nil {
				return err
			}
		}
	}
	return nil
}

// check reads as leniently as Kubernetes' generated code, which takes field numbers modulo 2^32.
func (m *message) check(data []byte) error {
	for len(data) > 0 {
		tag, n := protowire.ConsumeVarint(data)
		if n < 0 {
			return protowire.ParseError(n)
		}
		number, kind := protowire.Number(tag>>3), protowire.Type(tag&7)
		size := protowire.ConsumeFieldValue(number, kind, data[n:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		if kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(data[n:])
			if m.quantity && CostlyQuantity(string(value)) {
				return errQuantity("one field")
			}
			if field := m.fields[number]; field != nil {
				if err := field.check(value); err != nil {
					return err
				}
			}
		}
		data = data[n+size:]
	}
	return nil
}
