package admission

type overrideRules struct {
	recordRules
	hub Hub
}
