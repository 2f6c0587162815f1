package lua

import (
	"encoding/json"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// require knows one module, and reads no file.
func (m *machine) require() int {
	if name := m.CheckString(1); name != "kube" {
		m.RaiseError("there is no module %.40q; scripts have only \"kube\"", name)
	}
	m.spend(2 * tableCost)
	kube := m.CreateTable(0, 4)
	kube.RawSetString("resourceAdd", m.function((*machine).resourceAdd))
	kube.RawSetString("getResourceQuantity", m.function((*machine).getResourceQuantity))
	kube.RawSetString("accuratePodRequirements", m.function((*machine).accuratePodRequirements))
	kube.RawSetString("getPodDependencies", m.function((*machine).getPodDependencies))
	m.Push(kube)
	return 1
}

func (m *machine) quantity(argument int) resource.Quantity {
	m.step()
	if m.Get(argument) == lua.LNil || m.Get(argument) == lua.LString("") {
		return resource.Quantity{}
	}
	quantity, err := interpreter.ParseQuantity(m.CheckString(argument))
	if err != nil {
		m.ArgError(argument, err.Error())
	}
	return quantity
}

func (m *machine) resourceAdd() int {
	var sum resource.Quantity
	for i := 1; i <= m.GetTop(); i++ {
		sum.Add(m.quantity(i))
	}
	m.Push(lua.LString(sum.String()))
	return 1
}

func (m *machine) getResourceQuantity() int {
	quantity := m.quantity(1)
	m.Push(lua.LNumber(quantity.AsApproximateFloat64()))
	return 1
}

func (m *machine) accuratePodRequirements() int {
	template, _ := m.fromLua(m.CheckTable(1)).(map[string]any)
	requirements, err := interpreter.PodTemplateRequirements(template)
	if err != nil {
		m.ArgError(1, err.Error())
	}
	return m.pushJSON(requirements)
}

func (m *machine) getPodDependencies() int {
	var template corev1.PodTemplateSpec
	if err := interpreter.Decode(m.fromLua(m.CheckTable(1)), &template); err != nil {
		m.ArgError(1, err.Error())
	}
	namespace := m.OptString(2, "")
	if namespace == "" {
		namespace = corev1.NamespaceDefault
	}
	if len(namespace) > 63 {
		m.ArgError(2, "too long for a namespace")
	}
	return m.pushJSON(append([]interpreter.Dependency{}, interpreter.PodDependencies(&template.Spec, namespace)...))
}

func (m *machine) pushJSON(typed any) int {
	var value any
	raw, err := json.Marshal(typed)
	if err == nil {
		err = kjson.Unmarshal(raw, &value)
	}
	if err != nil {
		m.RaiseError("%v", err)
	}
	m.spend(len(raw))
	m.Push(m.toLua(value))
	return 1
}
