// Package provisioning decides which ProvisioningRequests a Workload needs for its provisioning admission checks, and
// which state each check gets from the autoscaler's answer.
package provisioning
