// Package hub assembles the program "flotilla serve": a control plane with the federation plugged in.
//
// A hub is built in two steps, and each part is given all that it needs when it is built.
//
//  1. Before the API server starts, newReplica builds the shared state, the clients, admission and the endpoints.
//  2. Only a running API server can tell the hub's id and features. With those, newControllers builds the controllers.
//     Admission and the endpoints get at them through replica.controllers, the one value that is set later.
//
// Every replica does both. Only the leader then runs the controllers.
//
// Where a new part goes:
//
//   - a controller: controllers.run in controllers.go;
//   - an admission plugin: replica.admission in admission.go;
//   - an endpoint: replica.routes in routes.go, or replica.reviews there if it answers a question as "why" does.
//     If it reads the controllers' memory, add it to needsLeader too;
//   - a part that --disable can leave out: features.go.
package hub
