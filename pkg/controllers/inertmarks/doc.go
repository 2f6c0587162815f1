// Package inertmarks keeps up to date the marks that say whether a webhook, an APIService or a CRD acts on the hub.
// That depends on the Service that it names: the hub runs no pods, so it can call only an ExternalName Service.
package inertmarks
