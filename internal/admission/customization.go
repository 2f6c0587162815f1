package admission

type customizationRules struct {
	recordRules
	hub Hub
}
