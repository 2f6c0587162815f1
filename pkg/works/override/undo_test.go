package override

import (
	"strings"
	"testing"
)

func TestATenantCannotUndoAClusterWideRule(t *testing.T) {
	const (
		app      = podContainers + "/0"
		registry = `imageOverrider: [{component: Registry, operator: replace, value: m.example}]`
		label    = `labelsOverrider: [{operator: add, value: {team: red}}]`
		selector = `plaintext: [{path: /spec/template/spec/nodeSelector, operator: add, value: {pool: a}}]`
		argument = `argsOverrider: [{containerName: app, operator: add, value: [-safe]}]`
		sidecar  = `plaintext: [{path: ` + podContainers + `/-, operator: add, value: {name: audit}}]`
		setting  = `fieldOverrider: [{fieldPath: /stringData/json, json: [{subPath: /z, operator: replace, value: 1}]}]`
		unlisted = `fieldOverrider: [{fieldPath: /stringData/yaml, yaml: [{subPath: /a/0, operator: remove}]}]`
	)
	listed := func(item string) string {
		return `fieldOverrider: [{fieldPath: /stringData/yaml, yaml: [{subPath: /a/-, operator: add, value: ` + item + `}]}]`
	}
	plain := func(operator, path, value string) string {
		return `plaintext: [{operator: ` + operator + `, path: ` + path + `, value: ` + value + `}]`
	}
	for name, c := range map[string]struct {
		manifest, wide, own string
		undoes              bool
	}{
		"another registry":         {web, registry, `imageOverrider: [{component: Registry, operator: replace, value: evil.example}]`, true},
		"the whole image":          {web, registry, plain("replace", app+"/image", "app"), true},
		"a container from outside": {web, registry, plain("add", podContainers+"/-", "{name: x, image: x}"), true},
		"another tag":              {web, registry, `imageOverrider: [{component: Tag, operator: replace, value: v2}]`, false},
		"the label":                {web, label, `labelsOverrider: [{operator: remove, value: {team: ""}}]`, true},
		"all labels":               {web, label, plain("replace", labelsPath, "{}"), true},
		"another label":            {web, label, `labelsOverrider: [{operator: add, value: {tier: web}}]`, false},
		"what it had removed":      {web, `labelsOverrider: [{operator: remove, value: {a: ""}}]`, plain("add", labelsPath+"/a", "x"), true},
		"a value that was so":      {web, plain("replace", "/spec/replicas", "2"), plain("replace", "/spec/replicas", "3"), true},
		"the same value":           {web, plain("replace", "/spec/replicas", "3"), plain("replace", "/spec/replicas", "3"), false},
		"a part of the value":      {web, selector, plain("replace", "/spec/template/spec/nodeSelector/pool", "b"), true},
		"one more key in it":       {web, selector, plain("add", "/spec/template/spec/nodeSelector/disk", "ssd"), false},
		"a list that was emptied":  {web, plain("replace", app+"/args", "[]"), plain("add", app+"/args/-", "-v"), true},
		"the argument":             {web, argument, `argsOverrider: [{containerName: app, operator: remove, value: [-safe]}]`, true},
		"one more argument":        {web, argument, `argsOverrider: [{containerName: app, operator: add, value: [-q]}]`, false},
		"the sidecar":              {web, sidecar, `plaintext: [{operator: remove, path: ` + podContainers + `/2}]`, true},
		"a container before it":    {web, sidecar, plain("add", app, "{name: first}"), false},
		"its container's name":     {web, argument, plain("replace", app+"/name", "other"), true},
		"an item it had removed":   {web, `plaintext: [{operator: remove, path: ` + app + `/args/1}]`, plain("add", app+"/args/-", "-x"), true},
		"another item":             {web, `plaintext: [{operator: remove, path: ` + app + `/args/1}]`, plain("add", app+"/args/-", "-y"), false},
		"the document":             {secret, setting, plain("replace", "/stringData/json", `'{"z":2}'`), true},
		"an item of its list":      {secret, unlisted, listed("hunter2"), true},
		"the same by a new text":   {secret, unlisted, plain("replace", "/stringData/yaml", `"a: [x, hunter2]"`), true},
		"another item of its list": {secret, unlisted, listed("other"), false},
		"another of its settings":  {secret, setting, `fieldOverrider: [{fieldPath: /stringData/json, json: [{subPath: /y, operator: add, value: 2}]}]`, false},
	} {
		wide, own := policyOf(t, "", "wide", "overriders: {"+c.wide+"}"), policyOf(t, "shop", "own", "overriders: {"+c.own+"}")
		if _, _, err := Apply(manifestOf(t, c.manifest), []*Policy{wide, own}, east); err != nil {
			t.Errorf("%s, by an administrator: %v", name, err)
		}
		own.Annotations = map[string]string{ConfinedAnnotation: "true"}
		_, _, err := Apply(manifestOf(t, c.manifest), []*Policy{wide, own}, east)
		if (err != nil) != c.undoes || err != nil && !strings.Contains(err.Error(), "OverridePolicy shop/own: it undoes ClusterOverridePolicy wide") {
			t.Errorf("%s: got %v", name, err)
		}
		wide.Annotations = map[string]string{OverridableAnnotation: "true"}
		if _, _, err := Apply(manifestOf(t, c.manifest), []*Policy{wide, own}, east); err != nil {
			t.Errorf("%s, where that is allowed: %v", name, err)
		}
	}
}

func TestATenantsPolicyReachesARoleBindingOnlyByNamingItsKind(t *testing.T) {
	grant := manifestOf(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: owners, namespace: shop}}`)
	admins, all := policyOf(t, "shop", "admins", `{}`), policyOf(t, "shop", "all", `{}`)
	all.Annotations = map[string]string{ConfinedAnnotation: "true"}
	named := policyOf(t, "shop", "named", `resourceSelectors: [{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}]`)
	named.Annotations = all.Annotations
	if got := Select(grant, []*Policy{admins, all, named}); len(got) != 2 || got[0] != admins || got[1] != named {
		t.Errorf("got %v", got)
	}
}
