package lua

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

// maxSyntaxDepth keeps the compiler's recursion short.
const maxSyntaxDepth = 250

// The meters are locals of the program, under names that no script can spell.
const (
	madeMeter   = "(made)"
	spreadMeter = "(spread)"
	keyMeter    = "(key)"
	targetMeter = "(target)"
	concatMeter = "(concat)"
)

var meters = []struct {
	name string
	run  func(*machine) int
}{
	{madeMeter, (*machine).made},
	{spreadMeter, (*machine).spread},
	{keyMeter, (*machine).key},
	{targetMeter, (*machine).target},
	{concatMeter, (*machine).concat},
}

// metered rewrites a program so that every construct which allocates calls a meter: gopher-lua has no allocator to
// hook. The result takes the meters as its arguments.
func metered(chunk []ast.Stmt) ([]ast.Stmt, error) {
	prologue := &ast.LocalAssignStmt{Exprs: []ast.Expr{&ast.Comma3Expr{}}}
	for _, meter := range meters {
		prologue.Names = append(prologue.Names, meter.name)
	}
	var r rewriter
	chunk = r.block(chunk)
	return append([]ast.Stmt{prologue}, chunk...), r.err
}

type rewriter struct {
	depth int
	err   error
}

// enter reports whether a node may be rewritten. Each call needs one to leave.
func (r *rewriter) enter(node ast.PositionHolder) bool {
	if r.depth++; r.depth > maxSyntaxDepth && r.err == nil {
		r.err = fmt.Errorf("line %d: nested more than %d deep", node.Line(), maxSyntaxDepth)
	}
	return r.err == nil
}

func (r *rewriter) leave() { r.depth-- }

func (r *rewriter) block(stmts []ast.Stmt) []ast.Stmt {
	var out []ast.Stmt
	for _, stmt := range stmts {
		out = append(out, r.stmt(stmt)...)
	}
	return out
}

func (r *rewriter) stmt(stmt ast.Stmt) []ast.Stmt {
	defer r.leave()
	if !r.enter(stmt) {
		return nil
	}
	switch s := stmt.(type) {
	case *ast.FuncDefStmt:
		return r.stmt(asAssignment(s))
	case *ast.AssignStmt:
		r.exprs(s.Lhs)
		r.exprs(s.Rhs)
		for _, target := range s.Lhs {
			if field, ok := target.(*ast.AttrGetExpr); ok {
				field.Object = call(targetMeter, field, field.Object)
			}
		}
	case *ast.LocalAssignStmt:
		if len(s.Names) == 1 && len(s.Exprs) == 1 {
			// A local function can call itself only while it is the whole of its statement.
			if function, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
				r.body(function)
				return []ast.Stmt{s, pay(s, at(s, &ast.IdentExpr{Value: s.Names[0]}))}
			}
		}
		r.exprs(s.Exprs)
	case *ast.ReturnStmt:
		if len(s.Exprs) == 1 {
			// Each tail call takes room in the traceback of a later error.
			if tail, ok := s.Exprs[0].(*ast.FuncCallExpr); ok {
				return []ast.Stmt{pay(s), at(s, &ast.ReturnStmt{Exprs: []ast.Expr{r.expr(tail)}})}
			}
		}
		r.exprs(s.Exprs)
	case *ast.FuncCallStmt:
		s.Expr = r.expr(s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.WhileStmt:
		s.Condition, s.Stmts = r.expr(s.Condition), r.block(s.Stmts)
	case *ast.RepeatStmt:
		s.Condition, s.Stmts = r.expr(s.Condition), r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expr(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step, s.Stmts = r.expr(s.Init), r.expr(s.Limit), r.expr(s.Step), r.block(s.Stmts)
	case *ast.GenericForStmt:
		r.exprs(s.Exprs)
		s.Stmts = r.block(s.Stmts)
	}
	return []ast.Stmt{stmt}
}

func (r *rewriter) exprs(exprs []ast.Expr) {
	for i := range exprs {
		exprs[i] = r.expr(exprs[i])
	}
}

func (r *rewriter) expr(expr ast.Expr) ast.Expr {
	if expr == nil {
		return nil
	}
	defer r.leave()
	if !r.enter(expr) {
		return expr
	}
	switch e := expr.(type) {
	case *ast.StringConcatOpExpr:
		operands := []ast.Expr{e.Lhs, e.Rhs}
		for rest, ok := e.Rhs.(*ast.StringConcatOpExpr); ok; rest, ok = rest.Rhs.(*ast.StringConcatOpExpr) {
			operands = append(operands[:len(operands)-1], rest.Lhs, rest.Rhs)
		}
		r.exprs(operands)
		return call(concatMeter, e, operands...)
	case *ast.TableExpr:
		r.fields(e)
		return call(madeMeter, e, e, at(e, &ast.NumberExpr{Value: fmt.Sprint(2 * len(e.Fields))}))
	case *ast.FunctionExpr:
		r.body(e)
		return call(madeMeter, e, e)
	case *ast.FuncCallExpr:
		e.Func, e.Receiver = r.expr(e.Func), r.expr(e.Receiver)
		r.exprs(e.Args)
	case *ast.AttrGetExpr:
		e.Object, e.Key = r.expr(e.Object), r.expr(e.Key)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.ArithmeticOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.UnaryMinusOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		e.Expr = r.expr(e.Expr)
	}
	return expr
}

func (r *rewriter) fields(table *ast.TableExpr) {
	for i, field := range table.Fields {
		field.Key, field.Value = r.expr(field.Key), r.expr(field.Value)
		switch field.Key.(type) {
		case *ast.StringExpr:
		case nil:
			if adjust := adjustment(field.Value); i == len(table.Fields)-1 && adjust != nil && !*adjust {
				spread := call(spreadMeter, table)
				spread.Args, spread.AdjustRet = []ast.Expr{field.Value}, false
				field.Value = spread
			}
		default:
			field.Key = call(keyMeter, table, field.Key)
		}
	}
}

func (r *rewriter) body(function *ast.FunctionExpr) {
	function.Stmts = r.block(function.Stmts)
	if function.ParList.HasVargs {
		// Lua 5.1 would copy the extra arguments into the table arg, unmetered, unless the function mentions `...`.
		mention := at(function, &ast.LocalAssignStmt{Names: []string{"(...)"}, Exprs: []ast.Expr{at(function, &ast.Comma3Expr{})}})
		function.Stmts = append([]ast.Stmt{mention}, function.Stmts...)
	}
}

// asAssignment spells out `function a.b:c() end`.
func asAssignment(def *ast.FuncDefStmt) ast.Stmt {
	target := def.Name.Func
	if target == nil {
		target = at(def, &ast.AttrGetExpr{Object: def.Name.Receiver, Key: at(def, &ast.StringExpr{Value: def.Name.Method})})
		def.Func.ParList.Names = append([]string{"self"}, def.Func.ParList.Names...)
	}
	return at(def, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{def.Func}})
}

// call calls a meter with one value of each argument, for one result.
func call(meter string, where ast.PositionHolder, args ...ast.Expr) *ast.FuncCallExpr {
	for _, arg := range args {
		if adjust := adjustment(arg); adjust != nil {
			*adjust = true
		}
	}
	return at(where, &ast.FuncCallExpr{Func: at(where, &ast.IdentExpr{Value: meter}), Args: args, AdjustRet: true})
}

func pay(where ast.PositionHolder, value ...ast.Expr) ast.Stmt {
	return at(where, &ast.FuncCallStmt{Expr: call(madeMeter, where, value...)})
}

// adjustment returns the flag that cuts an expression to one value, or nil if it never has more.
func adjustment(expr ast.Expr) *bool {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		return &e.AdjustRet
	case *ast.Comma3Expr:
		return &e.AdjustRet
	}
	return nil
}

func at[N ast.PositionHolder](where ast.PositionHolder, node N) N {
	node.SetLine(where.Line())
	node.SetLastLine(where.LastLine())
	return node
}
