// Package memberhpa decides how the hub follows the replica counts that HorizontalPodAutoscalers in the members choose.
package memberhpa
