// Package crds embeds the generated definitions of the kinds that a hub stores.
package crds

import "embed"

// Files holds one CustomResourceDefinition in each YAML file.
//
//go:embed *.yaml
var Files embed.FS
