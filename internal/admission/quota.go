package admission

type quotaRules struct {
	recordRules
	hub Hub
}
