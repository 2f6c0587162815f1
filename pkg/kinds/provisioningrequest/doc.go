// Package provisioningrequest describes the cluster autoscaler's ProvisioningRequest.
package provisioningrequest
