package propagation

// autoscalers leaves replica counts to members' HPAs.
type autoscalers struct{ c *Controller }

func newAutoscalers(c *Controller) *autoscalers { return &autoscalers{c: c} }

func (*autoscalers) hooks() hooks { return hooks{} }
