package admission

type rebalancerRules struct {
	recordRules
	hub Hub
}
